"""CSV, TSV, spreadsheets, JSON Lines and Parquet, as rows of text.

pandas takes most of a second to import, so it is imported only when a workbook is read.
"""

import json
import math
import sys
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long
from .columns import Wanted, choose_columns, find_header
from .delimited import read_delimited
from .plain import UNICODE, detect_encoding
from .rows import HEADER_ROWS, Rows, unreadable, without_gaps

_CHUNK_ROWS = 1000


def _text(cell: Any) -> str:
    if isinstance(cell, list):  # sentences or highlights
        return " ".join(map(_text, cell))
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, dict):
        raise ValueError("it holds a nested object")
    if isinstance(cell, float | datetime):  # whole numbers with gaps are stored as floats
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _read_spreadsheet(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    import pandas
    from python_calamine import CalamineError

    try:
        frames = pandas.read_excel(
            path,
            sheet_name=None,
            header=None,
            dtype=object,
            keep_default_na=False,
            engine="calamine",
        )
    except (CalamineError, ValueError) as error:
        raise unreadable(path, "spreadsheet", error) from None
    sheets = {
        name: [list(map(_text, row)) for row in frame.to_numpy().tolist()]
        for name, frame in frames.items()
    }
    headers = {name: find_header(rows[:HEADER_ROWS], wanted) for name, rows in sheets.items()}
    best = max(headers, key=lambda name: headers[name][0])
    rows = sheets[best][headers[best][1] :]
    for name, (score, above) in headers.items():
        if name != best and score[0] == len(wanted):
            if sheets[name][above] == rows[0]:
                rows += sheets[name][above + 1 :]
            else:
                warn(f"{path}: sheet {name!r} is left out, as its header differs from {best!r}")
    return without_gaps(rows[0] if rows else [], islice(rows, 1, None))


def _json_objects(path: Path, encoding: str | None) -> Iterator[dict[str, Any]]:
    encoding = encoding or detect_encoding(path, UNICODE, 1024)
    number = 1
    try:
        with open(path, encoding=encoding, errors="replace") as stream:
            is_array = stream.read(1024).lstrip("\ufeff \t\n").startswith("[")
        if is_array:
            yield from ({**row} for row in json.loads(path.read_text(encoding).lstrip("\ufeff")))
            return
        for line in read_lines(path, encoding):
            if line.strip():
                yield {**json.loads(line)}
            number += 1
    except InputError:
        raise
    except UnicodeError:
        deque(read_lines(path, encoding), 0)
        raise
    except (ValueError, TypeError, RecursionError) as error:
        number += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"{path}, line {number}: JSON must be one valid object on each line, or one array of "
            "objects; mend it"
        ) from None


def _read_json(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    objects = _json_objects(path, encoding)
    first = list(islice(objects, HEADER_ROWS))
    header = list(dict.fromkeys(chain.from_iterable(first)))
    yield header
    yield from ([cells.get(key, "") for key in header] for cells in chain(first, objects))


def _read_parquet(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    import pyarrow.parquet  # pandas' own engine, which unlike pandas can read a part at a time

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as table:
            yield table.schema_arrow.names
            for batch in table.iter_batches(_CHUNK_ROWS):
                yield from (list(row.values()) for row in batch.to_pylist())
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise unreadable(path, "Parquet file", error) from None


_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_spreadsheet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json),
    ".parquet": _read_parquet,
}
SUFFIXES = tuple(suffix for suffix in _READERS if suffix != ".txt")  # which is mostly prose


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_table(path: Path, wanted: Wanted, encoding: str | None, announce: bool = False) -> Rows:
    """The wanted cells of each row below the header, or none for a row that is blank."""
    path.stat()  # every format reports a missing file alike
    rows = _READERS[path.suffix.lower()](path, wanted, encoding)
    header = next(rows, [])
    if not any(header):
        raise InputError(f"{path} is empty; a table needs a header row and rows of text")
    columns = choose_columns(header, wanted, path)
    if announce:
        uses = (f"{role} = {header[i].strip()!r}" for role, i in zip(wanted, columns, strict=True))
        print(f"columns of {path.name}: {', '.join(uses)}", file=sys.stderr)
    for number, row in enumerate(rows, 1):
        try:
            cells = [_text(row[index]) if index < len(row) else "" for index in columns]
            "".join(cells).encode("utf-8")  # JSON can spell half a character
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}, row {number}: a cell is not text ({error}); mend it, or choose another "
                "column"
            ) from None
        if max(map(len, cells)) > MAX_DOCUMENT_CHARACTERS:
            raise too_long(f"{path}, row {number}")
        yield cells if row else []

"""CSV, TSV, spreadsheets, JSON Lines and Parquet, as rows of text.

pandas takes most of a second to import, so it is imported only when a workbook is read.
"""

import csv
import json
import math
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long
from .columns import Wanted, choose_columns, find_header
from .plain import SPREADSHEET, UNICODE, detect_encoding

Rows = Iterator[list[Any]]

_HEADER_ROWS = 20  # titles and notes may stand above the header
_CHUNK_ROWS = 1000


def _text(cell: Any) -> str:
    if isinstance(cell, list):  # sentences or highlights
        return " ".join(map(_text, cell))
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, dict):
        raise ValueError("it holds a nested object")
    if isinstance(
        cell, float | datetime
    ):  # a column of whole numbers with gaps is stored as floats
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _unreadable(path: Path, kind: str, error: Exception) -> InputError:
    reason = " ".join(str(error).split())[:200]
    return InputError(f"{path} is not a readable {kind} ({reason}); save it again")


def _without_gaps(header: list[str], rows: Rows) -> Rows:
    """For the formats that people edit: a blank row has no cells, and the header comes once."""
    yield header
    blanks = 0
    for row in rows:
        if not any(map(str.strip, row)):
            blanks += 1
        elif row != header:  # as when files were joined with cat
            # With one column, a blank row between others is the only way to write an empty text.
            yield from repeat([""] if len(header) == 1 else [], blanks)
            blanks = 0
            yield row
    yield from repeat([], blanks)


def _parse(stream: Iterator[str], separator: str, **dialect: Any) -> Any:
    lines = (line.removeprefix("\ufeff") for line in stream)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator in ",;|", **dialect)


def _read_delimited(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    encoding = encoding or detect_encoding(path, SPREADSHEET, 16 * 2**20)
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)

    def preview(separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with open(path, encoding=encoding, newline="") as stream, suppress(csv.Error):
            rows += islice(_parse(stream, separator), _HEADER_ROWS)
        return rows

    def read(quoting: int) -> Rows:
        with open(path, encoding=encoding, newline="") as stream:
            deque(islice(_parse(stream, separator), above + 1), 0)
            short: list[str] = []
            for cells in _parse(stream, separator, quoting=quoting):
                if any(map(str.strip, cells[len(header) :])):
                    raise InputError(
                        f"{path}: the row that starts {cells[0][:40]!r} has {len(cells)} cells but "
                        f"the header has {len(header)}; put text that holds {separator!r} in "
                        "double quotes"
                    )
                if len(cells) < len(header) and any(map(str.strip, cells)):
                    short = short or cells
                yield cells[: len(header)]
        if short:  # some programs leave out empty cells at the end
            warn(
                f"{path}: the row that starts {short[0][:40]!r} has fewer cells than the header; "
                "if a line break cut it, put that text in double quotes"
            )

    try:
        previews = {s: preview(s) for s in (",;\t|" if path.suffix.lower() == ".csv" else "\t,;|")}
        if (first := previews["|"][:1]) in ([["sep=,"]], [["sep=;"]]):  # Excel's hint
            previews = {s: rows for s, rows in previews.items() if s == first[0][0][-1]}
        separator = max(previews, key=lambda s: find_header(previews[s], wanted)[0])
        above = find_header(previews[separator], wanted)[1]
        header, *below = previews[separator][above:] or [[]]
        widths = set(map(len, filter(None, below[len(below) // 2 :])))  # past any more titles
        if len(header) == 1 and separator != "\t" and (len(widths) > 1 or widths == {1}):
            # One column shows no separator, and where that is a semicolon no comma gets quoted.
            separator = "\x1f"
        yield from _without_gaps(header, read(_quoting(path, encoding, separator, above)))
    except UnicodeError:
        deque(read_lines(path, encoding), 0)  # raises an error that names the line
        raise
    except csv.Error as error:
        raise _unreadable(path, "table", error) from None


def _quoting(path: Path, encoding: str, separator: str, above: int) -> int:
    """Check the quotes. Programs write TSV both with CSV's quoting and with none."""
    with open(path, encoding=encoding, newline="") as stream:
        titles = _parse(stream, separator)
        deque(islice(titles, above), 0)
        top = titles.line_num
        reader, line, rows = _parse(stream, separator, strict=True), top + 1, 0
        try:
            for _ in reader:
                line, rows = top + reader.line_num + 1, rows + 1
        except csv.Error as error:
            if separator == "\t":
                return csv.QUOTE_NONE
            if "field limit" in str(error):
                raise too_long(f"{path}, line {line}") from None
            raise InputError(
                f"{path}, line {line}: a cell's double quotes do not match ({error}); quote the "
                'whole cell, and write each " inside it twice'
            ) from None
        if separator == "\t" and rows < reader.line_num:
            # Quotes joined some lines. If every line is a whole row, they were only text.
            stream.seek(0)
            tabs = {text.count("\t") for text in islice(stream, top, None) if text.strip()}
            if len(tabs) == 1 and tabs != {0}:
                return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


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
        raise _unreadable(path, "spreadsheet", error) from None
    sheets = {
        name: [list(map(_text, row)) for row in frame.to_numpy().tolist()]
        for name, frame in frames.items()
    }
    headers = {name: find_header(rows[:_HEADER_ROWS], wanted) for name, rows in sheets.items()}
    best = max(headers, key=lambda name: headers[name][0])
    rows = sheets[best][headers[best][1] :]
    for name, (score, above) in headers.items():
        if name != best and score[0] == len(wanted):
            if sheets[name][above] == rows[0]:
                rows += sheets[name][above + 1 :]
            else:
                warn(f"{path}: sheet {name!r} is left out, as its header differs from {best!r}")
    return _without_gaps(rows[0] if rows else [], islice(rows, 1, None))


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
    first = list(islice(objects, _HEADER_ROWS))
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
        raise _unreadable(path, "Parquet file", error) from None


_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _read_delimited),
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

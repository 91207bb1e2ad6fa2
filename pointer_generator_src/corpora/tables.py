"""CSV, TSV, spreadsheets, JSON Lines and Parquet, as rows of text.

pandas takes most of a second to import, so it is imported only when a table is read.
"""

import csv
import json
import math
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long
from .columns import Wanted, choose_columns, find_header
from .plain import SPREADSHEET, detect_encoding, text_lines

Rows = Iterator[list[str]]

_HEADER_ROWS = 20  # titles and notes may stand above the header
_CHUNK_ROWS = 1000


def _text(cell: Any) -> str:
    if isinstance(cell, list):  # sentences or highlights
        return " ".join(map(_text, cell))
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _frame_rows(frame: Any) -> Rows:
    return ([_text(cell) for cell in row] for row in frame.to_numpy().tolist())


def _read_delimited(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    import pandas

    encoding = encoding or detect_encoding(path, SPREADSHEET, 16 * 2**20)
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)

    def preview(separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with open(path, encoding=encoding, newline="") as stream, suppress(csv.Error):
            rows += islice(csv.reader(stream, delimiter=separator), _HEADER_ROWS)
        return [[cell.removeprefix("\ufeff") for cell in row] for row in rows]

    def read(quoting: Any) -> Rows:
        def trim(cells: list[str]) -> list[str]:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{path}: the row that starts {cells[0][:40]!r} has {len(cells)} cells but the "
                    f"header has {len(header)}; put text that holds {separator!r} in double quotes"
                )
            return cells[: len(header)]

        with pandas.read_csv(
            path,
            sep=separator,
            quoting=quoting,
            encoding=encoding,
            skiprows=above,
            header=None,
            dtype=object,
            keep_default_na=False,  # "NA" and "null" are text
            skip_blank_lines=False,
            engine="python",  # the C engine drops misplaced quotes without a word
            on_bad_lines=trim,
            chunksize=_CHUNK_ROWS,
        ) as frames:
            yield from chain.from_iterable(map(_frame_rows, frames))

    try:
        previews = {s: preview(s) for s in ("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|")}
        separator = max(previews, key=lambda s: find_header(previews[s], wanted)[0])
        above = find_header(previews[separator], wanted)[1]
        header = previews[separator][above] if previews[separator] else []
        yield header
        quoting = _quoting(path, encoding, separator, above)
        yield from islice(read(quoting), 1, None)
    except UnicodeError:
        deque(read_lines(path, encoding), 0)  # raises an error that names the line
        raise
    except (csv.Error, pandas.errors.ParserError) as error:
        raise InputError(f"{path} cannot be read as a table ({error}); save it again") from None


def _quoting(path: Path, encoding: str, separator: str, above: int) -> int:
    """Check the quotes. Programs write TSV both with CSV's quoting and with none."""
    with open(path, encoding=encoding, newline="") as stream:
        reader, line, rows = csv.reader(stream, delimiter=separator, strict=True), 1, 0
        try:
            for _ in reader:
                line, rows = reader.line_num + 1, rows + 1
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
            tabs = {text.count("\t") for text in islice(stream, above, None) if text.strip()}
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
    except CalamineError as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}); save it again") from None
    sheets = {name: list(_frame_rows(frame)) for name, frame in frames.items()}
    headers = {name: find_header(rows[:_HEADER_ROWS], wanted) for name, rows in sheets.items()}
    best = max(headers, key=lambda name: headers[name][0])
    rows = sheets[best][headers[best][1] :]
    for name, (score, above) in headers.items():
        if name != best and score[0] == len(wanted):
            if sheets[name][above] == rows[0]:
                rows += sheets[name][above + 1 :]
            else:
                warn(f"{path}: sheet {name!r} is left out, as its header differs from {best!r}")
    return iter(rows)


def _json_objects(path: Path, encoding: str | None) -> Iterator[dict[str, str]]:
    for number, line in enumerate(text_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            cells = {key: _text(value) for key, value in json.loads(line).items()}
            "".join(cells.values()).encode("utf-8")  # JSON can spell half a character
        except (ValueError, AttributeError, RecursionError):
            remedy = "convert an array with `jq -c '.[]'`" if line.lstrip()[0] == "[" else "mend it"
            raise InputError(
                f"{path}, line {number}: JSON Lines needs one valid object on each line; {remedy}"
            ) from None
        yield cells


def _read_json_lines(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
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
                yield from ([_text(cell) for cell in row.values()] for row in batch.to_pylist())
    except (pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(
            f"{path} is not a readable Parquet file ({error}); write it again"
        ) from None


_READERS = {
    **dict.fromkeys((".csv", ".tsv"), _read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_spreadsheet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json_lines),
    ".parquet": _read_parquet,
}
SUFFIXES = tuple(_READERS)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _READERS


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
    blanks = 0
    for number, row in enumerate(rows, 1):
        cells = [row[index] if index < len(row) else "" for index in columns]
        if max(map(len, cells)) > MAX_DOCUMENT_CHARACTERS:
            raise too_long(f"{path}, row {number}")
        if not any(map(str.strip, row)):
            blanks += 1
        elif row != header:  # as when files were joined with cat
            # With one column, a blank row between others is the only way to write an empty text.
            yield from repeat([""] if len(header) == 1 else [], blanks)
            blanks = 0
            yield cells
    yield from repeat([], blanks)

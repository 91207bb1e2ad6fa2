"""Each format of table as numbered rows of cells. A library is imported when a file needs it."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from ..text.errors import InputError
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines
from .columns import HEADER_ROWS, Wanted, filled, find_header

Rows = Iterator[tuple[int, list[Any]]]
MISSING = object()  # stands for a key that a JSON object may hold under another name
_ONE_COLUMN = "\x1f"  # a separator that no text has
_LABELS = re.compile(r"\w{1,20}([,;\t|][^\W\d][\w ]{0,20})+")  # as in id,notes
_MAX_WHOLE_JSON_BYTES = 256 * 2**20


def _dialect(lines: list[str], wanted: Wanted) -> dict[str, Any]:
    from clevercsv import Detector

    rows = [re.split("[,;\t|]", line) for line in lines]
    header = find_header(rows, wanted)
    sample = telling = "\n".join(lines)[:20_000]
    if header is not None:  # it holds no prose, but a lone cell above a row of labels is a title
        below = filter(_LABELS.fullmatch, lines[header:])
        telling = lines[header] if rows[header][1:] else next(below, lines[header])
    found = Detector().detect(telling, [",", ";", "\t", "|"])
    separator = (found and found.delimiter) or _ONE_COLUMN
    quoting: int = csv.QUOTE_MINIMAL
    # If every line of a TSV is a whole row, its quotes may be only text.
    if separator == "\t" and len({line.count("\t") for line in lines[header:] if line}) == 1:
        found = Detector().detect(sample, ["\t"])
        quoting = csv.QUOTE_NONE if found and '"' in sample and not found.quotechar else quoting
    return {"delimiter": separator, "quoting": quoting, "skipinitialspace": separator in ",;|"}


def delimited_rows(path: Path, wanted: Wanted, encoding: str) -> Rows:
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
    with open(path, encoding=encoding, newline="") as stream:
        lines = (line.removeprefix("\ufeff") for line in stream)
        first = list(islice(lines, HEADER_ROWS))
        dialect = _dialect([line.rstrip("\r\n").replace("\0", "") for line in first], wanted)
        reader, number = csv.reader(chain(first, lines), strict=True, **dialect), 1
        try:
            for cells in reader:
                if cells[1:] or filled(cells) or dialect["delimiter"] == _ONE_COLUMN:
                    yield number, cells  # a blank line is a row only in a single column
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {number}: a cell's double quotes do not match ({error}); quote the "
                'whole cell, and write each " inside it twice'
            ) from None


def sheet_rows(path: Path) -> dict[str, Rows]:
    if path.suffix.lower() in (".xls", ".ods"):
        import python_calamine

        whole = python_calamine.load_workbook(path)
        return {n: enumerate(whole.get_sheet_by_name(n).iter_rows(), 1) for n in whole.sheet_names}
    import openpyxl  # calamine would fill in every cell up to the farthest, which takes gigabytes

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.values, 1):  # Excel stores a CR as _x000D_
            yield number, [x.replace("_x000D_", "") if isinstance(x, str) else x for x in row]

    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    return {sheet.title: rows(sheet) for sheet in book.worksheets}


def parquet_rows(path: Path) -> Rows:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as table:
        yield 0, table.schema_arrow.names
        rows = (row for batch in table.iter_batches(1000) for row in batch.to_pylist())
        yield from enumerate((list(row.values()) for row in rows), 1)


def _whole_json(path: Path, encoding: str) -> list[Any]:
    """An array of rows, one row, or an object of columns, as pandas writes by default."""
    if path.stat().st_size > _MAX_WHOLE_JSON_BYTES:
        raise InputError(f"{path} is over 256 MiB; save it as JSON Lines, with one object a line")
    whole = json.loads(path.read_text(encoding).lstrip("\ufeff"))
    if isinstance(whole, list) or not all(isinstance(x, list | dict) for x in whole.values()):
        return whole if isinstance(whole, list) else [whole]
    columns = {key: dict(enumerate(x)) if isinstance(x, list) else x for key, x in whole.items()}
    rows = dict.fromkeys(chain.from_iterable(columns.values()))
    return [{key: column[row] for key, column in columns.items()} for row in rows]


def _json_objects(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    with open(path, encoding=encoding, errors="replace") as stream:
        start = stream.read(MAX_DOCUMENT_CHARACTERS).lstrip("\ufeff \t\n")
    number = 1
    try:
        if start[:1] == "[" or (
            path.suffix.lower() == ".json" and not re.search(r"}\s*\n{", start)
        ):
            yield from zip(count(1), ({**row} for row in _whole_json(path, encoding)))
            return
        for number, line in enumerate(read_lines(path, encoding), 1):
            if line.strip():
                yield number, {**json.loads(line)}
    except (json.JSONDecodeError, TypeError, LookupError, AttributeError) as error:
        raise InputError(
            f"{path}, line {number + getattr(error, 'lineno', 1) - 1}: JSON must be one object on "
            "each line, an array of objects, or an object of columns of equal length; mend it"
        ) from None


def json_rows(path: Path, encoding: str) -> Rows:
    objects = _json_objects(path, encoding)
    first = list(islice(objects, HEADER_ROWS))
    header = list(dict.fromkeys(key for _, row in first for key in row))
    usual = max((set(row) for _, row in first), key=len, default=set())
    yield 0, header
    for number, row in chain(first, objects):  # writers often leave out a null
        yield number, [row.get(key, "" if row.keys() <= usual else MISSING) for key in header]

"""From a table of any format to the text of its wanted columns."""

import re
import sys
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..documents.plain import detect_encoding
from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long
from .columns import HEADER_ROWS, Wanted, choose_columns, filled, find_header, find_ids
from .formats import MISSING, Rows, delimited_rows, json_rows, parquet_rows, sheet_rows
from .records import ReadOptions

_DELIMITED, _WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xlsm", ".xls", ".ods")
_KEYED = (".jsonl", ".ndjson", ".json", ".parquet")  # programs write these, with the header first
SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *_KEYED)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def _text(cell: Any, place: str) -> str:
    if isinstance(cell, list):  # sentences or highlights
        cell = " ".join(_text(item, place) for item in cell)
    elif isinstance(cell, float | datetime):  # whole numbers with gaps are stored as floats
        cell = str(cell).removesuffix(".0").removesuffix(" 00:00:00").removeprefix("nan")
    elif cell is MISSING or isinstance(cell, dict):
        problem = "other keys than the first rows" if cell is MISSING else "a nested object"
        raise InputError(f"{place}: it has {problem}; mend it, or choose another column")
    text = cell.decode() if isinstance(cell, bytes) else "" if cell is None else str(cell)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(place)
    if re.search("[\ud800-\udfff]", text):  # JSON can spell one
        raise InputError(f"{place}: it has half a character (a lone surrogate); mend it")
    return text


def _labels(row: list[Any]) -> list[str]:
    return [str(cell) if isinstance(cell, str | int | float) else "" for cell in row]


def _sheets(path: Path, wanted: Wanted, chosen: str | None) -> dict[str, Rows]:
    """Those that have a header. Any other must be narrower than they are, as notes would be."""
    sheets = sheet_rows(path)
    if chosen and chosen not in sheets:
        raise InputError(f"{path} has no sheet {chosen!r}; choose from {list(sheets)}")
    starts = {
        name: list(islice(sheets[name], HEADER_ROWS)) for name in sheets if chosen in (None, name)
    }
    cells = {name: [_labels(row) for _, row in rows] for name, rows in starts.items()}
    widths = {name: max(map(filled, rows)) for name, rows in cells.items() if any(map(any, rows))}
    tables = [name for name in widths if find_header(cells[name], wanted) is not None]
    tables = tables or list(widths or starts)
    for name in (name for name in widths if name not in tables):
        if widths[name] >= widths[tables[0]]:
            raise InputError(
                f"{path}: sheet {name!r} has no header like that of {tables[0]!r}; give it one, "
                "or read one sheet with --sheet NAME"
            )
        warn(f"{path}: sheet {name!r} is taken for notes, and left out")
    return {f"{path}, sheet {name!r}": chain(starts[name], sheets[name]) for name in tables}


def _wanted_cells(
    place: str, rows: Rows, wanted: Wanted, suffix: str, ids: str | bool
) -> Iterator[list[str]]:
    first = list(islice(rows, 2 * HEADER_ROWS))
    start = [_labels(row) for _, row in first]
    if not any(map(any, start)):
        raise InputError(f"{place} is empty; a table needs a header row and rows of text")
    header, above, columns = choose_columns(start, wanted, place, suffix in _KEYED)
    if isinstance(ids, str):
        columns += find_ids(header, ids, place)
    elif ids:  # a guess never takes a column that could fail, such as one of nested objects
        cells = [cell for _, row in first[above:] for cell in enumerate(row)]
        nested = {index for index, cell in cells if isinstance(cell, dict) or cell is MISSING}
        columns += [index for index in find_ids(header, None, place) if index not in nested]
    roles = zip([*wanted, "id"], columns, strict=False)
    uses = (f"{role} = {header[index].strip()!r}" for role, index in roles)
    print(f"columns of {place}: {', '.join(uses)}", file=sys.stderr)
    # Some programs end every row but the header with a separator.
    ends = [row[len(header) :] for row in start[above:]]
    width = len(header) + (len(ends) > 1 and all(end == [""] for end in ends))
    blanks = 0  # a blank row keeps its place, unless no data follows it
    for number, row in chain(first[above:], rows):
        if suffix not in _KEYED:
            labels = _labels(row[: len(header)] if suffix in _WORKBOOKS else row)
            if not filled(labels):
                blanks += 1
                continue
            if labels == header:  # as when files were joined with cat
                continue
        if suffix not in _WORKBOOKS and (len(row) != width or any(row[len(header) :])):
            raise InputError(
                f"{place}, line {number}: the row has {len(row)} cell(s) but the header has "
                f"{len(header)}; put text that holds a separator or a line break in double quotes"
            )
        yield from repeat([""] * len(columns), blanks)
        yield [_text(row[i], f"{place}, row {number}") if i < len(row) else "" for i in columns]
        blanks = 0


def read_table(
    path: Path, wanted: Wanted, options: ReadOptions, ids: bool = False
) -> Iterator[list[str]]:
    """The wanted cells of each row below the header. It prints which columns those are.

    With `ids`, each row also has its id, if the table has a column of them.
    """
    path.stat()  # every format reports a missing file alike
    suffix = path.suffix.lower()
    is_text = suffix not in (*_WORKBOOKS, ".parquet")
    encoding = options.encoding or detect_encoding(path) if is_text else ""
    try:
        if suffix in _WORKBOOKS:
            tables = _sheets(path, wanted, options.sheet)
        elif suffix in _KEYED:
            tables = {str(path): json_rows(path, encoding) if is_text else parquet_rows(path)}
        else:
            tables = {str(path): delimited_rows(path, wanted, encoding)}
        for place, rows in tables.items():
            yield from _wanted_cells(
                place, rows, wanted, suffix, ids and (options.id_column or True)
            )
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        if is_text and isinstance(error, UnicodeError):
            deque(read_lines(path, encoding), 0)  # raises an error that names the line
        reason = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path} is not a readable {suffix} file ({reason}); save it again"
        ) from None

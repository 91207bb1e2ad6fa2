"""CSV and TSV: finding the separator, the header and the kind of quoting."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long
from .columns import Wanted, find_header
from .plain import SPREADSHEET, detect_encoding
from .rows import HEADER_ROWS, Rows, unreadable, without_gaps

_LONGEST_ROW = 4 * MAX_DOCUMENT_CHARACTERS


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(_LONGEST_ROW):
        if len(line) == _LONGEST_ROW:
            raise too_long(f"{stream.name}, the row that starts {line[:40]!r}")
        yield line.removeprefix("\ufeff")


def _parse(stream: TextIO, separator: str, **dialect: Any) -> Any:
    lines = _lines(stream)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator in ",;|", **dialect)


def read_delimited(path: Path, wanted: Wanted, encoding: str | None) -> Rows:
    encoding = encoding or detect_encoding(path, SPREADSHEET, 16 * 2**20)
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)

    def preview(separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with open(path, encoding=encoding, newline="") as stream, suppress(csv.Error):
            rows += islice(_parse(stream, separator), HEADER_ROWS)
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
        yield from without_gaps(header, read(_quoting(path, encoding, separator, above)))
    except UnicodeError:
        deque(read_lines(path, encoding), 0)  # raises an error that names the line
        raise
    except csv.Error as error:
        raise unreadable(path, "table", error) from None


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

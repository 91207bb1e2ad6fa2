"""Summaries as a table: CSV, TSV, xlsx or Parquet. A library is imported when a file needs it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..text.summary import Summary


class Row(NamedTuple):
    id: str
    summary: str
    evidence: str
    warnings: str
    file: str


_FORMULA = re.compile(r"(?!-?[\d.]+$)\s*[=+\-@]")  # as a spreadsheet would take it
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_576, 32_767  # Excel's limits
_OVERFLOW = "… [the rest does not fit a cell; write .csv or .jsonl]"
_WIDTHS = (24, 70, 100, 40, 30)  # of the columns, in characters
_PARQUET_ROWS = 10_000  # in memory at once


def _evidence(result: Summary) -> Iterator[str]:
    """Each source sentence, after the number of the summary's sentence that it stands behind."""
    for number, each in enumerate(result.evidence, 1):
        for quote in dict.fromkeys(source.quoted() for source in each.sources):
            yield f"[{number}] {quote}"


def _warnings(result: Summary) -> Iterator[str]:
    if result.error:
        yield f"not read: {result.error}"
    elif not result.summary:
        yield "there is no text to summarize"
    yield from result.warnings
    if result.truncated:
        yield f"only the first {result.read:,} characters were read"
    if result.cut:
        yield "the length limit ended the summary inside a sentence"
    for number, each in enumerate(result.evidence, 1):
        if not each.supported:
            yield f"sentence {number} does not seem to be supported by its evidence"


def as_row(result: Summary) -> Row:
    evidence, warnings = "\n".join(_evidence(result)), "\n".join(_warnings(result))
    return Row(result.id or "", result.summary, evidence, warnings, result.file or "")


def _write_delimited(rows: Iterable[Row], path: Path, delimiter: str) -> None:
    # Without the byte order mark, Excel would read it in the system's old encoding.
    with open(path, "w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(Row._fields)
        for row in rows:
            writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in row)


def _fit_for_excel(text: str) -> str:
    text = _NOT_IN_XML.sub(" ", text)
    units = text.encode("utf-16-le")  # it counts an emoji as two characters
    if len(units) <= 2 * _CELL_CHARACTERS:
        return text
    return (
        units[: 2 * (_CELL_CHARACTERS - len(_OVERFLOW))].decode("utf-16-le", "ignore") + _OVERFLOW
    )


def _write_workbook(rows: Iterable[Row], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    book, wrapped = Workbook(write_only=True), Alignment(wrap_text=True, vertical="top")

    def add_sheet() -> None:
        sheet = book.create_sheet("Summaries")
        sheet.freeze_panes = "B2"
        for letter, width in zip("ABCDE", _WIDTHS, strict=True):
            sheet.column_dimensions[letter].width = width
        header = [WriteOnlyCell(sheet, name) for name in Row._fields]
        for cell in header:
            cell.font = Font(bold=True)
        sheet.append(header)

    add_sheet()
    for number, row in enumerate(rows):
        if number and number % (_SHEET_ROWS - 1) == 0:
            add_sheet()
        sheet = book.worksheets[-1]
        cells = [WriteOnlyCell(sheet, _fit_for_excel(text)) for text in row]
        for cell in cells:
            cell.data_type, cell.alignment = "s", wrapped  # text, whatever it starts with
            cell.quotePrefix = bool(_FORMULA.match(cell.value))  # and still after it is edited
        sheet.append(cells)
    book.save(path)


def _write_parquet(rows: Iterable[Row], path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema, remaining = pyarrow.schema(dict.fromkeys(Row._fields, pyarrow.string())), iter(rows)
    with open(path, "wb") as stream, pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(remaining, _PARQUET_ROWS)):
            writer.write_table(pyarrow.table(list(zip(*batch, strict=True)), schema=schema))


TABLE_WRITERS: dict[str, Callable[[Iterable[Row], Path], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}

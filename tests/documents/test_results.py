import csv
import re

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointer_generator_src.documents import results
from pointer_generator_src.documents.results import TABLE_WRITERS, Row

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "\t=A1"]
cell = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from('\n\t",;'))
rows = st.lists(
    st.builds(Row, *[cell | st.sampled_from([*FORMULAS, "#N/A", "007"])] * 5), max_size=4
)


def written(folder, suffix, rows):
    TABLE_WRITERS[suffix](iter(rows), folder / f"out{suffix}")
    return folder / f"out{suffix}"


def read_delimited(path):
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter="," if path.suffix == ".csv" else "\t"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@given(rows)
def test_a_delimited_file_keeps_each_cell_and_starts_no_formula(folder, suffix, rows):
    header, *found = read_delimited(written(folder, suffix, rows))
    assert header == list(Row._fields)
    for row, cells in zip(rows, found, strict=True):
        for text, cell in zip(row, cells, strict=True):
            is_guarded = text in FORMULAS
            assert cell in ([f"'{text}"] if is_guarded else [text, f"'{text}"])
            assert cell == text or re.match(r"\s*[-=+@]", text)


@settings(max_examples=40)
@given(rows)
def test_a_workbook_keeps_each_cell_as_text(folder, rows):
    _, *found = openpyxl.load_workbook(written(folder, ".xlsx", rows)).active.iter_rows()
    assert [tuple(cell.value or "" for cell in row) for row in found] == rows
    assert all(cell.data_type == "s" for row in found for cell in row if cell.value)


@settings(max_examples=40)
@given(rows)
def test_parquet_keeps_each_cell(folder, rows):
    table = pyarrow.parquet.read_table(written(folder, ".parquet", rows))
    assert table.to_pylist() == [row._asdict() for row in rows]
    assert table.column_names == list(Row._fields)


def test_a_workbook_stays_within_what_excel_opens(folder, monkeypatch):
    monkeypatch.setattr(results, "_SHEET_ROWS", 3)
    rows = [Row(str(n), "a\0b", "😀" * 20_000, "", "") for n in range(5)]
    sheets = openpyxl.load_workbook(written(folder, ".xlsx", rows)).worksheets
    found = [row for sheet in sheets for row in list(sheet.values)[1:]]
    assert len(sheets) == 3 and [row[:2] for row in found] == [(str(n), "a b") for n in range(5)]
    assert len(found[0][2].encode("utf-16-le")) <= 2 * 32_767 and "does not fit" in found[0][2]

"""A folder of real files in, and a table out."""

import json
import os

import pandas
import pytest

from pointer_generator_src import Summarizer
from pointer_generator_src.pipelines import baselines

from ..documents.making import write_lines_pdf, write_word
from ..files import lines_of, write_lines

IDS = ["a2.txt", "A10.docx", "broken.pdf", "old/report.pdf", "T-1", "T-2", "=T-3"]
READERS = {
    "csv": lambda path: pandas.read_csv(path, keep_default_na=False),
    "xlsx": lambda path: pandas.read_excel(path, keep_default_na=False),
    "parquet": pandas.read_parquet,
}


@pytest.fixture
def briefing(tmp_path):
    folder = tmp_path / "briefing"
    (folder / "old").mkdir(parents=True)
    write_lines(folder / "a2.txt", ["The quay is shut. It opens in May."])
    write_word(folder / "A10.docx", ["=SUM(A1) was in the cell."])
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    write_lines_pdf(folder / "old" / "report.pdf", [], [(20, 50, 12, "Fees rose by 4%.")])
    rows = ["ticket_id,subject,description", "T-1,Login,It fails.", "T-2,Blank,", "=T-3,Fee,Pay."]
    write_lines(folder / "tickets.csv", rows)
    for clutter in (".DS_Store", "~$A10.docx", "Thumbs.db"):
        (folder / clutter).write_bytes(b"\0\1")
    (folder / "old" / "up").symlink_to(folder)
    return folder


def partly(pgsum, command):
    with pytest.raises(SystemExit, match=r"^1$"):
        pgsum(f"summarize --model lead {command}")


@pytest.mark.parametrize("suffix", READERS)
def test_each_document_gets_its_row_and_a_bad_file_its_reason(pgsum, briefing, suffix):
    for _ in range(2):  # its own output is no document
        partly(pgsum, f"briefing --sentences 1 --out briefing/out.{suffix}")
    table = READERS[suffix](briefing / f"out.{suffix}")
    assert [name.lstrip("'") for name in table["id"]] == IDS
    assert table["summary"][0] == "The quay is shut."
    assert table["summary"][1] == "'" * (suffix == "csv") + "=SUM(A1) was in the cell."
    assert table["evidence"][3] == "[1] Fees rose by 4%. (page 2)"
    assert "not a readable PDF" in table["warnings"][2] and "no text" in table["warnings"][5]
    assert sorted(briefing.glob("out*")) == [briefing / f"out.{suffix}"]


def test_json_lines_and_python_give_the_same(pgsum, briefing, tmp_path):
    partly(pgsum, f"{briefing} --out out.jsonl")
    found = [json.loads(line) for line in lines_of(tmp_path / "out.jsonl")]
    assert found == [result.as_dict() for result in Summarizer.load("lead").summarize(briefing)]
    assert [x["id"] for x in found] == IDS and [x["id"] for x in found if x["error"]] == IDS[2:3]
    assert found[0]["document"] is None and found[3]["document"] == "Fees rose by 4%."


def test_a_stopped_table_goes_on(pgsum, briefing, tmp_path, monkeypatch):
    seen = []

    def lead(text):
        seen.append(text)
        if len(seen) == 5:
            raise KeyboardInterrupt
        return baselines.lead(text)

    monkeypatch.setitem(baselines.BASELINES, "lead", lead)
    with pytest.raises(SystemExit, match="130"):
        pgsum("summarize --model lead briefing --out out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()
    partly(pgsum, "briefing --out out.xlsx")  # the earlier run's bad file still counts
    assert seen[5:] == ["It fails.", "", "Pay."]
    assert list(READERS["xlsx"](tmp_path / "out.xlsx")["id"]) == IDS


@pytest.mark.parametrize(
    ("header", "flags", "ids"),
    [
        ("user_id,ID,text", "", ["8", "row 2"]),
        ("name,grade,text", "", ["1", "2"]),
        ("name,grade,text", "--id-column NAME", ["ann", "bo"]),
    ],
)
def test_a_row_has_its_id_or_its_number(pgsum, tmp_path, header, flags, ids):
    write_lines(tmp_path / "a.csv", [header, "ann,8,It is one.", "bo,,It is two."])
    output = pgsum(f"summarize --model lead a.csv --json {flags}")
    assert [json.loads(line)["id"] for line in output.splitlines()] == ids


def test_a_pipe_a_dead_link_and_an_odd_name_stop_nothing(pgsum, tmp_path):
    (tmp_path / "in").mkdir()
    os.mkfifo(tmp_path / "in" / "a")
    (tmp_path / "in" / "b").symlink_to("gone")
    write_lines(tmp_path / "in" / os.fsdecode(b"caf\xe9.txt"), ["It is open."])
    partly(pgsum, "in --out out.csv")
    assert list(READERS["csv"](tmp_path / "out.csv")["summary"]) == ["", "", "It is open."]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("briefing/broken.pdf", "not a readable PDF"),
        ("briefing --out a.xls", ".xlsx"),
        ("briefing --out a.csv --json", "neither JSON"),
        ("briefing/tickets.csv --id-column key", "no column is named key"),
    ],
)
def test_a_mistake_is_refused_before_any_model_is_opened(refused, briefing, flags, message):
    assert message in refused(f"summarize --model absent {flags}")


@pytest.mark.parametrize(
    ("document", "summary"),
    [
        ("{}.docx", "{}.summary.txt"),
        ("{}.docx", "{}.summary"),
        ("documents/{}.docx", "Summaries/{}.md"),
    ],
)
def test_training_reads_the_same_documents(pgsum, tmp_path, caplog, document, summary):
    for number, split in enumerate(["train", "train", "validation", "test", "train"]):
        paths = [tmp_path / "in" / split / name.format(number) for name in (document, summary)]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        write_word(paths[0], [f"Report {number} is long."])
        if number < 4:
            write_lines(paths[1], [f"Short {number}."])
    pgsum("read in --out corpus")
    assert lines_of(tmp_path / "corpus/train.document") == [f"Report {n} is long." for n in (0, 1)]
    assert lines_of(tmp_path / "corpus/test.summary") == ["Short 3."]
    assert "4.docx has no summary" in caplog.text

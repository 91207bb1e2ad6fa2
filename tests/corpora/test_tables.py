"""Tables as people and their programs save them."""

import csv
import io
import json

import openpyxl
import pandas
import pytest

from pointer_generator_src.corpora.reading import read_corpus
from pointer_generator_src.corpora.records import ReadOptions
from pointer_generator_src.text.errors import InputError

from .texts import read_documents

PAIRS = [
    ('José paid £1,500; he said "yes" to the café on the corner.', "José pays £1,500"),
    ("NA", "007"),
    ("Two\nlines, and\ta tab", "null"),
]
ROWS = [["id", "article", "summary"], *([str(index), *pair] for index, pair in enumerate(PAIRS))]


def delimited(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        records = read_corpus(tmp_path / name, ReadOptions(**options))
        return [record[:2] for record in records if record.document or record.summary]

    return run


@pytest.mark.parametrize(
    "content",
    [
        delimited(),
        delimited(delimiter=";"),
        delimited(delimiter="\t"),
        delimited(quoting=csv.QUOTE_ALL, lineterminator="\r"),
        "sep=;\n" + delimited(delimiter=";"),
        delimited([["News articles"], [], *ROWS]),
        delimited([["News\narticles"], [], *ROWS]),
        delimited(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        "".join("\ufeff" + delimited([ROWS[0], row]) for row in ROWS[1:]),
        delimited([[" ID", "News_Article ", "HEADLINES"], *ROWS[1:]]),
        delimited([*ROWS[:2], [], ["  "], ["", "", ""], *ROWS[2:], *[["", "", ""]] * 3000]),
        delimited([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
        delimited(ROWS[:2]) + delimited([ROWS[0], *ROWS[2:]]),
        *(delimited().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ],
    ids=range(16),
)
def test_csv_variants_give_the_clean_result(read, content):
    assert read("Table.CSV", content) == PAIRS


def test_tsv_without_quoting_keeps_its_quotes(read):
    content = 'text\theadline\n"We won," he said.\tWin\n"Unclosed\tOdd\n'
    assert read("a.tsv", content) == [('"We won," he said.', "Win"), ('"Unclosed', "Odd")]


def test_stray_quotes_in_a_tsv_merge_no_rows(read):
    rows = [('"We will win', "a"), ("Second", "b"), ('It is 15"', "c")]
    assert read("a.tsv", "text\tsummary\n" + "".join("\t".join(row) + "\n" for row in rows)) == rows


def test_utf8_after_a_long_ascii_start(read, caplog):
    assert read("a.csv", "text,summary\n" + f"{'a' * 10**6},b\n" * 18 + "Łódź,£5\n")[-1] == (
        "Łódź",
        "£5",
    )
    assert not caplog.text


def test_a_row_of_data_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("id,remarks\n1,Hello there\n2,A sad story\n3,story\n4,Last\n")
    with pytest.raises(InputError, match="among 'id', 'remarks'"):
        list(read_documents(tmp_path / "a.csv", False, ReadOptions()))


def test_a_title_is_not_taken_for_a_single_column(tmp_path):
    (tmp_path / "a.csv").write_text("Articles\nFrom May\nid,notes\n1,First\n2,Second\n")
    with pytest.raises(InputError, match="line 3: the row has 2 cell"):
        list(read_documents(tmp_path / "a.csv", False, ReadOptions()))


def test_a_single_column_keeps_its_empty_documents(tmp_path):
    (tmp_path / "a.csv").write_text("Latest articles\ntext\nFirst\n\nThird\n\n\n")
    assert list(read_documents(tmp_path / "a.csv", False, ReadOptions())) == ["First", "", "Third"]


def test_other_formats(read, tmp_path):
    frame = pandas.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    with pandas.ExcelWriter(tmp_path / "a.xlsx") as book:
        pandas.DataFrame([["notes"]]).to_excel(book, sheet_name="About")
        frame[:1].to_excel(book, sheet_name="May", startrow=2, index=False)
        frame[1:].to_excel(book, sheet_name="June", index=False)
    assert read("a.parquet") == read("a.jsonl") == read("a.xlsx") == PAIRS
    assert read("a.json", frame.to_json(orient="records", indent=1)) == PAIRS


def test_numbers_and_dates_stay_as_they_were_typed(read, tmp_path):
    frame = pandas.DataFrame(
        {"text": pandas.to_datetime(["2024-03-01"] * 3), "summary": [2024, 1.5, None]}
    )
    frame.to_excel(tmp_path / "a.xlsx")
    frame.assign(image=b"\xff\xd8").to_parquet(tmp_path / "a.parquet")
    expected = [("2024-03-01", summary) for summary in ("2024", "1.5", "")]
    assert read("a.xlsx") == read("a.parquet") == expected


def test_excels_unicode_text(read, tmp_path, caplog):
    assert read("a.txt", delimited(delimiter="\t").encode("utf-16")) == PAIRS
    assert len(list(read_documents(tmp_path / "a.txt", False, ReadOptions()))) == 1
    assert "starts like a table" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "Source,Wire\ntext\nOne, at last.\nTwo.\n", ["One, at last.", "Two."]),
        ("a.csv", "source,text\nWire,One.\n", ["One."]),
        ("a.json", '{"article": ["One.", "Two."], "id": [1, 2]}', ["One.", "Two."]),
        ("a.json", '{"id": {"0": 1, "1": 2}, "text": {"0": "One.", "1": null}}', ["One.", ""]),
        ("a.txt", "Zoë paid £5 at the café. It’s fair.".encode("cp1252"), None),
        ("a.csv", "source,notes\nWire,The first one.\n", "'source', 'notes'"),
        ("a.csv", "source_text,body\nWire,The first one.\n", "'source_text', 'body'"),
        ("a.csv", "alt_text,content\nA map,The first one.\n", "'alt_text', 'content'"),
        ("a.csv", "id,text,tag\n1,Yes we won, I say.,\n2,No we lost.,\n", "line 2: the row has 4"),
        ("a.csv", "text\nZoë\nŁódź\n".encode() + b"\x92\n", "line 4: the text is not"),
        ("a.csv", "The first one.\nA sad story\nThe last one.\n", "no header row"),
        ("a.jsonl", '{"text": "a"}\n' * 30 + '{"body": "b"}\n', "row 31: it has other keys"),
    ],
    ids=range(12),
)
def test_a_file_gives_all_its_documents_or_names_the_cause(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    documents = read_documents(tmp_path / name, False, ReadOptions())
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            list(documents)
    else:
        assert list(documents) == (expected or [content.decode("cp1252")])


def test_without_a_header_columns_are_chosen_by_number(read, capsys):
    content = '1,Pool shut,"It closes; ""for good"", they say."\n2,Rain,It rained; a lot.\n'
    with pytest.raises(InputError, match="no header row"):
        read("a.csv", content)
    pairs = read("a.csv", document_column="3", summary_column="2")
    assert pairs == [
        ('It closes; "for good", they say.', "Pool shut"),
        ("It rained; a lot.", "Rain"),
    ]
    assert "document = '3', summary = '2'" in capsys.readouterr().err


def test_sheets_keep_their_rows_and_none_vanishes(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for row in (["id", "text"], [1, "One."], [], [3, "Three."]):
        book.active.append(row)
    book.active["Z1048576"] = "a stray note"
    book.save(path)
    assert list(read_documents(path, False, ReadOptions())) == ["One.", "", "Three."]
    book.create_sheet("June").append([4, "Four."])
    book.save(path)
    with pytest.raises(InputError, match="sheet 'June' has no header"):
        list(read_documents(path, False, ReadOptions()))
    assert len(list(read_documents(path, False, ReadOptions(sheet="Sheet")))) == 3


def test_a_huge_json_array_is_refused_unread(tmp_path):
    with open(tmp_path / "a.json", "w") as stream:
        stream.write("[" + '{"text": "a"},' * 100_000)
        stream.truncate(400 * 2**20)
    with pytest.raises(InputError, match="save it as JSON Lines"):
        list(read_documents(tmp_path / "a.json", False, ReadOptions()))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\nYes, no\n\n"a;b"\n'),
        ("a.jsonl", '{"text": "Yes, no"}\n{"text": null, "id": null}\n{"text": "a;b"}\n'),
    ],
)
def test_each_row_is_a_whole_document(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert list(read_documents(tmp_path / name, False, ReadOptions())) == ["Yes, no", "", "a;b"]


def test_lists_numbers_and_missing_keys_in_json(read):
    objects = [{"text": "No summary"}, {"text": ["One.", "Two."], "highlights": 1984}]
    content = "\n\n".join(map(json.dumps, objects))
    assert read("a.jsonl", content) == [("No summary", ""), ("One. Two.", "1984")]


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("Headline,Short,Source", {}, ("1", "0")),
        ("article_id,summary_text,fullText", {}, ("2", "1")),
        ("title,body,url", {}, ("1", "0")),
        ("text,article,summary", {"document_column": "ARTICLE"}, ("1", "2")),
        ("text,article,x", {"summary_column": "text"}, ("1", "0")),
        ("a,b,c", {"document_column": "c", "summary_column": "a"}, ("2", "0")),
    ],
)
def test_columns_are_found(read, header, options, expected):
    assert read("a.csv", f"{header}\n0,1,2\n", **options) == [expected]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,article,summary\n", "'text', 'article'; choose one with --document-column"),
        ("a.csv", "text,x\n1,2\n", "among 'text', 'x'; choose one with --summary-column"),
        ("a.csv", "text,summary\na,b\nc,d,e\n", "line 3: the row has 3 cell"),
        ("a.csv", "text,summary\nFirst half\nsecond half,Title\n", "line 2: the row has 1 cell"),
        ("a.csv", 'text,summary\na,b\n"c,d\ne,f\n', "line 3: a cell's double quotes"),
        ("a.csv", "", "is empty"),
        ("a.jsonl", '{"text": "a", "summary": "b"}\n{"text":\n', "line 2: JSON must"),
        ("a.jsonl", '{"text": "\\ud800", "summary": "b"}\n', "row 1: it has half a character"),
        ("a.json", '[\n{"text": "a"},\n]\n', "line [23]: JSON must"),
        ("a.json", '[{"text": {"a": "b"}, "summary": "c"}]', "nested object"),
        ("a.txt", "%PDF-1.3\n", "application/pdf"),
        ("a.csv", b"\x1f\x8b\x08\0", "application/gzip"),
        ("a.xlsx", "not a workbook", "not a readable .xlsx"),
        ("a.parquet", "not Parquet", "not a readable .parquet"),
        ("a.docx", "", "not in a known format"),
    ],
)
def test_bad_tables_name_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_stated_encoding_is_obeyed(read):
    content = "text,summary\na,b\nŁódź,b\n".encode("cp1250")
    assert read("a.csv", content, encoding="cp1250")[1] == ("Łódź", "b")
    with pytest.raises(InputError, match="line 3"):
        read("a.csv", content, encoding="utf-8")


def test_documents_keep_their_rows(tmp_path):
    (tmp_path / "a.csv").write_text("Latest articles\n\nid,text\n1,First\n2,\n,\n3,Third\n")
    assert list(read_documents(tmp_path / "a.csv", False, ReadOptions())) == [
        "First",
        "",
        "",
        "Third",
    ]
    (tmp_path / "a.txt").write_text("Één\r\n\r\nTwee\r\n", encoding="utf-16")
    assert list(read_documents(tmp_path / "a.txt", True, ReadOptions())) == ["Één", "", "Twee"]
    assert list(read_documents(tmp_path / "a.txt", False, ReadOptions())) == ["Één\n\nTwee"]

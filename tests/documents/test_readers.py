import random
import socket
import sys
from email.message import EmailMessage
from unittest.mock import patch

import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pointer_generator_src import Summarizer
from pointer_generator_src.corpora.inputs import read_file
from pointer_generator_src.corpora.records import ReadOptions
from pointer_generator_src.documents import formats, pdf
from pointer_generator_src.documents.markup import html_text
from pointer_generator_src.text.errors import InputError

from ..real_texts import ARTICLE
from . import making
from .making import run_of, write_lines_pdf, write_pdf

WRITERS = {
    "a.docx": making.write_word,
    "a.md": making.write_markdown,
    "a.rtf": making.write_rtf,
    "a.eml": making.write_mail,
    "a.html": making.write_page,
    "a.pdf": write_pdf,
}
WORDS = "the harbour board spent 4,210 on dredging and (later) Rokemi paid 12% of £3.7m".split()


def read(path):
    (document,) = read_file(path, ReadOptions())
    return document


def paragraphs(path):
    return read(path).text.split("\n\n")


def prose(seed, count):
    chance = random.Random(seed)
    return [
        f"Part {number} says {' '.join(chance.choices(WORDS, k=chance.randint(8, 90)))} at last."
        for number in range(count)
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))


word = st.text(
    st.characters(categories=["L", "N", "P", "S"], exclude_characters="\ufffd"), min_size=1
)


@pytest.mark.parametrize("name", ["a.docx", "a.md", "a.rtf", "a.eml"])
@settings(max_examples=40)
@given(st.lists(st.lists(word, min_size=1, max_size=5).map(" ".join), min_size=1, max_size=4))
def test_any_text_comes_back_in_its_paragraphs(folder, name, texts):
    assert paragraphs(WRITERS[name](folder / name, texts)) == texts


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=25)
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_gives_text_or_a_reason(folder, name, chance):
    data = bytearray(WRITERS[name](folder / name, prose(1, 2)).read_bytes())
    for _ in range(chance.randint(1, 8)):
        data[chance.randrange(len(data))] = chance.randrange(256)
    (folder / name).write_bytes(data[: chance.randint(0, 2 * len(data))])
    try:
        assert read(folder / name).text.encode() is not None  # it has no half characters
    except InputError as error:
        assert name in str(error) and "\n" not in str(error)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([1, 2, 3]))
def test_a_pdf_reads_column_by_column_without_its_headers(folder, seed, columns):
    texts = prose(seed, 45)
    document = read(write_pdf(folder / "report.pdf", texts, columns, making.Report))
    assert document.text.split("\n\n") == texts
    pages = [page for _, page in document.pages]
    assert pages == list(range(1, len(pages) + 1)) and len(pages) > 1


def test_a_source_in_a_pdf_has_its_page(tmp_path):
    pages = [[(20, 50, 12, f"The {name} was mended.")] for name in ("quay", "crane", "gate")]
    path = write_lines_pdf(tmp_path / "a.pdf", *pages)
    (result,) = Summarizer.load("lead").summarize(path)
    sources = [each.sources[0] for each in result.evidence]
    assert [source.page for source in sources] == [1, 2, 3] and result.id == "a.pdf"
    assert all(result.document[slice(*source.span)] == source.text for source in sources)
    assert Summarizer.load("lead").trace(path, "A crane.").evidence[0].sources[0].page == 2


def test_only_a_hyphen_of_the_word_itself_stays(tmp_path):
    lines = [
        "The long-term plan for the harbour was to fin-",
        "ish the quay, with a new and cheaper long-",
        "term loan from the banks of the old Anglo-",
        "Dutch group.",
    ]
    path = write_lines_pdf(
        tmp_path / "a.pdf", [(20, 50 + 5 * n, 12, x) for n, x in enumerate(lines)]
    )
    assert read(path).text == (
        "The long-term plan for the harbour was to finish the quay, with a new and cheaper "
        "long-term loan from the banks of the old Anglo-Dutch group."
    )


def test_a_footnote_joins_neither_a_figure_nor_a_sentence(tmp_path):
    first = [
        (20, 50, 12, "It was built in 2019"),
        (52.6, 48.5, 7, "3"),
        (55, 50, 12, "and was then sold to a"),
        (20, 200, 8, "See the deed."),
    ]
    path = write_lines_pdf(tmp_path / "a.pdf", first, [(20, 50, 12, "bank in Leeds.")])
    document = read(path)
    assert (
        document.text
        == "It was built in 2019³ and was then sold to a bank in Leeds.\n\nSee the deed."
    )
    assert [document.page_at(document.text.index(x)) for x in ("It", "bank", "See")] == [1, 2, 1]


@pytest.mark.parametrize(("numbers", "is_kept"), [((2, 5, 5, 9), False), ((70, 5, 300, 9), True)])
def test_a_table_of_contents_goes_and_a_table_of_sums_stays(tmp_path, numbers, is_kept):
    rows = [(20, 60 + 5 * n, 12, f"Quays {'. ' * 20}{value}") for n, value in enumerate(numbers)]
    path = write_lines_pdf(tmp_path / "a.pdf", [(20, 50, 12, "Here it is."), *rows])
    assert read(path).text.count("Quays") == 4 * is_kept


def test_a_total_at_the_foot_of_each_page_is_no_footer(tmp_path):
    pages = [
        [(20, 30, 12, f"Order of {n * 7}."), (20, 280, 12, f"Total: {n * 90}")] for n in (1, 2, 3)
    ]
    assert read(write_lines_pdf(tmp_path / "a.pdf", *pages)).text.count("Total") == 3


def test_scanned_pages_are_named(tmp_path):
    def scan(*texts):
        file = FPDF()
        file.set_font("Times")
        for text in texts:
            file.add_page()
            file.text(20, 50, text) if text else file.image(Image.new("L", (9, 9)))
        file.output(str(tmp_path / "a.pdf"))
        return read(tmp_path / "a.pdf")

    assert scan("A cover letter.", None).warnings[0].endswith("not read: 2")
    with pytest.raises(InputError, match=r"a\.pdf has no text.*OCR"):
        scan(None)


def test_encrypted_and_oversize_files_get_a_reason(tmp_path, monkeypatch):
    locked = write_pdf(tmp_path / "a.pdf", ["Secret."], owner_password="a", user_password="b")
    (tmp_path / "b.docx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    for path in (locked, tmp_path / "b.docx"):
        with pytest.raises(InputError, match="is encrypted"):
            read(path)
    with open(tmp_path / "c.html", "wb") as huge:
        huge.truncate(21 * 2**20)
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    monkeypatch.setattr("pointer_generator_src.documents.word._MAX_XML_BYTES", 1000)
    monkeypatch.setattr(formats, "MAX_DOCUMENT_CHARACTERS", 1000)
    large = [WRITERS[name](tmp_path / name, prose(1, 45)) for name in ("a.pdf", "a.docx", "a.rtf")]
    for path in (tmp_path / "c.html", *large):
        with pytest.raises(InputError, match="split it"):
            read(path)


@pytest.mark.parametrize("name", ["a.pdf", "a.rtf", "a.html"])
def test_the_content_tells_the_format_under_another_name(tmp_path, name):
    path = WRITERS[name](tmp_path / name, [ARTICLE[:200].strip()]).rename(tmp_path / "a.doc")
    assert read(path).text == ARTICLE[:200].strip()


RUNS = [
    run_of("It cost "),
    '<w:r><w:rPr><w:b/><w:sz w:val="22"/></w:rPr><w:t>12</w:t></w:r>',
    '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r>',
    "<w:r><w:rPr><w:strike/></w:rPr><w:t>struck</w:t></w:r>",
    "<w:r><w:t>left</w:t><w:tab/><w:t>right</w:t></w:r>",
    "<w:r><w:t/></w:r>",
    '<w:proofErr w:type="spellStart"/>',
    f"<w:ins>{run_of('new')}{run_of('er')}</w:ins>",
    f"<w:del>{run_of('old')}</w:del>",
    "</w:p><w:p>",
]


@given(st.lists(st.sampled_from(RUNS), max_size=12))
def test_joining_words_runs_changes_no_text(folder, runs):
    path = making.write_word_xml(folder / "runs.docx", f"<w:p>{run_of('A ')}{''.join(runs)}</w:p>")
    with patch("pointer_generator_src.documents.word._with_joined_runs", bytes):
        expected = read(path).text
    assert read(path).text == expected


def test_word_has_its_changes_accepted_and_its_footnotes_last(tmp_path):
    body = (
        f"<w:p>{run_of('It cost ')}<w:del><w:r><w:delText>9</w:delText></w:r></w:del>"
        f'<w:ins>{run_of("12")}</w:ins><w:r><w:footnoteReference w:id="1"/></w:r></w:p>'
        f'<w:p><w:hyperlink w:anchor="_Toc1">{run_of("Costs 3")}</w:hyperlink></w:p>'
    )
    note = f'<w:footnote w:id="1"><w:p>{run_of("In euros.")}</w:p></w:footnote>'
    path = making.write_word_xml(tmp_path / "a.docx", body, note)
    assert paragraphs(path) == ["It cost 12", "- In euros."]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_page_gives_only_its_article(tmp_path, encoding):
    menu = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Sport", "Shop"))
    (tmp_path / "a.html").write_text(
        f'<html><head><meta charset="{encoding}"><style>p {{color: red}}</style>'
        '<link rel="stylesheet" href="http://example.com/a.css"><script>track()</script></head>'
        f"<body><nav><ul>{menu}</ul></nav><article><p>{ARTICLE}</p></article>"
        "<footer>All rights reserved.</footer></body></html>",
        encoding,
    )
    assert read(tmp_path / "a.html").text == ARTICLE


def test_markdown_loses_its_markup(tmp_path):
    (tmp_path / "a.md").write_text(
        "---\ntitle: Costs\n---\n#\xa0Costs\n\n![map](m.png) **Up** ~~9~~ 12, see [the log](http://a.b).\n\n"
        "- one\n  - two\n\n| Item | Q2 |\n|---|---|\n| Fuel | $48 |\n\n```\nmake all\n```\n"
    )
    expected = ["Costs", "Up 12, see the log.", "- one", "- two", "Item: Fuel; Q2: $48"]
    assert paragraphs(tmp_path / "a.md") == expected


def test_what_a_reader_cannot_see_is_left_out():
    html = (
        '<p style="display: none">Hidden</p><!-- c -->5 m<sup>2</sup> of<br>it.<sup>4</sup><br>Next'
    )
    assert html_text(html) == "5 m² of it.\n\nNext"


def test_mail_gives_its_subject_and_body_and_names_its_attachments(tmp_path):
    message = EmailMessage()
    message["Subject"], message["To"] = "Café bill", "a@example.com"
    message.set_content(
        "It is £12.\n\n> How much\n> is it?", charset="latin-1", cte="quoted-printable"
    )
    message.add_attachment(b"%PDF-1", "application", "pdf", filename="bill.pdf")
    (tmp_path / "a.eml").write_bytes(bytes(message))
    document = read(tmp_path / "a.eml")
    assert document.text == "Café bill\n\nIt is £12.\n\nHow much\nis it?"
    assert document.warnings == ["attachments were not read: bill.pdf"]


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mammoth", None)
    monkeypatch.delitem(sys.modules, "pointer_generator_src.documents.word", raising=False)
    with pytest.raises(InputError, match=r"\[documents\]"):
        read(making.write_word(tmp_path / "a.docx", ["Text."]))

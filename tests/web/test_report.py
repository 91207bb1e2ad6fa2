"""The page that `--html` writes, in headless Chromium."""

import json

import pypdfium2
import pytest
from playwright.sync_api import expect

from pointer_generator_src.cli import main

from .serving import ASIDE, FLOOD, MARKUP

TEXTS = [
    f"{ASIDE} {FLOOD}",
    f"<!-- {MARKUP} $style",
    FLOOD + "\n\nMore came." * 200 + "\n\nThe very end.",
    *(f"More came on day {number}." for number in range(145)),
    "The last one tells of\nZanzibar.",
]


@pytest.fixture(scope="module")
def report(work, tmp_path_factory):
    """Of 150 files. The last cannot be read."""
    folder, out = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("report")
    for number, text in enumerate(TEXTS, 1):
        (folder / f"note {number:03}.txt").write_text(text)
    (folder / "scan.pdf").write_text("%PDF-1")
    outputs = [f"--html={out}/a.html", f"--out={out}/a.jsonl"]
    with pytest.raises(SystemExit):
        main(["summarize", str(folder), f"--model={work}/model", *outputs])
    return out


def test_names_an_index_and_a_search(user, report):
    page = user.page
    page.goto((report / "a.html").as_uri())
    expect(page.locator("#total")).to_have_text("150 documents")
    assert page.locator(".source").all_text_contents() == TEXTS
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("window.find('Zanzibar')")  # the browser's own search
    page.evaluate("getSelection().empty()")
    expect(page.locator("#index li").last).to_have_text("scan.pdf not read")

    search = "Search names, summaries and sources"
    user.write(search, "OF zanzibar")
    expect(page.locator("#total")).to_have_text("1 of 150 documents")
    expect(page.locator("#index li:visible")).to_contain_text("tells of Zanzibar")
    user.press(page.get_by_role("link", name="note 149.txt"))
    expect(user.card("note 149.txt")).to_be_in_viewport()

    user.write(search, "note 001")
    result = json.loads((report / "a.jsonl").read_text().splitlines()[0])
    user.check_sources(user.card("note 001.txt"), TEXTS[0], result)
    user.check_accessibility()


def test_print_has_whole_sources(browser, report):
    with browser.new_page() as page:
        page.goto((report / "a.html").as_uri())
        printed = "".join(
            x.get_textpage().get_text_range() for x in pypdfium2.PdfDocument(page.pdf())
        )
    assert "The very end." in printed and "Zanzibar" in printed


def test_a_traced_summary(user, tmp_path):
    (tmp_path / "a").write_text(FLOOD)
    (tmp_path / "b").write_text("Floods came to Rokemi. Ann blamed 9 farmers.")
    paths = [str(tmp_path / name) for name in ("a", "b", "c.html")]
    main(["trace", paths[0], "--summary", paths[1], "--html", paths[2], "--model", "lead"])
    user.page.goto((tmp_path / "c.html").as_uri())
    expect(user.card("a").locator(".unsupported")).to_have_text("Ann blamed 9 farmers.")
    next(user.point_at_each_word(user.card("a")))
    expect(user.page.locator(".source .lit")).to_have_text("floods")

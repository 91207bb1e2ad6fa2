"""The page, in headless Chromium."""

import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pointer_generator_src.cli import main

from ..files import write_lines
from .serving import FLOOD, SUMMARY

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>&amp;</b>"
ASIDE = "😀𠀀研究"
BEFORE_LIT = """box => {
  const range = new Range();
  range.setStart(box, 0);
  range.setEndBefore(box.querySelector(".lit"));
  return range.toString();
}"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, server):
    """It fails the test if a script breaks, or asks for anything from elsewhere."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, errors, urls = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    page.set_default_timeout(10_000)
    page.goto(server.url)
    expect(page.locator("#model")).to_contain_text("reads the first")
    yield page
    assert not errors and all(url.startswith((server.url, "file:")) for url in urls)
    context.close()


def summarize(page, text):
    page.get_by_label("Your text").fill(text)
    page.get_by_role("button", name="Summarize").click()


def answer_for(page):
    with page.expect_response("**/summarize") as response:
        page.get_by_role("button", name="Summarize").click()
    return response.value.json()


def check_sources(view, text, result):
    """Each copied word lights itself, at the very place that Python's offsets mean."""
    assert view.locator(".source").text_content() == text
    assert view.locator(".summary").text_content() == result["summary"]
    copied = {index: word for index, word in enumerate(result["words"]) if word["source"]}
    assert any(word["source"][0] > len(ASIDE) for word in copied.values())
    for index, word in copied.items():
        view.locator(".word").nth(index).hover()
        expect(view.locator(".source .lit")).to_have_text(word["text"])
        assert view.locator(".source").evaluate(BEFORE_LIT) == text[: word["source"][0]]


def test_pasting_hovering_and_copying(page):
    expect(page.get_by_text("will appear here")).to_be_visible()
    text = f"{ASIDE}\n\n{FLOOD}"
    page.get_by_label("Your text").fill(text)
    expect(page.locator("#count")).to_have_text(f"{len(text)} of 2,000,000 characters")
    check_sources(page, text, answer_for(page))
    summarize(page, FLOOD)
    expect(page.locator(".source")).to_have_text(FLOOD)
    page.locator(".word", has_text="Rokemi").hover()
    shade = "word => getComputedStyle(word).backgroundColor"
    page.mouse.move(0, 0)
    expect(page.locator(".lit")).to_have_count(0)
    assert len({page.locator(".word", has_text=w).evaluate(shade) for w in ("hit", "Rokemi")}) == 2
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == SUMMARY


def test_markup_stays_text_and_the_unread_part_is_greyed(page):
    text = f"{FLOOD} {MARKUP} " + "More came. " * 300
    summarize(page, text)
    expect(page.get_by_text("characters were read")).to_be_visible()
    assert page.locator(".source").text_content() == text
    assert 1000 < len(page.locator(".unread").text_content()) < len(text) - len(FLOOD)
    assert page.locator("main img, main b").count() == 0 and page.title() == "pgsum"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_uploading(page, tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(f"{ASIDE}\r\n{FLOOD}".encode(encoding))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload").click()
    chooser.value.set_files(tmp_path / "a.txt")
    expect(page.locator("#text")).to_have_value(f"{ASIDE}\n{FLOOD}")
    check_sources(page, f"{ASIDE}\n{FLOOD}", answer_for(page))


def test_by_keyboard_on_a_phone_with_options(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.keyboard.press("Tab")
    page.keyboard.insert_text(FLOOD)
    for key in ("Tab", "Tab", "Tab", "Tab", "4", "Tab", "1", "Tab", "Space"):
        page.keyboard.press(key)
    with page.expect_request("**/summarize") as request:
        page.keyboard.press("Enter")
    assert request.value.post_data_json == {
        "text": FLOOD,
        "max_length": 4,
        "beam": 1,
        "faithful": False,
        "whole": False,
    }
    expect(page.locator(".summary")).to_have_text("Floods hit 4,210 homes…")
    expect(page.locator(".note.warning")).to_contain_text("cut the summary short")
    for key in ("Tab", "Tab", "Tab", "Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".source .lit")).to_have_text("4,210")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_busy_and_error_states(page, tmp_path):
    alert = page.get_by_role("alert")
    summarize(page, " ")
    expect(alert).to_contain_text("no text yet")
    (tmp_path / "a.txt").write_bytes("£5 café".encode("cp1252"))
    page.locator("#file").set_input_files(tmp_path / "a.txt")
    expect(alert).to_contain_text("Save it as UTF-8")
    page.evaluate("model.limits.characters = 100")
    page.locator("#text").fill("a" * 101)
    page.keyboard.press("Control+Enter")
    expect(alert).to_contain_text("over the limit")
    page.locator("#min_length").fill("9")
    page.locator("#max_length").fill("3")
    summarize(page, FLOOD)
    expect(alert).to_contain_text("over max-length")

    held = []
    page.route("**/summarize", lambda route: held.append(route))
    with page.expect_request("**/summarize"):
        summarize(page, FLOOD)
    expect(page.get_by_role("button", name="Summarizing…")).to_be_disabled()
    held[0].abort()
    expect(alert).to_contain_text("does not answer")
    expect(page.locator("#text")).to_have_value(FLOOD)


def test_the_standalone_page(page, work, tmp_path, capsys):
    texts = [f"{ASIDE} {FLOOD}", f"<!-- {MARKUP} $style", "", *["More came."] * 100]
    path, report = write_lines(tmp_path / "a", texts), tmp_path / "a.html"
    main(["summarize", str(path), "--lines", "--json", f"--model={work}/model", f"--html={report}"])
    results = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert len(results) == len(texts)
    page.goto(report.as_uri())
    check_sources(page.locator(".result").first, texts[0], results[0])
    assert (
        page.locator(".result").first.evaluate("node => getComputedStyle(node).display") == "grid"
    )
    page.get_by_role("button", name="Show more").click()
    assert page.locator(".source").all_text_contents() == texts
    assert page.locator("main img, main b").count() == 0


def test_a_traced_summary_shows_its_sources_and_what_is_unsupported(page, tmp_path):
    (tmp_path / "a").write_text(FLOOD)
    (tmp_path / "b").write_text("Floods came to Rokemi. Ann blamed 9 farmers.")
    paths = [str(tmp_path / name) for name in ("a", "b", "c.html")]
    main(["trace", paths[0], "--summary", paths[1], "--html", paths[2], "--model", "lead"])
    page.goto((tmp_path / "c.html").as_uri())
    page.locator(".word", has_text="Rokemi").hover()
    expect(page.locator(".source .lit")).to_have_text("Rokemi")
    expect(page.locator(".unsupported")).to_have_text(["Ann", "blamed", "9", "farmers", "."])
    expect(page.locator(".note.warning").first).to_contain_text("Ann blamed 9 farmers.")

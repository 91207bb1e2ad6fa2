"""The page, in headless Chromium. Each test runs with a mouse, on a phone and by keyboard."""

import csv
import io
import json
import re

import openpyxl
from playwright.sync_api import expect

from ..documents.making import write_lines_pdf, write_rtf, write_word
from .holding import health, held_server, wait_until
from .serving import ASIDE, FLOOD, JSON, MARKUP, SUMMARY, ask, connect

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def request_of(user, text):
    with user.page.expect_request("**/follow") as request:
        user.summarize(text)
    return request.value.post_data_json


def test_pointing_and_copying(user, server):
    page, text = user.open(server), f"{ASIDE}\n\n{FLOOD}"
    user.summarize(text)
    user.check_sources(user.card(), text, ask(server.port, {"text": text})[1])
    page.keyboard.press("Escape")
    expect(page.locator(".lit, .active, .excerpt:visible")).to_have_count(0)
    user.summarize(FLOOD)
    expect(page.locator(".source")).to_have_text(FLOOD)
    shade = "word => getComputedStyle(word).backgroundColor"
    assert len({page.locator(".word", has_text=w).evaluate(shade) for w in ("hit", "Rokemi")}) == 2
    user.press("Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == SUMMARY


def test_markup_stays_text_and_the_unread_part_is_greyed(user, server):
    page, text = user.open(server), f"{FLOOD} {MARKUP} " + "More came. " * 300
    user.summarize(text)
    expect(page.get_by_text("characters were read")).to_be_visible()
    assert page.locator(".source").text_content() == text
    assert 1000 < len("".join(page.locator(".unread").all_text_contents())) < len(text) - len(FLOOD)
    page.evaluate(DROP, [["<b>a.txt", FLOOD], ["<img>.txt", ""]])
    expect(user.card("<b>a.txt").locator(".summary")).to_have_text(SUMMARY)
    expect(user.card("<img>.txt")).to_contain_text("<img>.txt holds no text")
    assert page.locator("main img, main b").count() == 0 and page.title() == "pgsum"
    user.check_accessibility()


def test_files_are_read_on_the_server_and_results_download(user, server, tmp_path):
    prices = f"{FLOOD} The café’s repairs cost £500, and the hôtel’s cost €900."
    (tmp_path / "old.txt").write_bytes(prices.encode("cp1252"))
    (tmp_path / "rows.csv").write_text(f'id,text\n=7,"{FLOOD}"\n8,"{FLOOD}"\n')
    (tmp_path / "broken.docx").write_bytes(b"PK\3\4")
    write_word(tmp_path / "word.docx", [FLOOD])
    write_rtf(tmp_path / "rich.rtf", [FLOOD])
    write_lines_pdf(tmp_path / "paper.pdf", [], [(20, 50, 10, FLOOD)])
    page = user.open(server)
    user.write("Your text", "Mine")
    user.add_files(sorted(tmp_path.iterdir()))
    expect(page.locator(".summary")).to_have_count(6, timeout=60_000)
    expect(page.locator("#text")).to_have_value("Mine")
    expect(user.card("broken.docx")).to_contain_text("broken.docx is not a readable Word file")
    expect(user.card("old.txt").locator(".source")).to_have_text(prices)
    for name in ("word.docx", "rich.rtf", "paper.pdf", "rows.csv: 8"):
        expect(user.card(name).locator(".source")).to_have_text(FLOOD)
    assert "--" not in page.locator("main").inner_text()
    list(user.point_at_each_word(user.card("paper.pdf")))
    expect(user.card("paper.pdf").locator(".hint")).to_contain_text("on page 2")

    def downloaded(name):
        with page.expect_download() as download:
            user.press(name)
        return download.value.path().read_bytes()

    names = page.locator("h2").all_text_contents()
    rows = list(csv.DictReader(io.StringIO(downloaded("CSV").decode("utf-8-sig"))))
    assert [row["id"] for row in rows] == names and "not read" in rows[0]["warnings"]
    assert (rows[2]["summary"], rows[2]["evidence"]) == (SUMMARY, f"[1] {FLOOD} (page 2)")
    sheet = openpyxl.load_workbook(io.BytesIO(downloaded("Excel"))).active
    assert [cell.value for cell in sheet["A"][1:]] == names
    assert json.loads(downloaded("JSON").splitlines()[1])["document"] == prices
    (tmp_path / "a.html").write_bytes(downloaded("Web page"))
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#index a")).to_have_text(names)


def test_the_queue_the_text_so_far_and_cancelling(user):
    with held_server() as held, connect(held.port) as other:
        page = user.open(held)
        other.request("POST", "/api/summarize", json.dumps([FLOOD]), JSON)
        wait_until(lambda: held.steps)
        user.summarize(FLOOD)
        expect(user.card()).to_contain_text("1 request ahead of yours")
        user.press("Cancel")
        wait_until(lambda: health(held)["waiting"] == 0)
        held.release.set()
        assert other.getresponse().status == 200 and len(held.turns) == 1

        held.release.clear()
        held.free_steps = len(held.steps) + 2
        user.press("Summarize")
        expect(page.locator(".draft")).to_have_text("Floods hit")
        user.check_accessibility()
        with page.expect_event("requestfailed"):
            user.press("Cancel")
        expect(user.card()).to_contain_text("Not done yet")
        health(held)  # by its answer, the server has heard of the cancelling
        held.release.set()
        assert ask(held.port, [""])[0] == 200 and len(held.steps) == held.free_steps + 1


def test_nothing_is_lost_and_an_old_result_says_so(user, server):
    page = user.open(server)
    expect(page.locator("footer")).to_contain_text("This tab keeps your texts")
    user.write("Your text", FLOOD)
    user.press("Try an example")
    expect(user.card("An example").locator(".source")).to_contain_text("swimming baths")
    expect(page.locator("#text")).to_have_value(FLOOD)
    user.press("Summarize")
    badge = user.card().locator(".badge")
    expect(user.card().locator(".summary")).to_have_text(SUMMARY)
    expect(badge).to_be_empty()
    user.write("Your text", FLOOD + " More.")
    page.reload()
    expect(page.locator("#text")).to_have_value(FLOOD + " More.")
    expect(page.locator(".summary")).to_have_count(2)
    expect(badge).to_have_text("Old: the text has changed")
    user.write("Your text", FLOOD)
    expect(badge).to_be_empty()
    user.write("Length", "2")
    expect(page.locator(".badge")).to_have_text(["Old: the settings have changed"] * 2)
    user.write("Length", "")

    page.route("**/follow", lambda route: route.abort())
    user.press("Summarize")
    expect(user.card().get_by_role("alert")).to_contain_text("does not answer")
    expect(badge).to_have_text("Old: the last try did not finish")
    expect(user.card().locator(".summary")).to_have_text(SUMMARY)
    user.check_accessibility()

    page.once("dialog", lambda dialog: dialog.accept())
    user.press("Forget everything")
    assert "Rokemi" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_length_is_in_sentences_or_words_and_errors_name_controls(user, server):
    page = user.open(server)
    user.summarize(" ")
    expect(page.locator("#error")).to_contain_text("no text yet")
    assert "token" not in page.locator("#form").inner_text()
    user.write("Length", "3")
    assert request_of(user, FLOOD) == {"text": FLOOD, "sentences": 3}
    page.get_by_label("Unit of length").select_option("words")
    assert request_of(user, FLOOD) == {"text": FLOOD, "words": 3}
    user.write("Length", "")
    user.press(page.get_by_text("Advanced", exact=True))
    user.write("Most tokens", "1")
    user.press(page.get_by_label("Faithful"))
    assert request_of(user, FLOOD) == {"text": FLOOD, "max_length": 1, "faithful": False}
    expect(page.locator(".note")).to_contain_text("cut the summary short")
    user.write("Fewest tokens", "9")
    user.press("Summarize")
    expect(user.card().get_by_role("alert")).to_contain_text(re.compile("Fewest tokens.*Most tok"))
    user.check_accessibility()
    page.evaluate("settings.model.limits.characters = 10")
    user.summarize(FLOOD)
    expect(page.locator("#error")).to_contain_text("over the limit")


def test_the_description_is_asked_for_again_and_the_form_stays_as_it_is(user, server):
    page = user.page
    page.route("**/model", lambda route: route.abort())
    page.goto(server.url)
    expect(page.locator("#model")).to_contain_text("Trying again")
    user.write("Length", "1")
    assert request_of(user, FLOOD) == {"text": FLOOD, "sentences": 1}
    page.unroute("**/model")
    expect(page.locator("#model")).to_contain_text("reads the first", timeout=15_000)
    expect(page.get_by_label("Faithful")).to_be_checked()
    expect(page.locator("#length")).to_have_value("1")
    expect(user.card().locator(".badge")).to_be_empty()


def test_a_summary_of_ones_own_is_checked(user, server):
    page = user.open(server)
    user.write("Your text", FLOOD)
    user.press(page.get_by_text("Check a summary of your own"))
    user.write("Your summary", "Floods came to Rokemi. Ann blamed 9 farmers.")
    user.press("Find its evidence")
    card = user.card("Your summary of the text")
    expect(card.locator(".unsupported")).to_have_text("Ann blamed 9 farmers.")
    mark = "node => getComputedStyle(node, '::before').content"
    assert card.locator(".unsupported").evaluate(mark) == '"Check"'
    expect(card.locator(".note").first).to_contain_text("not seem to support sentence 2")
    next(user.point_at_each_word(card))
    expect(card.locator(".source .lit")).to_have_text("floods")
    user.check_accessibility()

"""The page with bart-large-cnn itself, as `pgsum serve` starts it."""

import os
import re
import sys

import pytest
from playwright.sync_api import expect

from pointer_generator_src.options import DEFAULT_MODEL
from pointer_generator_src.storage.cache import open_model
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.web.page import STATIC

from ..files import ROOT
from ..real_texts import ARTICLE, NOTES, OTHER_ARTICLE
from .serving import running

pytestmark = pytest.mark.slow
EXAMPLE = (STATIC / "example.txt").read_text(encoding="utf-8").strip()
REPORT = "\n\n".join([ARTICLE] * 4 + [OTHER_ARTICLE] * 2 + [EXAMPLE])
PROGRESS = re.compile(r"\d of [2-9] sections summarized")
MINUTES = {"timeout": 240_000}


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    try:
        open_model(DEFAULT_MODEL)
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    command = [sys.executable, "-m", "pointer_generator_src.cli", "serve"]
    with running(command, tmp_path_factory.mktemp("serve") / "log", cwd=ROOT) as server:
        yield server


def check_result(user, text):
    user.wait_for_results(240)
    user.check_sources(user.card(), text, user.page.evaluate("cards[0].data.result"))
    expect(user.card().locator(".unsupported")).to_have_count(0)


@pytest.mark.parametrize(
    "user",
    ["desktop", *(pytest.param(way, marks=pytest.mark.thorough) for way in ("phone", "keyboard"))],
    indirect=True,
)
def test_a_note_an_article_and_a_report(user, bart):
    page = user.open(bart)
    expect(page.locator("#model")).to_contain_text("bart-large-cnn · reads the whole text")
    user.summarize(NOTES[1])
    expect(page.locator(".summary")).to_have_text(NOTES[1])
    check_result(user, NOTES[1])

    user.summarize(EXAMPLE)
    expect(page.locator(".draft")).not_to_be_empty(**MINUTES)
    check_result(user, EXAMPLE)

    user.write("Length", "3")
    user.summarize(REPORT)
    expect(page.locator(".state")).to_contain_text(PROGRESS, **MINUTES)
    check_result(user, REPORT)
    expect(page.locator(".sentence")).to_have_count(3)
    user.check_accessibility()

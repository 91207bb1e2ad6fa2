"""Sentences, names and numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.text.endings import end_within
from pointer_generator_src.text.units import Holdings, find_facts, one_line, sentence_spans


def sentences(text):
    return [" ".join(text[slice(*span)].split()) for span in sentence_spans(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["The pool will open in May.", "Lessons start a week later."],
        ["The judge said no.", "An appeal is planned."],
        ["The tank holds approx. 90 litres of water.", "It is full."],
        ["They met on Feb. 9 at 4 p.m. Pacific time.", "Nobody spoke."],
        ["Die Schule wird am 21. August wieder geöffnet.", "Der Unterricht beginnt später."],
        ["Эту школу основал учитель Б. Лесков в прошлом веке.", "Она работает до сих пор."],
    ],
)
def test_where_sentences_end(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_bullet_is_a_sentence_and_a_wrapped_line_is_not():
    text = "Done this week\n\n- fixed the\n  login page\n- moved the server\n1. Call Ann\nThanks"
    assert sentences(text) == [
        *("Done this week", "- fixed the login page", "- moved the server"),
        *("1. Call Ann", "Thanks"),
    ]


PARTS = ['"We won. ', 'It rained." ', "Ann left. ", "- a list", "\n", "\n\n", "\r\n", "A title"]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_training_has_the_sentences_of_summarizing(text):
    assert "\n" not in one_line(text) and sentences(one_line(text)) == sentences(text)


@pytest.mark.parametrize(
    ("summary", "missing"),
    [
        ("Write to help@velmar.example or see velmar.example.", []),
        ("Write to sales@velmar.example.", ["sales@velmar.example"]),
        ("See www.other.example/help.", ["www.other.example/help"]),
        ("Call 555-0142-77 about 4210 parts.", []),
        ("Call 77 555 0142.", ["77 555 0142"]),
        ("Parts went to Ann and VELMAR.", ["Ann"]),
    ],
)
def test_addresses_and_phone_numbers_are_names(summary, missing):
    holdings = Holdings("Velmar (help@velmar.example, 555 0142 77) sold 4,210 parts.")
    facts = find_facts(summary, is_ordinary=lambda _: True)
    assert [summary[slice(*fact.span)] for fact in facts if not holdings.holds(fact)] == missing


@pytest.mark.parametrize(
    ("written", "following", "kept", "cut"),
    [
        ("It is shut. It costs £2.", "4", "It is shut.", False),
        ("It costs £2.", "4", "It costs", True),
        ("It costs £2.4", " million", "It costs", True),
        ("It costs £2.4 million", " and", "It costs £2.4 million", True),
        ("It is a foot", "bridge", "It is a", True),
        ("It is shut.", " Buses", "It is shut.", False),
        ("She met Mr.", " Li", "She met Mr.", True),
        ("大桥关闭。巴士", "绕", "大桥关闭。", False),
    ],
)
def test_where_a_limit_ends_a_summary(written, following, kept, cut):
    ending = end_within(written + following, len(written))
    assert (written[: ending.offset], ending.cut) == (kept, cut)

"""Reading a long document by sections. tests/test_real_bart.py has the same with a real model."""

import math
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src import Summarizer
from pointer_generator_src.pipelines.sections import MOST_SECTIONS
from pointer_generator_src.text.choosing import Candidate, Chooser, count_stems, is_prose
from pointer_generator_src.text.endings import Budget
from pointer_generator_src.text.prose import punctuated, without_headings
from pointer_generator_src.text.sections import cut_sections
from pointer_generator_src.text.summary import quoted_words
from pointer_generator_src.text.tokenizers import Tokenizer

from .files import lines_of

SUBJECTS = [
    "harbour quay crane dredging vessel cargo".split(),
    "school pupil teacher lesson exam class".split(),
    "orchard apple harvest cider frost blossom".split(),
]
COMMON = {"the", "and", "it"}
ANY_TOKENS = (0, math.inf)
texts = st.lists(st.sampled_from(["Word", "word", "4", ". ", " ", "\n", "\n\n", "- ", "字"])).map(
    "".join
)


def about(words, sentences):
    chance = random.Random(1)
    return " ".join(f"The {' and '.join(chance.sample(words, 3))}." for _ in range(sentences))


@given(texts, st.integers(1, 12))
def test_sections_cover_the_text_and_fit(text, limit):
    spans = cut_sections(text, Tokenizer(), limit)
    assert "".join("".join(text[start:end].split()) for start, end in spans) == "".join(
        text.split()
    )
    assert all(len(text[start:end].split()) <= limit for start, end in spans)
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


@pytest.mark.parametrize("joint", [" ", "\n\n"])
def test_a_cut_falls_where_the_subject_changes(joint):
    parts = [about(words, count) for words, count in zip(SUBJECTS, (9, 14, 11), strict=True)]
    text = joint.join(parts)
    assert [text[start:end] for start, end in cut_sections(text, Tokenizer(), 200)] == parts


def test_a_heading_opens_its_section():
    text = "\n\n".join([about(SUBJECTS[0], 9), "Further plans", about(SUBJECTS[0], 12)])
    assert text[cut_sections(text, Tokenizer(), 100)[1][0] :].startswith("Further plans")


@given(texts)
def test_prose_keeps_every_offset(text):
    prose = punctuated(without_headings(text))
    assert all(
        new == old or new == " " or old.isspace() for old, new in zip(text, prose, strict=True)
    )


def test_prose_has_no_heading_or_bullet_and_keeps_each_fact():
    text = "Costs\n\nTotal: 4,210\n\n- fuel rose\n- pay fell\n\nWe will see what May brings."
    expected = "Total: 4,210. fuel rose. pay fell. We will see what May brings."
    assert " ".join(punctuated(without_headings(text)).split()) == expected
    assert without_headings("printer broken\n\nplease fix") == "printer broken\n\nplease fix"


def choose(sections, count):
    """Each section is a list of the sentences that were written about it."""
    candidates = []
    for section, sentences in enumerate(sections):
        for rank, text in enumerate(sentences):
            previous = candidates[-1] if rank else None
            candidates.append(Candidate(quoted_words(text), section, rank, 1, previous))
    chooser = Chooser([count_stems(" ".join(own), COMMON) for own in sections], COMMON)
    return [each.passage.text for each in chooser.choose(candidates, Budget(count), ANY_TOKENS)]


def test_a_repeat_gives_way_to_a_new_subject():
    port, school = "The harbour crane fell.", "The school shut."
    assert choose([[port], [port], [port], [school]], 3) == [port, school]


def test_a_pronoun_never_loses_the_sentence_before_it():
    sections = [
        ["Ann came.", "She sold quay cranes and cargo."],
        ["Bo bought quay cargo cranes cheaply."],
    ]
    for count in (1, 2, 3):
        summary = " ".join(choose(sections, count))
        assert ("She" in summary) == ("Ann came. She" in summary)
    assert "She" in summary


def test_a_table_is_no_prose():
    assert is_prose([about(SUBJECTS[0], 3), "Quay 4 Crane 9", about(SUBJECTS[1], 3)], COMMON) == [
        True,
        False,
        True,
    ]


@pytest.fixture(scope="module")
def tiny(work):
    return Summarizer.load(work / "model", device="cpu")


@pytest.fixture(scope="module")
def book(work):
    return "\n\n".join(lines_of(work / "corpus" / "test.document"))


def test_a_trained_model_reads_on_only_when_asked(tiny, book):
    assert tiny.summarize(book).truncated
    steps = []
    result = tiny.summarize(
        book, whole=True, sentences=8, progress=lambda *step: steps.append(step)
    )
    assert (result.truncated, result.read, len(result.evidence)) == (False, len(book), 8)
    assert steps[0] == (0, MOST_SECTIONS) and steps[-1][0] == steps[-1][1]
    assert f"{MOST_SECTIONS} of its" in result.warnings[0]
    sources = [source for each in result.evidence for source in each.sources]
    assert all(book[slice(*source.span)] == source.text for source in sources)
    assert sources[-1].span[0] > len(book) / 3
    copies = [word for word in result.words if word.copied == 1 and word.text.isalpha()]
    assert copies and all(book[slice(*word.source)] == word.text for word in copies)


def test_each_length_holds_for_the_whole_summary(tiny, book):
    def summarize(**length):
        return tiny.summarize(book, whole=True, **length).summary

    split = tiny.pipeline.codec.tokenizer.split
    assert 80 <= len(summarize(words=100).split()) <= 110
    assert len(summarize(words=3).split()) <= 3
    assert 20 <= len(split(summarize(max_length=50))) <= 50
    assert len(split(summarize(min_length=40))) >= 40


def test_short_and_long_documents_keep_their_order(tiny, book):
    documents = [book[:300], book, "", book[300:5000]]
    assert tiny.summarize(documents, whole=True) == [
        tiny.summarize(x, whole=True) for x in documents
    ]

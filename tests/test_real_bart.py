"""bart-large-cnn itself, whose faults a tiny random model does not have."""

import os
import re

import pytest
import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.text.errors import InputError

from .real_texts import ARTICLE, GERMAN, LONG_NOTE, NOTES, OTHER_ARTICLE

NAME = "facebook/bart-large-cnn"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bart():
    try:
        return Summarizer.load(precision="fp32", device="cpu")
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def test_a_short_note_gains_nothing(bart):
    *short, longer = bart.summarize([*NOTES, LONG_NOTE])
    assert [result.summary for result in short] == [" ".join(note.split()) for note in NOTES]
    assert all(word.copied is None and word.source for word in short[0].words)
    assert longer.summary and words(longer.summary) <= words(LONG_NOTE) | {"the", "is", "and"}


def test_a_limit_ends_on_a_whole_sentence_or_shows_its_cut(bart):
    results = [bart.summarize(ARTICLE, max_length=limit) for limit in (6, 26, 32, 45)]
    assert {result.cut for result in results} == {True, False}
    for result in results:
        assert result.summary.endswith("…" if result.cut else ".")
        assert words(result.summary) <= words(ARTICLE)
        assert result.summary.count("£") == result.summary.count("£3.7 million")


def test_faithful_mode_lets_no_padding_invent_a_contact(bart):
    def invented(**options):
        summary = bart.summarize(NOTES[0], min_length=70, **options).summary
        return re.findall(r"\S+@\S+|\S+\.(?:com|org)|[0-35-9]", summary)

    assert invented(faithful=False) and not invented()


def test_each_sentence_and_word_has_its_source(bart):
    result = bart.summarize(ARTICLE.replace(" the ", "\nthe "), sentences=5)
    assert len(result.evidence) == 5 and not result.unsupported
    assert words(result.summary) <= words(ARTICLE) | {"it"}
    (figure,) = (word for word in result.words if word.text == "£3.7")
    (own,) = (each for each in result.evidence if each.span[0] < figure.span[0] < each.span[1])
    assert ARTICLE[slice(*own.sources[0].span)].startswith("The work will cost")
    assert figure.copied is None and ARTICLE[slice(*figure.source)] == "£3.7"


def test_a_paraphrase_is_traced_by_its_meaning(bart):
    result = bart.trace(ARTICLE, "Conservationists are worried about birds. It costs £7.3 million.")
    assert ARTICLE[slice(*result.evidence[0].sources[0].span)].startswith("A wildlife trust")
    assert result.missing[-1] == "7.3" and not result.evidence[1].supported


@pytest.mark.parametrize(
    ("choice", "fewest", "most"), [({"sentences": 1}, 8, 45), ({"words": 40}, 15, 44)]
)
def test_a_length_in_sentences_or_words(bart, choice, fewest, most):
    result = bart.summarize(ARTICLE, **choice)
    assert fewest <= len(result.summary.split()) <= most and result.summary.endswith(".")
    assert len(result.evidence) == choice.get("sentences", len(result.evidence))


def test_headings_and_lists_do_not_run_into_sentences(bart):
    text = "Bridge update\n\n- Two lanes stay shut\n- Buses are diverted\n\nThe plan\n\n" + ARTICLE
    summary = bart.summarize(text, sentences=4).summary
    assert not re.search(r"update|The plan|- |shut [A-Z]|diverted [A-Z]", summary)


def test_the_end_of_a_long_document_is_read(bart):
    text = "\n\n".join([ARTICLE] * 5 + [OTHER_ARTICLE] * 2)
    result = bart.summarize(text, sentences=3)
    assert bart.pipeline.codec.is_too_long(text) and not result.truncated
    sources = [each.sources[0] for each in result.evidence]
    assert len({source.text for source in sources}) == 3 and sources[-1].text in OTHER_ARTICLE
    assert all(text[slice(*source.span)] == source.text for source in sources)


def test_another_language_is_quoted_with_a_warning(bart):
    result = bart.summarize(GERMAN, faithful=True)
    assert "38 Euro mehr" in result.summary and GERMAN.startswith(result.summary)
    assert "German" in result.warnings[0]


@pytest.mark.parametrize("beam", [pytest.param(1, marks=pytest.mark.thorough), 4])
def test_the_text_is_that_of_transformers(bart, beam):
    from transformers import BartForConditionalGeneration

    source = torch.tensor([[0, *bart.pipeline.codec.encode(ARTICLE).ids]])
    theirs = BartForConditionalGeneration.from_pretrained(NAME).generate(source, num_beams=beam)
    expected = bart.pipeline.codec.decode(theirs[0].tolist(), bart.pipeline.codec.encode(ARTICLE))
    assert bart.summarize(ARTICLE, beam=beam, min_length=54, faithful=False).summary == expected

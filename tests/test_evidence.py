"""Evidence, tracing and lengths, with the baselines and the small stored models."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointer_generator_src import Summarizer
from pointer_generator_src.cli import main
from pointer_generator_src.text.endings import word_ends

from .files import ROOT
from .real_texts import ARTICLE

FLOOD = "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
SIGNING = "Striker Al Li has joined Rokemi for a fee of £8m."
ASIDE = "A spokesman for Vel declined to comment."
MODELS = ["lead", "textrank", *(ROOT / f"tests/fixtures/model-version-{n}" for n in (1, 2))]


@pytest.fixture(scope="module", params=MODELS, ids=["lead", "textrank", "transformer", "rewriter"])
def summarizer(request):
    return Summarizer.load(request.param)


def test_each_sentence_has_the_sentence_that_it_came_from(summarizer):
    document = f"\n\n{FLOOD} {ASIDE}"
    result = summarizer.summarize(document)
    (own,) = (each for each in result.evidence if "4,210" in result.summary[slice(*each.span)])
    assert own.supported and document[slice(*own.sources[0].span)] == FLOOD
    assert result.as_dict()["evidence"][-1]["span"][1] == len(result.summary)


def test_the_number_of_sentences_is_met(summarizer):
    for count in (1, 2):
        result = summarizer.summarize(f"{FLOOD} {SIGNING}", sentences=count)
        assert len(result.evidence) == count and not result.cut
    assert len({each.sources[0].span for each in result.evidence}) == 2


PARTS = st.sampled_from([FLOOD, SIGNING, ASIDE, "\n\n", "😀", "- a list\n", "研究。", "Mr."])


@settings(max_examples=12)
@given(st.lists(PARTS, max_size=6).map(" ".join), st.integers(0, 3), st.integers(0, 30))
def test_lengths_are_kept_and_offsets_are_true(summarizer, document, sentences, words):
    result = summarizer.summarize(document, sentences=sentences, words=words, beam=2)
    assert not sentences or len(result.evidence) <= sentences
    assert not words or len(word_ends(result.summary.replace("…", ""))) <= 1.1 * words
    assert all(result.summary[slice(*word.span)] == word.text for word in result.words)
    for source in (source for each in result.evidence for source in each.sources):
        assert 0 < source.score <= 1 and document[slice(*source.span)].strip()


@settings(max_examples=12)
@given(*[st.lists(PARTS, max_size=40).map(" ".join)] * 2)
def test_any_summary_can_be_traced(summarizer, document, summary):
    result = summarizer.trace(document, summary)
    assert "".join(word.text for word in result.words) == "".join(summary.split())
    for word in (word for word in result.words if word.source):
        assert document[slice(*word.source)].lower() == word.text.lower()


@pytest.mark.parametrize(
    ("sentence", "supported", "missing"),
    [
        ("The work will cost £3.7 million.", True, []),
        ("About 1250 tonnes of fish will be landed at CARROW.", True, []),
        ("Thackray's board said that the request would be discussed in September.", True, []),
        ("The work will cost £7.3 million.", False, ["7.3"]),
        ("The work will cost £1,250 million.", False, []),
        ("About 1,250 tonnes of fish will be landed at Dover.", False, ["Dover"]),
        ("The request would be discussed in February.", False, []),
        ("The striker scored twice in the second half.", False, []),
    ],
)
def test_what_is_supported(sentence, supported, missing):
    result = Summarizer.load("lead").trace(ARTICLE, sentence)
    assert (result.evidence[0].supported, result.missing) == (supported, missing)


def test_the_commands_mark_what_is_not_supported(tmp_path, capsys, caplog):
    (document := tmp_path / "a.txt").write_text(ARTICLE)
    (summary := tmp_path / "b.txt").write_text("The work will cost £9 million.")
    command = ["trace", str(document), "--summary", str(summary), "--model", "lead"]
    main(command)
    assert capsys.readouterr().out.startswith("NOT SUPPORTED: The work will cost £9 million.")
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["missing"] == ["9"]

    document.write_text(
        "The choir sang in the park for two hours."
    )  # this model knows no such news
    main(["summarize", str(document), "--model", str(MODELS[2])])
    assert f"does not seem to support: {capsys.readouterr().out}" in caplog.text

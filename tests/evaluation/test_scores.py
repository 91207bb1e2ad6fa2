from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from pointer_generator_src import Summarizer
from pointer_generator_src.evaluation.report import score_summaries, score_support
from pointer_generator_src.evaluation.rouge import rouge, skip_bigram_f1, weighted_lcs_f1
from pointer_generator_src.pipelines import baselines

sequences = st.lists(st.sampled_from("abcdefg"), min_size=2, max_size=12)
english = st.lists(
    st.sampled_from(["Cats", "cat", "running", "runs", "it's", "8.8m", "the,"]), max_size=9
)


@given(st.lists(english, min_size=1, max_size=3), st.lists(english, min_size=1, max_size=3))
def test_english_scores_are_those_of_rouge_score(hypothesis, reference):
    metrics = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
    sentences = [
        ["Then " + " ".join(words) + " ends." for words in text] for text in (hypothesis, reference)
    ]
    ours = rouge(*map(" ".join, sentences), metrics)
    theirs = RougeScorer(metrics, use_stemmer=True).score(*map("\n".join, reversed(sentences)))
    assert ours == pytest.approx({name: 100 * score.fmeasure for name, score in theirs.items()})


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [("研究方法", "研究结果"), ("Привет мир", "привет всем"), ("हिंदी भाषा", "हिंदी खबर")],
)
def test_other_scripts_count(hypothesis, reference):
    assert rouge(hypothesis, reference)["rouge1"] == pytest.approx(50)
    assert min(rouge(hypothesis, hypothesis).values()) == pytest.approx(100)
    assert set(rouge("", reference).values()) == {0}


def test_rouge_w_on_the_example_of_the_paper():
    # Lin's example weighs a run by k ** 2; with 1.2, four matches apart score 4 ** (1 / 1.2) / 7.
    assert weighted_lcs_f1("ABCDHIK", "ABCDEFG") == pytest.approx(4 / 7)
    assert weighted_lcs_f1("AHBKCID", "ABCDEFG") == pytest.approx(4 ** (1 / 1.2) / 7)


@given(sequences, sequences)
def test_rouge_w_against_the_full_table(first, second):
    @cache
    def cell(i, j):
        if not i or not j:
            return 0, 0
        if first[i - 1] != second[j - 1]:
            return max(cell(i - 1, j)[0], cell(i, j - 1)[0]), 0
        score, run = cell(i - 1, j - 1)
        return score + (run + 1) ** 1.2 - run**1.2, run + 1

    matched = cell(len(first), len(second))[0] ** (1 / 1.2)
    assert weighted_lcs_f1(first, second) == pytest.approx(2 * matched / (len(first) + len(second)))


@given(sequences, sequences)
def test_rouge_su4_against_listing_all_pairs(first, second):
    def units(words):
        pairs = combinations(enumerate(words), 2)
        return Counter([a + b for (i, a), (j, b) in pairs if j - i <= 5] + words[:-1])

    expected = 2 * (units(first) & units(second)).total() / (units(first) + units(second)).total()
    assert skip_bigram_f1(first, second, 4) == pytest.approx(expected)


def test_intervals_are_those_of_a_coin():
    scores = score_summaries(["a b", "c d"] * 200, ["a b"] * 400)
    assert scores["rouge1"] == 50
    assert scores["intervals"]["rouge1"] == pytest.approx([50 - 4.9, 50 + 4.9], abs=0.8)


def test_bleu_splits_chinese():
    assert (
        20 < score_summaries(["基于神经网络的摘要方法"], ["基于神经网络的翻译方法"])["bleu"] < 100
    )


def test_support():
    document = "Ann Lee paid 1,500 pounds in York on 3 May."
    scores = score_support([("Today Ann paid 1500 in Leeds and 4 in Leeds and York.", document)])
    assert (scores["names"], scores["supported_names"]) == (4, 50)
    assert (scores["numbers"], scores["supported_numbers"]) == (2, 50)
    assert scores["repeated_3grams"] == 10 and scores["novel_1grams"] == pytest.approx(
        700 / 12, abs=0.01
    )
    assert score_support([("no names here", document)])["supported_names"] is None


TEXT = "Rain fell.  Mr. Lee owns the old red mill.\nThe red mill\tis old. Cats nap. Lee waves."


def extract(baseline, text, count):
    return Summarizer.load(baseline).summarize(text, sentences=count)


def test_lead_copies_the_first_sentences():
    result = extract("lead", TEXT, 2)
    assert result.summary == "Rain fell. Mr. Lee owns the old red mill."
    assert all(
        TEXT[slice(*word.source)] == result.summary[slice(*word.span)] for word in result.words
    )
    assert extract("lead", "你好。再见！好", 2).summary == "你好。再见！"


def test_textrank_picks_central_sentences_in_order(monkeypatch):
    assert (
        extract("textrank", TEXT, 2).summary
        == "Mr. Lee owns the old red mill. The red mill is old."
    )
    assert extract("textrank", " ", 2).summary == ""
    monkeypatch.setattr(baselines, "MAX_RANKED_SENTENCES", 2)
    cut = extract("textrank", TEXT, 1)
    assert cut.truncated and np.all([word.source[1] <= cut.read for word in cut.words])


@pytest.mark.parametrize("baseline", baselines.BASELINES)
def test_a_repeated_sentence_is_chosen_once(baseline):
    text = "The red mill is old. The red mill is old.\n\n“The red mill is old.” Lee owns the mill."
    assert extract(baseline, text, 2).summary == "The red mill is old. Lee owns the mill."

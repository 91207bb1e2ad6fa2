import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from pointer_generator_src.corpora.aligning import choose_labels
from pointer_generator_src.text import units
from pointer_generator_src.text.sentences import different_sentences, split_sentences
from pointer_generator_src.text.tokenizers import PieceTokenizer, Tokenizer, WordTokenizer
from pointer_generator_src.text.words import rouge_1, rouge_l

PARTS = ["Ann", "won", "Mr.", ".", "!", " ", " ", "\n\n", "(", '"', "研究", "。", "😀", "3.5"]
PARTS += ["plan B\xa0. Puis", "\u3000"]
TOKENIZERS = [Tokenizer(), WordTokenizer(), PieceTokenizer.train(["Anna wins 35"], 20)]


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=lambda tokenizer: tokenizer.kind)
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join), st.integers(1, 9))
def test_sentences_hold_the_whole_text_and_fit_the_limit(tokenizer, text, limit):
    found = list(split_sentences(text, tokenizer, limit))
    parts = "".join(text[slice(*span)] for span, _ in found)
    whole = "".join(text[slice(*span)] for span in different_sentences(text))
    assert "".join(parts.split()) == "".join(whole.split())
    every = "".join(text[slice(*span)] for span in units.sentence_spans(text))
    assert "".join(every.split()) == "".join(text.split())
    assert all(0 < len(tokens) <= limit for _, tokens in found)


def test_text_without_full_stops_is_cut_evenly_between_words():
    text = "one, two " * 7
    parts = [text[slice(*span)] for span, _ in split_sentences(text, WordTokenizer(), 10)]
    assert parts == ["one, two one, two", "one, two one, two one,", "two one, two one, two"]


def test_windows_change_nothing(monkeypatch):
    text = (
        'Mr. Li left. "Why? Why now?" she said. 研究。再见！ ' * 30 + "on and " * 200 + "on. End."
    )
    whole = units.sentence_spans(text)
    monkeypatch.setattr(units, "_WINDOW", 300)
    assert units.sentence_spans(text) == whole


@given(*[st.lists(st.sampled_from("abcde"), max_size=80)] * 2)
def test_overlaps_are_those_of_rouge_score(first, second):
    scores = RougeScorer(["rouge1", "rougeL"]).score(" ".join(first), " ".join(second))
    assert rouge_1(first, second) == pytest.approx(scores["rouge1"].fmeasure)
    assert rouge_l(first, second) == pytest.approx(scores["rougeL"].fmeasure)


def test_labels_follow_recall_and_use_no_sentence_twice():
    document = ["Ann won.", "It was said that Ann, of all people, won the cup.", "Rain fell."]
    assert choose_labels(document, ["ANN WON THE CUP"] * 4) == [1, 0, 2]

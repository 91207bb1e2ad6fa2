"""Summaries made of the document's own sentences: Lead-N and TextRank."""

import re
from collections.abc import Iterable

import numpy as np

from ..options import BaselineOptions, Options
from ..text.endings import Budget, end_within, word_ends
from ..text.sentences import different_sentences
from ..text.summary import Passage, Summary, in_sequence, join_sentences, quoted_words
from ..text.tokenizers import Span
from ..text.words import plain_words
from .base import Pipeline, Traits, Watcher

USUAL_SENTENCES = 3
MAX_RANKED_SENTENCES = 3000  # the graph has an edge for each pair
_DAMPING = 0.85
_FEWEST_WORDS = 3
_STOP = re.compile("[.!?。！？؟।…]")


def lead(text: str) -> tuple[Iterable[Span], int]:
    """The sentences, best first, and how many characters were considered."""
    return different_sentences(text), len(text)


def opening(text: str) -> list[Span]:
    """Like `lead`, but titles, dates and greetings come last."""

    def is_fragment(span: Span) -> bool:
        sentence = text[slice(*span)]
        return len(word_ends(sentence)) < _FEWEST_WORDS or not _STOP.search(sentence[-4:])

    return sorted(different_sentences(text), key=is_fragment)


def textrank(text: str) -> tuple[list[Span], int]:
    """Like `lead`, with the most central sentences first (Mihalcea and Tarau 2004, section 4)."""
    spans = list(different_sentences(text))
    read = spans[MAX_RANKED_SENTENCES - 1][1] if len(spans) > MAX_RANKED_SENTENCES else len(text)
    spans = spans[:MAX_RANKED_SENTENCES]
    if len(spans) <= 1:
        return spans, read
    sentences = [plain_words(text[start:end]) for start, end in spans]
    holders: dict[str, list[int]] = {}
    for index, words in enumerate(sentences):
        for word in set(words):
            holders.setdefault(word, []).append(index)
    overlap = np.zeros((len(spans), len(spans)))
    for indices in holders.values():
        if len(indices) > 1:
            overlap[np.ix_(indices, indices)] += 1
    np.fill_diagonal(overlap, 0)
    lengths = np.log([max(len(words), 2) for words in sentences])
    weights = overlap / (lengths[:, None] + lengths)
    outgoing = weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)
    # PageRank's fixed point, solved directly.
    ranks = np.linalg.solve(
        np.eye(len(spans)) - _DAMPING * outgoing.T, np.full(len(spans), 1 - _DAMPING)
    )
    best = np.argsort(-ranks.round(9), kind="stable")
    return [spans[index] for index in best], read


BASELINES = {"lead": lead, "textrank": textrank}


class Baseline(Pipeline):
    def __init__(self, name: str) -> None:
        self.options, self.traits, self.identity = BaselineOptions(), Traits(name), name
        self._choose = BASELINES[name]

    def summarize(self, texts: list[str], options: Options, watcher: Watcher) -> list[Summary]:
        summaries = []
        for text in texts:
            ranked, read = self._choose(text)
            spans, parts = quote_within(text, ranked, usual_budget(options))
            summaries.append(join_sentences(spans, parts, read, read < len(text)))
        return summaries

    def load_of(self, text: str) -> float:
        return 1  # nothing is gained by waiting for more


def usual_budget(options: Options) -> Budget:
    return Budget.of(options.sentences or (0 if options.words else USUAL_SENTENCES), options.words)


def quote_within(
    document: str, ranked: Iterable[Span], budget: Budget
) -> tuple[list[Span], list[Passage]]:
    """The first of `ranked` that fit the budget, in the document's order, and a quote of each."""
    spans: list[Span] = []
    for span in ranked:
        sentence = document[slice(*span)]
        left = budget.after(sentence, 1)
        if left.most_words < 0 and not spans:
            end = end_within(
                sentence, word_ends(sentence)[max(0, int(budget.most_words) - 1)]
            ).offset
            return [(span[0], span[0] + end)], [quoted_words(sentence[:end]).with_cut()]
        if budget.is_spent or left.most_words < 0:
            break
        spans.append(span)
        budget = left
    spans.sort()
    return spans, in_sequence([quoted_words(document[start:end]) for start, end in spans])

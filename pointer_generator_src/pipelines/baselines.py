"""Summaries made of the document's own sentences: Lead-N and TextRank."""

import numpy as np

from ..options import BaselineOptions
from ..text.endings import end_within
from ..text.sentences import different_sentences
from ..text.summary import Summary, join_sentences, quoted_words
from ..text.tokenizers import Span, WordTokenizer
from ..text.words import plain_words
from .base import Pipeline, ShouldStop, Traits

USUAL_SENTENCES = 3
MAX_RANKED_SENTENCES = 3000  # the graph has an edge for each pair
_DAMPING = 0.85


def lead(text: str, count: int) -> tuple[list[Span], int]:
    """The first sentences, and how many characters were considered."""
    return different_sentences(text)[:count], len(text)


def textrank(text: str, count: int) -> tuple[list[Span], int]:
    """Like `lead`, for the most central sentences (Mihalcea and Tarau 2004, section 4)."""
    spans = different_sentences(text)
    read = spans[MAX_RANKED_SENTENCES - 1][1] if len(spans) > MAX_RANKED_SENTENCES else len(text)
    spans = spans[:MAX_RANKED_SENTENCES]
    if len(spans) <= count:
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
    best = np.argsort(-ranks.round(9), kind="stable")[:count]
    return [spans[index] for index in sorted(best)], read


BASELINES = {"lead": lead, "textrank": textrank}


class Baseline(Pipeline):
    def __init__(self, name: str) -> None:
        self.options, self.traits, self.identity = BaselineOptions(), Traits(name), name
        self._choose = BASELINES[name]

    def summarize(self, texts: list[str], options: BaselineOptions, _: ShouldStop) -> list[Summary]:
        chosen = (self._choose(text, options.sentences or USUAL_SENTENCES) for text in texts)
        return [quote(text, *choice) for text, choice in zip(texts, chosen, strict=True)]

    def load_of(self, text: str) -> float:
        return 1  # nothing is gained by waiting for more


def quote(document: str, spans: list[Span], read: int) -> Summary:
    parts = [quoted_words(document[start:end]) for start, end in spans]
    return join_sentences(spans, parts, read, read < len(document))


def quote_opening(document: str, count: int, most_words: int | None = None) -> Summary:
    """Lead-N in place of a model's summary, within the model's length limit."""
    spans = lead(document, count)[0]
    opening = document[: spans[-1][1] if spans else 0]
    words = WordTokenizer.words(opening) if most_words is not None else []
    if most_words is not None and len(words) > most_words:
        end, cut = end_within(opening, words[most_words][0])
        if cut:
            part = quoted_words(opening[:end]).with_cut()
            return join_sentences([(0, end)], [part], len(document))
        spans = [span for span in spans if span[1] <= end]
    return quote(document, spans, len(document))

"""Finding the source sentences behind each sentence of a summary, and the place of each word."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .summary import Evidence, SourceSentence, Word
from .support import content_stems, is_supported
from .tokenizers import Span, WordTokenizer
from .units import Fact, Holdings, find_facts, sentence_spans

MAIN_SCORE, _MOST_MAIN = 0.12, 4  # the sources that matter, besides the best
_OVERLAP_WEIGHT = 0.1  # beside attention
_LEAD_BIAS = 0.15  # sentence N's attention is divided by N to this power


@dataclass(frozen=True)
class Gaze:
    """Where a model looked while it wrote T tokens of a summary from S tokens of a document."""

    written: np.ndarray  # [T], where each of those tokens ends in the summary
    read: np.ndarray  # [S], likewise in the document
    for_sentences: np.ndarray  # [T, S], the attention of the heads that find a sentence
    for_words: np.ndarray  # [T, S], that of the head which points at the next word
    start: int = 0  # where the part of the document that it read begins

    def steps(self, span: Span) -> slice:
        """The tokens of this part of the summary."""
        first, last = np.searchsorted(self.written, [span[0], span[1] - 1], "right")
        return slice(first, last + 1)


class SourceText:
    """A document, or as much of it as was read."""

    def __init__(self, text: str, is_ordinary: Callable[[str], bool] = bool) -> None:
        """`is_ordinary` says whether a word that opens a sentence need not be a name."""
        self.text, self.spans, self._is_ordinary = text, sentence_spans(text), is_ordinary
        self._starts = [start for start, _ in self.spans]
        self._sentences = [text[start:end] for start, end in self.spans]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, sentence in enumerate(self._sentences):
            for stem in content_stems(sentence):
                self._holders[stem].append(index)

    def facts(self, sentence: str) -> list[Fact]:
        return find_facts(sentence, self._is_ordinary, is_one_sentence=True)

    def overlap(self, sentence: str) -> np.ndarray:
        """For each source sentence, its share of the words of `sentence`. Rare ones count more."""
        shares, total = np.zeros(len(self.spans)), 1e-9
        for holders in filter(None, map(self._holders.get, sorted(content_stems(sentence)))):
            weight = math.log(1 + len(self.spans) / len(holders))
            shares[holders] += weight
            total += weight
        return shares / total

    def _scores(self, sentence: str, span: Span, gaze: Gaze | None) -> np.ndarray:
        scores = self.overlap(sentence) ** 2
        scores /= scores.sum() + 1e-9
        if gaze is None or not self.spans:
            return scores
        owners = (np.searchsorted(self._starts, gaze.read) - 1).clip(min=0)
        looked = np.bincount(owners, gaze.for_sentences[gaze.steps(span)].sum(0), len(scores))
        looked = looked / np.arange(1, len(looked) + 1) ** _LEAD_BIAS
        return _OVERLAP_WEIGHT * scores + (1 - _OVERLAP_WEIGHT) * looked / (looked.sum() + 1e-9)

    def _supplier(self, fact: Fact, sentence: str, ranked: list[int]) -> int | None:
        """The best sentence that holds a name. For a number, it must also share a word."""
        words = {stem for stem in content_stems(sentence) if not stem.isdigit()}
        for index in ranked:
            source = self._sentences[index]
            if Holdings(source).holds(fact) and (
                fact.kind != "number" or words & content_stems(source)
            ):
                return index
        return None

    def evidence(
        self, summary: str, span: Span, gaze: Gaze | None, lists_all: bool = False
    ) -> Evidence:
        """For the sentence at `span`. Without a `gaze`, shared words alone decide."""
        sentence = summary[slice(*span)]
        scores = self._scores(sentence, span, gaze)
        ranked = [
            index for index in np.argsort(-scores, kind="stable").tolist() if scores[index] > 0
        ]
        main = ranked[:1] + [index for index in ranked[1:_MOST_MAIN] if scores[index] >= MAIN_SCORE]
        texts, facts = [self._sentences[i] for i in main], self.facts(sentence)
        in_main = Holdings(" ".join(texts))
        suppliers = {self._supplier(f, sentence, ranked) for f in facts if not in_main.holds(f)}
        further = [index for index in ranked if index in suppliers]
        texts += (self._sentences[i] for i in further)
        supported = is_supported(sentence, texts, self.facts)
        listed = ranked if lists_all else main + further
        sources = [
            SourceSentence(self.spans[i], float(f"{scores[i]:.3g}"), self._sentences[i])
            for i in listed
        ]
        return Evidence(span, sources, supported)

    @cached_property
    def _places(self) -> dict[str, list[Span]]:
        places = defaultdict(list)
        for start, end in WordTokenizer.words(self.text):
            places[self.text[start:end].lower()].append((start, end))
        return places

    def words(self, summary: str, evidence: Evidence, gaze: Gaze | None) -> list[Word]:
        """The words of one sentence, for a model that has no pointer to say where each is from.

        Of the places that hold a word, those in the evidence come first, and then the one that the
        model looked at most.
        """
        first, last = evidence.span
        scores = {source.span: source.score for source in evidence.sources}
        best = max(scores.values(), default=0)

        def merit(place: Span, step: int) -> tuple[bool, bool, float, float]:
            score = scores.get(self.spans[bisect_right(self._starts, place[0]) - 1], -1)
            looked = 0.0
            if gaze and step < len(gaze.written) and gaze.start <= place[0] < gaze.read[-1]:
                looked = gaze.for_words[step, gaze.read.searchsorted(place[0], "right")]
            return score >= min(best, MAIN_SCORE), score >= 0, looked, score

        words = []
        for start, end in WordTokenizer.words(summary[first:last]):
            span = (first + start, first + end)
            text, step = summary[slice(*span)], gaze.steps(span).start if gaze else 0
            places = self._places.get(text.lower(), [])
            source = max(places, key=lambda place, step=step: merit(place, step), default=None)  # type: ignore[misc]
            words.append(Word(text, span, None, source))
        return words

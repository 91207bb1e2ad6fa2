"""Choosing a rewrite of each sentence, so as to repeat least (Chen and Bansal 2018)."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from ..text.codec import Codec, Source
from ..text.words import ngrams
from .beams import Hypothesis

# There are exponentially many combinations, so only this many go on from each sentence. With five
# candidates a sentence, the result is exact for up to four sentences.
WIDTH = 125


class Candidate(NamedTuple):
    words: Sequence[str]
    score: float


def rerank(sentences: Sequence[Sequence[Candidate]], width: int = WIDTH) -> tuple[int, ...]:
    """An index for each sentence: the fewest repeated bigrams first, then the best mean score."""
    bits: dict[tuple[str, ...], int] = {}  # a set of bigrams is an integer
    partial: list[tuple[int, float, tuple[int, ...], int]] = [(0, 0.0, (), 0)]
    for candidates in sentences:
        extended = []
        for index, (words, score) in enumerate(candidates):
            pairs = ngrams(words, 2)
            own = sum({bits.setdefault(pair, 1 << len(bits)) for pair in pairs})
            extended += [
                (
                    repeats + len(pairs) - (own & ~seen).bit_count(),
                    cost - score,
                    (*path, index),
                    own | seen,
                )
                for repeats, cost, path, seen in partial
            ]
        partial = heapq.nsmallest(width, extended)
    return partial[0][2]


def choose_rewrites(
    sentences: Sequence[tuple[Source, list[Hypothesis]]], codec: Codec
) -> list[Hypothesis]:
    """Tokens are compared, not ids, as each sentence has markers of its own."""

    def candidate(beam: Hypothesis, source: Source) -> Candidate:
        tokens = codec.restore(beam.tokens, source)
        return Candidate([token.lower() for token in tokens if token], beam.score)

    # A rewrite that was cut short repeats less, so it competes only if all were.
    sentences = [(source, [b for b in beams if not b.cut] or beams) for source, beams in sentences]
    candidates = [[candidate(beam, source) for beam in beams] for source, beams in sentences]
    return [beams[index] for (_, beams), index in zip(sentences, rerank(candidates), strict=True)]

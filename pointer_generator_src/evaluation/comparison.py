"""Several systems on one set of documents, each against the first."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..text.endings import word_ends
from .report import intervals
from .rouge import MAIN_METRICS, rouge

Item = TypeVar("Item")


class Standing(NamedTuple):
    name: str
    words: float  # in its mean summary
    scores: list[float]  # one for each of `MAIN_METRICS`
    differences: list[float]  # the first system's scores less these
    intervals: list[list[float]]  # 95%, of those differences, paired by document


def spread(items: Sequence[Item], count: int) -> Sequence[Item]:
    """At most `count`, from all over."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def mean_words(texts: Sequence[str]) -> float:
    return float(np.mean([len(word_ends(text)) for text in texts]))


def compare(systems: Mapping[str, Sequence[str]], references: Sequence[str]) -> list[Standing]:
    standings, first = [], None
    for name, summaries in systems.items():
        pairs = zip(summaries, references, strict=True)
        scores = np.array([list(rouge(*pair, MAIN_METRICS).values()) for pair in pairs])
        first = scores if first is None else first
        figures = scores.mean(0), (first - scores).mean(0), intervals(first - scores)
        words = round(mean_words(summaries), 1)
        standings.append(Standing(name, words, *(x.round(2).tolist() for x in figures)))
    return standings


def _difference(standing: Standing, metric: int) -> str:
    low, high = standing.intervals[metric]
    return f"{standing.differences[metric]:+.1f} ({low:+.1f} to {high:+.1f})"


def table(standings: list[Standing]) -> str:
    rows = [["", "words", "ROUGE-1", "ROUGE-2", "ROUGE-L", "behind, in ROUGE-1", "in ROUGE-2"]]
    for each in standings:
        gaps = ["", ""] if each is standings[0] else [_difference(each, 0), _difference(each, 1)]
        rows.append([each.name, f"{each.words:.0f}", *(f"{x:.1f}" for x in each.scores), *gaps])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    )
    return "\n".join(lines)


def verdict(standings: list[Standing]) -> str:
    """On the first system and the best of the others, by ROUGE-1."""
    first, *others = standings
    rival = max(others, key=lambda each: each.scores[0])
    gap, (low, high) = rival.differences[0], rival.intervals[0]
    outcome = "beats" if gap > 0 else "loses to" if gap < 0 else "ties with"
    doubt = ", which could be chance" if gap and low <= 0 <= high else ""
    return f"{first.name} {outcome} its best rival, {rival.name}, by {abs(gap):.1f} ROUGE-1{doubt}."

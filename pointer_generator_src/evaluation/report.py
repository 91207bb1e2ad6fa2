"""All scores for a set of summaries."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .bleu import bleu_for
from .rouge import METRICS, rouge
from .support import support_counts

_RESAMPLES = 1000


def intervals(scores: np.ndarray) -> np.ndarray:
    """95% bootstrap intervals [metrics, 2] for the means of `scores` [summaries, metrics]."""
    generator, count = np.random.default_rng(0), len(scores)
    means = [scores[generator.integers(count, size=count)].mean(0) for _ in range(_RESAMPLES)]
    return np.percentile(means, [2.5, 97.5], axis=0).T


def score_summaries(hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    """ROUGE and BLEU, from 0 to 100."""
    pairs = zip(hypotheses, references, strict=True)
    scores = np.array([list(rouge(*pair).values()) for pair in pairs])
    return {
        "count": len(scores),
        **dict(zip(METRICS, scores.mean(0).round(2).tolist(), strict=True)),
        "bleu": round(bleu_for(references).corpus_score(hypotheses, [references]).score, 2),
        "intervals": dict(zip(METRICS, intervals(scores).round(2).tolist(), strict=True)),
    }


def score_support(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Percentages over all (summary, document) pairs; None where there was nothing to count."""
    totals: dict[str, np.ndarray] = {}
    for pair in pairs:
        for name, counts in support_counts(*pair).items():
            totals[name] = totals.get(name, 0) + np.array(counts)
    return {
        **{
            name: round(float(100 * part / whole), 2) if whole else None
            for name, (part, whole) in totals.items()
        },
        "names": int(totals["supported_names"][1]),
        "numbers": int(totals["supported_numbers"][1]),
    }

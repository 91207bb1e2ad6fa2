"""ROUGE (Lin 2004) as F1, in any script. rouge-score computes what it has; we add W and SU."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import combinations, groupby

import regex
from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer

from ..text.markers import split_words
from ..text.units import sentence_spans
from ..text.words import plain_words

METRICS = ("rouge1", "rouge2", "rougeL", "rougeLsum", "rougeW", "rougeSU4", "rougeSU")
MAIN_METRICS = METRICS[:3]
_WEIGHT = 1.2  # ROUGE-W rewards a run of k matches with k ** 1.2

_ENGLISH = regex.compile("[a-z0-9]{4,}")
_stem = lru_cache(2**17)(PorterStemmer().stem)


class _Tokenizer:
    """On ASCII text this is rouge-score's own stemming tokenizer, which drops all other letters."""

    @staticmethod
    @lru_cache(64)
    def tokenize(text: str) -> list[str]:
        return [_stem(word) if _ENGLISH.fullmatch(word) else word for word in plain_words(text)]


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _shorten(words: Sequence[str], shared: set[str], gap: str) -> list[str]:
    """Neighbouring words that cannot match act as one, and leave the table much smaller."""
    runs = groupby(words, shared.__contains__)
    return [word for can_match, run in runs for word in (run if can_match else [gap])]


def weighted_lcs_f1(hypothesis: Sequence[str], reference: Sequence[str]) -> float:
    """ROUGE-W, by the recurrence in section 4 of the paper."""
    shared = set(hypothesis) & set(reference)
    rows, columns = _shorten(hypothesis, shared, "<"), _shorten(reference, shared, ">")
    above = [(0.0, 0)] * (len(columns) + 1)  # (score, length of the run that ends here)
    for word in rows:
        row = [(0.0, 0)]
        for column, other in enumerate(columns):
            if word == other:
                score, run = above[column]
                row.append((score + (run + 1) ** _WEIGHT - run**_WEIGHT, run + 1))
            else:
                row.append((max(above[column + 1][0], row[column][0]), 0))
        above = row
    matched = above[-1][0] ** (1 / _WEIGHT)
    return _f1(matched / len(hypothesis), matched / len(reference)) if matched else 0.0


def skip_bigram_f1(hypothesis: Sequence[str], reference: Sequence[str], skip: int) -> float:
    """ROUGE-SU: word pairs with at most `skip` words between them, and single words.

    Like the Perl script behind published scores, it leaves out the last single word.
    """

    shared = set(hypothesis) & set(reference)

    def units(words: Sequence[str]) -> tuple[Counter[tuple[str, ...]], int]:
        """Those that the other side could have too, and how many there are in all."""
        singles, places = words[:-1] or words, [p for p in enumerate(words) if p[1] in shared]
        counts: Counter[tuple[str, ...]] = Counter((word,) for word in singles if word in shared)
        counts.update((a, b) for (i, a), (j, b) in combinations(places, 2) if j - i - 1 <= skip)
        return counts, len(singles) + sum(min(skip + 1, after) for after in range(len(words)))

    (ours, written), (theirs, wanted) = units(hypothesis), units(reference)
    matched = (ours & theirs).total()
    return _f1(matched / written, matched / wanted) if matched else 0.0


_OWN: dict[str, Callable[[Sequence[str], Sequence[str]], float]] = {
    "rougeW": weighted_lcs_f1,
    "rougeSU4": partial(skip_bigram_f1, skip=4),
    "rougeSU": partial(skip_bigram_f1, skip=sys.maxsize),
}


def _sentence_lines(text: str) -> str:
    return "\n".join(" ".join(split_words(text[start:end])) for start, end in sentence_spans(text))


def rouge(hypothesis: str, reference: str, metrics: Sequence[str] = METRICS) -> dict[str, float]:
    """One summary's scores, from 0 to 100."""
    if "rougeLsum" in metrics:
        hypothesis, reference = _sentence_lines(hypothesis), _sentence_lines(reference)
    # With one sentence on each side, Lsum is L.
    alias = {} if "\n" in hypothesis + reference else {"rougeLsum": "rougeL"}
    names = {name: alias.get(name, name) for name in metrics if name not in _OWN}
    scorer = RougeScorer(list(set(names.values())), tokenizer=_Tokenizer)
    found = scorer.score(reference, hypothesis)
    scores = {name: found[computed].fmeasure for name, computed in names.items()}
    for name in _OWN.keys() & metrics:
        scores[name] = _OWN[name](_Tokenizer.tokenize(hypothesis), _Tokenizer.tokenize(reference))
    return {name: 100 * scores[name] for name in metrics}

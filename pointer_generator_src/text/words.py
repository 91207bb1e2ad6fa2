"""The units that scores count, and the two measures of overlap that training needs in bulk."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from .tokenizers import UNSPACED

_WORD = regex.compile(
    rf"[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*"
    rf"|[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]*",
    regex.VERSION1,
)


def plain_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits; single characters where a script has no spaces."""
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


def ngrams(words: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(size)), strict=False))


def common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the longest one. A row of the usual table is the bits of one integer."""
    places: dict[str, int] = {}
    for index, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << index
    row = full = (1 << len(first)) - 1
    for matches in filter(None, map(places.get, second)):
        row = (row + (row & matches) | row & ~matches) & full
    return len(first) - row.bit_count()


def rouge_l(first: Sequence[str], second: Sequence[str]) -> float:
    """F1 from 0 to 1, without stemming."""
    return 2 * common_subsequence(first, second) / max(1, len(first) + len(second))


def rouge_1(first: Sequence[str], second: Sequence[str]) -> float:
    """Likewise."""
    return 2 * (Counter(first) & Counter(second)).total() / max(1, len(first) + len(second))

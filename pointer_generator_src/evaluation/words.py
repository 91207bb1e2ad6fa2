"""The units that scores count."""

import unicodedata
from collections.abc import Sequence

import regex

from ..text.tokenizers import UNSPACED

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

"""Where a summary ends when a length limit stops it."""

from typing import NamedTuple

import regex

from .tokenizers import UNSPACED
from .units import sentence_spans

CUT_MARK = "…"
_WORD = regex.compile(rf"[^\s{UNSPACED}]+|\S\p{{M}}*")  # with the punctuation that touches it


class Ending(NamedTuple):
    offset: int
    cut: bool  # it is inside a sentence


def end_within(text: str, limit: int) -> Ending:
    """The end of the last whole sentence in the first `limit` characters, or else of a word.

    What follows the limit in `text` shows whether the last sentence or word before it is whole.
    A cut never follows a number, as that could part £2.4 from its "million".
    """
    sentence_ends = [end for _, end in sentence_spans(text) if end <= limit]
    if sentence_ends:
        return Ending(sentence_ends[-1], cut=False)
    word_ends = [
        word.end()
        for word in _WORD.finditer(text, 0, limit + 1)
        if word.end() <= limit and not _is_number(word[0])
    ]
    return Ending(word_ends[-1] if word_ends else 0, cut=True)


def _is_number(word: str) -> bool:
    """Unlike a word that only holds a digit, such as "A380" or "3rd"."""
    return any(map(str.isnumeric, word)) and not regex.search(r"[\p{Lu}\p{Ll}]", word)

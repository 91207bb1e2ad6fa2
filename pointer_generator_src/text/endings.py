"""How long a summary may be, and where it ends when a limit stops it."""

import math
from itertools import islice
from typing import NamedTuple

import regex

from .tokenizers import UNSPACED
from .units import sentence_spans

CUT_MARK = "…"
_WORD = regex.compile(rf"[^\s{UNSPACED}]+|\S\p{{M}}*")  # with the punctuation that touches it


_WORD_MARGIN = 0.1  # "about N words" is within this share of N


def word_ends(text: str) -> list[int]:
    """Words as a length counts them. In a script without spaces, each character is one."""
    return [word.end() for word in _WORD.finditer(text)]


def first_words(text: str, count: int) -> str:
    ends = [word.end() for word in islice(_WORD.finditer(text), count)]
    return text[: ends[-1]] if ends else ""


class Budget(NamedTuple):
    """What is left of the length that a user asked for."""

    sentences: float = math.inf
    enough_words: float = math.inf  # no sentence starts after so many
    most_words: float = math.inf

    @classmethod
    def of(cls, sentences: int, words: int) -> "Budget":
        """A zero sets no limit."""
        words_wanted = words or math.inf
        enough, most = words_wanted * (1 - _WORD_MARGIN), words_wanted * (1 + _WORD_MARGIN)
        return cls(sentences or math.inf, enough, most)

    def after(self, text: str, sentences: int) -> "Budget":
        words = len(word_ends(text)) if self.most_words < math.inf else 0
        return Budget(
            self.sentences - sentences, self.enough_words - words, self.most_words - words
        )

    @property
    def is_spent(self) -> bool:
        return self.sentences <= 0 or self.enough_words <= 0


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
    cuts = [
        word.end()
        for word in _WORD.finditer(text, 0, limit + 1)
        if word.end() <= limit and not _is_number(word[0])
    ]
    return Ending(cuts[-1] if cuts else 0, cut=True)


def _is_number(word: str) -> bool:
    """Unlike a word that only holds a digit, such as "A380" or "3rd"."""
    return any(map(str.isnumeric, word)) and not regex.search(r"[\p{Lu}\p{Ll}]", word)

"""Faithful mode: which tokens may follow, if every number and name must come from the document.

The rule is about text, not tokens, so it holds for words, pieces and bytes alike. A summary is
checked one chunk at a time, a chunk being the tokens between two spaces. While a chunk can still
grow, the number or name at its end need only be the start of one that the document holds.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from .codec import EOS, UNK, Codec, Source
from .tokenizers import UNSPACED

NUMBER = regex.compile(r"\d+(?:[.,:/]\d+)*")
_LETTERS = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.VERSION1)
_SENTENCE_END = regex.compile(r"[.!?:]\W*$")
_LAST_WORD = regex.compile(rf"(?r)[^\s{UNSPACED}]+$")
_NOT_NAMES = ("I", "A")


class _Needs(NamedTuple):
    """One number or name of a chunk, as text to find in a list of units between spaces."""

    so_far: str  # while the chunk may grow
    in_full: str
    is_name: bool
    leads: bool  # it is the chunk's first word


class _Chunk(NamedTuple):
    needs: tuple[_Needs, ...]
    ends_sentence: bool


class Place(NamedTuple):
    """Where a summary has got to."""

    chunk: tuple[str, ...] = ()
    opens: bool = True  # the chunk starts a sentence
    whole: bool = True  # the summary is faithful if it ends here
    ends_sentence: bool = True
    unsure: int = 0  # tokens since it last was


def _listed(units: Sequence[str] | set[str]) -> str:
    return f" {' '.join(units)} "


class Rules:
    """What all documents share, for one model."""

    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self.read = lru_cache(2**16)(self._read)
        self.is_ordinary = lru_cache(2**14)(lambda name: name in self._ordinary)
        # Dictionaries are in order of frequency, so the first form of a word is its usual one.
        tokenizer = codec.tokenizer
        usual: dict[str, str] = {}
        for token in codec.word_ids:
            if tokenizer.spaced("a", token):
                word = tokenizer.join([token])
                usual.setdefault(word.lower(), word)
        self._ordinary = _listed([word for word in usual.values() if word.islower()])

    def _read(self, tokens: tuple[str, ...]) -> _Chunk:
        text = self.codec.tokenizer.join(tokens)
        needs = []
        for match in NUMBER.finditer(text):
            number, rest = match[0], text[match.end() :]
            # "12." is either a whole 12 or the start of 12.5, which `Guard` tells by trying both.
            so_far = f" {number}{rest}" if rest in ("", ".", ",", ":", "/") else f" {number} "
            needs.append(_Needs(so_far, f" {number} ", False, False))
        for index, match in enumerate(_LETTERS.finditer(text)):
            word = match[0].lower()
            if word != match[0] and match[0] not in _NOT_NAMES:
                so_far = f" {word}" if match.end() == len(text) else f" {word} "
                needs.append(_Needs(so_far, f" {word} ", True, index == 0))
        return _Chunk(tuple(needs), _SENTENCE_END.search(text) is not None)


class Guard:
    """The rule for one document."""

    def __init__(self, rules: Rules, document: str, source: Source) -> None:
        self.rules, self.document = rules, document
        self._spaced, self._symbols = rules.codec.tokenizer.spaced, rules.codec.symbols
        self._may_grow = rules.codec.tokenizer.cuts_words
        self._copies = source.copies()
        self._held: dict[bool, str] = {}
        self._has_case = not document.isupper()

    @classmethod
    def from_tokens(cls, rules: Rules, source: Source) -> "Guard":
        """Without the text. A full source may end in part of a word, which is left out."""
        text = rules.codec.tokenizer.join(source.tokens)
        if len(source.tokens) == rules.codec.max_tokens:
            text = _LAST_WORD.sub("", text)
        return cls(rules, text, source)

    def advance(self, place: Place, index: int) -> Place | None:
        """The place after the token with id `index`, or None if that token is not allowed."""
        if index < UNK:
            if index == EOS:
                return place if place.whole else None
            return place._replace(unsure=place.unsure + (not place.whole))
        token = self._copies.get(index) or self._symbols[index]
        if place.chunk and not self._spaced(place.chunk[-1], token):
            tokens, opens = (*place.chunk, token), place.opens
        elif place.whole:
            tokens, opens = (token,), place.ends_sentence
        else:
            return None
        needs, ends_sentence = self.rules.read(tokens)
        whole = True
        for need in needs:
            if not self._meets(need, need.in_full, opens):
                if not (self._may_grow and self._meets(need, need.so_far, opens)):
                    return None
                whole = False
        return Place(tokens, opens, whole, ends_sentence, 0 if whole else place.unsure + 1)

    def _meets(self, need: _Needs, text: str, opens: bool) -> bool:
        if need.is_name not in self._held:
            pattern = _LETTERS if need.is_name else NUMBER
            self._held[need.is_name] = _listed(set(pattern.findall(self.document))).lower()
        if text in self._held[need.is_name]:
            return True
        return need.is_name and (
            not self._has_case or (opens and need.leads and self.rules.is_ordinary(text))
        )

"""Faithful mode: which tokens may follow, if every number and name must come from the document.

The rule is about text, not tokens, so it holds for words, pieces and bytes alike. A summary is
checked one chunk at a time. A chunk is the tokens between two spaces, except that it goes on over
a space between digits, as in a phone number. While a chunk can still grow, the number or name at
its end need only be the start of one that the document holds.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from .codec import UNK, Codec, Source
from .tokenizers import UNSPACED, Tokenizer
from .units import WORD, Fact, Holdings, listed, possible_facts

# A search cannot see what follows, so any of these may have ended a sentence.
_SENTENCE_END = regex.compile(r"[.!?:]\W*$")
_LAST_WORD = regex.compile(rf"(?r)[^\s{UNSPACED}]+$")
_INNER_PUNCTUATION = {"name": "", "phone": "", "number": ".,:/", "address": ".,:/?"}
_CHARACTER_TOKENS = 4  # the most that one character takes, as bytes


class _Need(NamedTuple):
    fact: Fact
    start: str | None  # if later tokens may add to the fact, what it starts with
    leads: bool  # it is the chunk's first word


class _Chunk(NamedTuple):
    needs: tuple[_Need, ...]
    ends_sentence: bool


class Place(NamedTuple):
    """Where a summary has got to."""

    chunk: tuple[str, ...] = ()
    opens: bool = True  # the chunk starts a sentence
    whole: bool = True  # the summary is faithful if it ends here
    ends_sentence: bool = True
    unsure: int = 0  # tokens since it last was


class Rules:
    """What all documents share, for one model."""

    def __init__(self, codec: Codec, openers: Iterable[str] = ()) -> None:
        """`openers` are ordinary words that the vocabulary may have only with a capital."""
        self.codec = codec
        self.read = lru_cache(2**16)(self._read)
        self.continues = lru_cache(2**16)(self._continues)
        self.is_ordinary = lru_cache(2**14)(self._is_ordinary)
        # Dictionaries are in order of frequency, so the first form of a word is its usual one.
        usual: dict[str, str] = {}
        for word in codec.whole_words:
            usual.setdefault(word.lower(), word)
        self._ordinary = listed({word for word in usual.values() if word.islower()}.union(openers))

    def _is_ordinary(self, text: str, in_full: bool) -> bool:
        return (f" {text} " if in_full else f" {text}") in self._ordinary

    def is_stalling(self, chunk: tuple[str, ...]) -> bool:
        """A model that may not end its word can write odd spaces and stray bytes for ever."""
        join, before = self.codec.tokenizer.join, chunk[:-_CHARACTER_TOKENS]
        return bool(before) and join(chunk) == join(before)

    def _continues(self, last: str, token: str) -> bool:
        """Whether `token` belongs to the chunk that ends with `last`."""
        tokenizer = self.codec.tokenizer
        if not tokenizer.spaced(last, token):
            return True
        before, after = tokenizer.join([last])[-1:], tokenizer.join([token])[:1]
        return (before.isdigit() or before == ")") and after.isdigit()

    def _read(self, tokens: tuple[str, ...]) -> _Chunk:
        tokenizer = self.codec.tokenizer
        text = tokenizer.join(tokens)
        first_word = WORD.search(text)
        needs = []
        for fact in possible_facts(text):
            # "12." is either a whole 12 or the start of 12.5, which `Guard` tells by trying both.
            rest = text[fact.span[1] :]
            at_end = not rest.strip(_INNER_PUNCTUATION[fact.kind])
            in_parts = tokenizer.cuts_words or (
                fact.kind == "address" and tokenizer.kind != Tokenizer.kind
            )
            leads = fact.kind == "name" and fact.span == first_word.span()
            needs.append(_Need(fact, fact.key + rest if at_end and in_parts else None, leads))
        return _Chunk(tuple(needs), _SENTENCE_END.search(text) is not None)


class Guard:
    """The rule for one document."""

    def __init__(self, rules: Rules, document: str, source: Source) -> None:
        self.rules, self._holdings = rules, Holdings(document)
        self._symbols, self._copies = rules.codec.symbols, source.copies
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
            return place if place.whole else None
        token = self._copies.get(index) or self._symbols[index]
        if place.chunk and self.rules.continues(place.chunk[-1], token):
            tokens, opens = (*place.chunk, token), place.opens
        elif place.whole:
            tokens, opens = (token,), place.ends_sentence
        else:
            return None
        needs, ends_sentence = self.rules.read(tokens)
        whole = True
        for need in needs:
            if not self._is_met(need, opens):
                if not self._can_be_met(need, opens):
                    return None
                whole = False
        if not whole and self.rules.is_stalling(tokens):
            return None
        return Place(tokens, opens, whole, ends_sentence, 0 if whole else place.unsure + 1)

    def _is_met(self, need: _Need, opens: bool) -> bool:
        return (
            self._holdings.holds(need.fact)
            or (need.fact.kind == "name" and not self._has_case)
            or (opens and need.leads and self.rules.is_ordinary(need.fact.key, True))
        )

    def _can_be_met(self, need: _Need, opens: bool) -> bool:
        return need.start is not None and (
            self._holdings.holds_start(need.fact.kind, need.start)
            or (opens and need.leads and self.rules.is_ordinary(need.start, False))
        )

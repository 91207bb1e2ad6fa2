"""Sentence boundaries, with character offsets."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import sentencex

from .tokenizers import Span, Tokenizer

_WINDOW = 16_000  # characters; on some texts, the library's time grows with their square
_ODD_SPACE = re.compile(r"[^\S \n\r]")  # it can crash on one, such as a no-break space


class Sentence(NamedTuple):
    span: Span
    tokens: list[str]


def _starts(text: str) -> Iterator[int]:
    """Where each sentence but the first starts. English rules serve for every script."""
    offset = 0
    while True:
        window = _ODD_SPACE.sub(" ", text[offset : offset + _WINDOW])
        found = sentencex.get_sentence_boundaries("en", window)
        starts = [offset + sentence["start_index"] for sentence in found[1:]]
        if offset + _WINDOW >= len(text):
            yield from starts
            return
        # The window's edge hides what follows, so the next one starts well before it.
        sure = [start for start in starts if offset < start < offset + _WINDOW * 3 // 4]
        yield from sure
        offset = sure[-1] if sure else offset + _WINDOW // 2


def _stripped(text: str, edges: list[int]) -> Iterator[Span]:
    for start, end in pairwise(edges):
        if (part := text[start:end]).strip():
            yield end - len(part.lstrip()), start + len(part.rstrip())


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without the white space around it."""
    return list(_stripped(text, [0, *_starts(text), len(text)]))


def split_sentences(text: str, tokenizer: Tokenizer, limit: int) -> Iterator[Sentence]:
    """A sentence of more than `limit` tokens comes in parts, cut between words where it can be."""
    for start, end in sentence_spans(text):
        tokens = tokenizer.split(text[start:end])
        if len(tokens) <= limit:
            yield Sentence((start, end), tokens)
            continue
        spans, first, edges = tokenizer.locate(text[start:end], tokens), 0, [start]
        while (left := len(tokens) - first) > limit:
            size = -(-left // -(-left // limit))  # equal parts leave no scrap at the end
            near = range(first + size, first + size // 2, -1)
            first = next((i for i in near if tokenizer.spaced(*tokens[i - 1 : i + 1])), near[0])
            edges.append(start + spans[first][0])
        for span in _stripped(text, [*edges, end]):
            yield Sentence(span, tokenizer.split(text[slice(*span)], limit))

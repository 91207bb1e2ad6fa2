"""A document's sentences as the models and baselines that extract them see them."""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from typing import NamedTuple

from .tokenizers import Span, Tokenizer
from .units import each_sentence, trimmed


class Sentence(NamedTuple):
    span: Span
    tokens: list[str]


def different_sentences(text: str) -> Iterator[Span]:
    """Without those that repeat an earlier one, as a caption or a pull quote does."""
    seen = set()
    for start, end in each_sentence(text):
        wording = " ".join(text[start:end].casefold().split()).strip("\"'“”‘’.!")
        if wording not in seen:
            seen.add(wording)
            yield start, end


def first_sentences(text: str, count: int) -> str:
    return " ".join(text[start:end] for start, end in islice(different_sentences(text), count))


def split_sentences(
    text: str, tokenizer: Tokenizer, limit: int, repeats: bool = False
) -> Iterator[Sentence]:
    """A sentence of more than `limit` tokens comes in parts, cut between words where it can be."""
    for start, end in each_sentence(text) if repeats else different_sentences(text):
        tokens = tokenizer.split(text[start:end])
        if len(tokens) <= limit:
            yield Sentence((start, end), tokens)
            continue
        spans, first, edges = tokenizer.locate(text[start:end], tokens), 0, [start]
        while (left := len(tokens) - first) > limit:
            parts = ceil(left / limit)
            size = ceil(left / parts)  # equal parts leave no scrap at the end
            near = range(first + size, first + size // 2, -1)
            first = next((i for i in near if tokenizer.spaced(*tokens[i - 1 : i + 1])), near[0])
            edges.append(start + spans[first][0])
        for span in trimmed(text, [*edges, end]):
            yield Sentence(span, tokenizer.split(text[slice(*span)], limit))

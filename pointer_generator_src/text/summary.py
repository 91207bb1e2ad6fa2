"""A finished summary, and where each of its words came from."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .endings import CUT_MARK
from .tokenizers import Span, Tokenizer, WordTokenizer, joins_unmarked


@dataclass(frozen=True)
class Word:
    text: str
    span: Span  # character offsets in the summary
    copied: float | None  # the share of its probability that came from copying; None if no pointer
    source: Span | None  # offsets in the document of the place it was most likely copied from


@dataclass(frozen=True)
class Summary:
    summary: str
    truncated: bool  # whether the document went on past what was read
    read: int  # how many of the document's characters were read
    words: list[Word] = field(repr=False)
    sentences: list[Span] = field(default_factory=list, repr=False)  # those extracted, if any
    cut: bool = field(default=False, repr=False)  # a length limit ended it inside a sentence
    warnings: list[str] = field(default_factory=list, repr=False)

    def __str__(self) -> str:
        return self.summary


def as_json(results: object) -> str:
    """A summary, or lists that hold some, on one line."""
    return json.dumps(results, default=vars, ensure_ascii=False)


class Passage(NamedTuple):
    """What was written from one source: a whole summary, or one sentence of it."""

    text: str
    words: list[Word]
    cut: bool = False

    def with_cut(self) -> "Passage":
        """With the mark that shows a reader that it stops short."""
        span = (len(self.text), len(self.text) + len(CUT_MARK))
        is_traced = all(word.copied is not None for word in self.words)
        mark = Word(CUT_MARK, span, 0.0 if is_traced and self.words else None, None)
        return Passage(self.text + CUT_MARK, [*self.words, mark], cut=True)

    def respelt(self, text: str) -> "Passage":
        """`text` differs from its own only in the case of letters."""
        if text == self.text:
            return self
        words = [replace(word, text=text[slice(*word.span)]) for word in self.words]
        return Passage(text, words, self.cut)


class TracedToken(NamedTuple):
    token: str
    copied: float
    source: Span


def trace_words(tokenizer: Tokenizer, document: str, traced: Sequence[TracedToken]) -> Passage:
    """Join tokens into text, and pool the provenance of the tokens that make up each word."""
    tokens = [entry.token for entry in traced]
    text = tokenizer.join(tokens)
    spans = tokenizer.locate(text, tokens)
    ends = [end for _, end in spans]
    words = []
    for start, end in tokenizer.words(text):
        parts = range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
        overlaps = [min(end, spans[i][1]) - max(start, spans[i][0]) for i in parts]
        shares = [traced[i].copied * size for i, size in zip(parts, overlaps, strict=True)]
        copied = round(min(1.0, sum(shares) / (end - start)), 3)
        # If the document has the whole word around its most copied token, that is its source.
        anchor = parts[shares.index(max(shares))]
        origin = traced[anchor].source[0] + start - spans[anchor][0]
        whole = origin >= 0 and document.startswith(text[start:end], origin)
        source = (origin, origin + end - start) if whole else traced[anchor].source
        words.append(Word(text[start:end], (start, end), copied, source if copied else None))
    return Passage(text, words)


def untraced_words(tokenizer: Tokenizer, tokens: Sequence[str]) -> Passage:
    """Like `trace_words`, for a model that has no pointer."""
    text = tokenizer.join(tokens)
    words = [Word(text[slice(*span)], span, None, None) for span in tokenizer.words(text)]
    return Passage(text, words)


def quoted_words(sentence: str) -> Passage:
    """Like `trace_words`, for text that is copied as it stands."""
    text, words, previous = "", [], 0
    for start, end in WordTokenizer.words(sentence):
        text += " " if text and start > previous else ""
        word, previous = sentence[start:end], end
        words.append(Word(word, (len(text), len(text) + len(word)), 1.0, (start, end)))
        text += word
    return Passage(text, words)


def join_sentences(
    spans: list[Span], parts: Sequence[Passage], read: int, truncated: bool = False
) -> Summary:
    """Each of `parts` was written from the sentence at its span, and traced to that sentence."""
    text, words = "", []
    for (offset, _), (part, own, _) in zip(spans, parts, strict=True):
        text += " " if text and part and not joins_unmarked(text, part) else ""
        for word in own:
            span = (len(text) + word.span[0], len(text) + word.span[1])
            source = word.source and (offset + word.source[0], offset + word.source[1])
            words.append(Word(word.text, span, word.copied, source))
        text += part
    return Summary(text, truncated, read, words, spans, cut=any(part.cut for part in parts))

"""A finished summary, and where each of its words came from."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .endings import CUT_MARK
from .prose import lacks_stop
from .tokenizers import Span, Tokenizer, WordTokenizer, joins_unmarked


@dataclass(frozen=True)
class Word:
    text: str
    span: Span  # character offsets in the summary
    copied: float | None  # the share of its probability that came from copying; None if no pointer
    source: Span | None  # offsets in the document of the place that it came from


@dataclass(frozen=True)
class SourceSentence:
    span: Span  # in the document
    score: float  # from 0 to 1
    text: str
    page: int | None = None  # where it starts in a PDF, counting from 1

    def quoted(self) -> str:
        """On one line, with its page."""
        return " ".join(self.text.split()) + (f" (page {self.page})" if self.page else "")


@dataclass(frozen=True)
class Evidence:
    span: Span  # of one sentence of the summary
    sources: list[SourceSentence]  # best first
    supported: bool  # whether they hold its names, its numbers and most of its other words


@dataclass(frozen=True)
class Summary:
    """`id`, `file`, `error` and `document` tell of its input, and are None for a plain string."""

    id: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    file: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    summary: str
    truncated: bool  # whether the document went on past what was read
    read: int  # how many of the document's characters were read
    words: list[Word] = field(repr=False)
    sentences: list[Span] = field(default_factory=list, repr=False)  # those extracted, if any
    cut: bool = field(default=False, repr=False)  # a length limit ended it inside a sentence
    warnings: list[str] = field(default_factory=list, repr=False)
    evidence: list[Evidence] = field(default_factory=list, repr=False)  # for each sentence
    error: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    document: str | None = field(default=None, kw_only=True, repr=False, compare=False)

    def __str__(self) -> str:
        return self.summary

    def as_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return json.loads(as_json(self))

    @property
    def unsupported(self) -> list[str]:
        return [self.summary[slice(*each.span)] for each in self.evidence if not each.supported]


@dataclass(frozen=True)
class Trace(Summary):
    """The sources of a summary that anyone wrote."""

    missing: list[str] = field(default_factory=list)  # names and numbers that the document lacks


def as_json(results: object) -> str:
    """A summary, or lists that hold some, on one line."""
    return json.dumps(results, default=vars, ensure_ascii=False)


class Passage(NamedTuple):
    """What was written from one source: a whole summary, or one sentence of it."""

    text: str
    words: list[Word]
    evidence: Sequence[Evidence] = ()
    cut: bool = False

    def ending_with(self, mark: str) -> "Passage":
        """With a punctuation mark added to its last sentence."""
        span = (len(self.text), len(self.text) + len(mark))
        is_traced = all(word.copied is not None for word in self.words)
        word = Word(mark, span, 0.0 if is_traced and self.words else None, None)
        last = [replace(each, span=(each.span[0], span[1])) for each in self.evidence[-1:]]
        return Passage(
            self.text + mark, [*self.words, word], [*self.evidence[:-1], *last], self.cut
        )

    def with_cut(self) -> "Passage":
        """With the mark that shows a reader that it stops short."""
        return self.ending_with(CUT_MARK)._replace(cut=True)

    def moved(self, offset: int, within_summary: int = 0) -> "Passage":
        """With its sources further on in the document, and its own spans in the summary."""
        if not offset and not within_summary:
            return self
        words = [
            Word(
                x.text,
                _moved(x.span, within_summary),
                x.copied,
                x.source and _moved(x.source, offset),
            )
            for x in self.words
        ]
        evidence = [
            Evidence(
                _moved(each.span, within_summary),
                [SourceSentence(_moved(x.span, offset), x.score, x.text) for x in each.sources],
                each.supported,
            )
            for each in self.evidence
        ]
        return self._replace(words=words, evidence=evidence)

    def sentences(self) -> Iterator["Passage"]:
        """Each by itself. Its sources stay where they are."""
        for each in self.evidence:
            start, end = each.span
            words = [
                replace(word, span=_moved(word.span, -start))
                for word in self.words
                if start <= word.span[0] < end
            ]
            evidence = [replace(each, span=(0, end - start))]
            yield Passage(self.text[start:end], words, evidence, self.cut and end == len(self.text))

    def followed(self) -> "Passage":
        """With a full stop, if a next sentence would otherwise run on, as after a headline."""
        is_unspaced = joins_unmarked(self.text, "")  # its script has other marks, or none
        runs_on = lacks_stop(self.text.rstrip("\"'”’)]")) and not is_unspaced
        return self.ending_with(".") if runs_on else self

    def respelt(self, text: str) -> "Passage":
        """`text` differs from its own only in the case of letters."""
        if text == self.text:
            return self
        words = [replace(word, text=text[slice(*word.span)]) for word in self.words]
        return self._replace(text=text, words=words)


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


def quoted_words(sentence: str) -> Passage:
    """Like `trace_words`, for text that is copied as it stands."""
    text, words, previous = "", [], 0
    for start, end in WordTokenizer.words(sentence):
        text += " " if text and start > previous else ""
        word, previous = sentence[start:end], end
        words.append(Word(word, (len(text), len(text) + len(word)), 1.0, (start, end)))
        text += word
    source = SourceSentence((0, len(sentence)), 1.0, sentence)
    return Passage(text, words, [Evidence((0, len(text)), [source], True)] if text else [])


def _moved(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by


def in_sequence(parts: Sequence[Passage]) -> list[Passage]:
    return [*(part.followed() for part in parts[:-1]), *parts[-1:]]


def join_passages(
    parts: Sequence[Passage], offsets: Sequence[int], read: int, truncated: bool
) -> Summary:
    """Each of `parts` is traced to a text that starts at its offset in the document."""
    text = ""
    words: list[Word] = []
    evidence: list[Evidence] = []
    for offset, part in zip(offsets, parts, strict=True):
        text += " " if text and part.text and not joins_unmarked(text, part.text) else ""
        moved = part.moved(offset, len(text))
        words += moved.words
        evidence += moved.evidence
        text += part.text
    cut = any(part.cut for part in parts)
    return Summary(text, truncated, read, words, cut=cut, evidence=evidence)


def join_sentences(
    spans: list[Span], parts: Sequence[Passage], read: int, truncated: bool = False
) -> Summary:
    """Each of `parts` was written from the sentence at its span."""
    summary = join_passages(parts, [start for start, _ in spans], read, truncated)
    return replace(summary, sentences=spans)

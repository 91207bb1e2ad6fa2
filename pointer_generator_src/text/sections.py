"""Cutting a long document into sections that a model can read, where its subject changes.

A good section repeats its own words more than the document's counts would lead one to expect
(Utiyama and Isahara 2001; Eisenstein and Barzilay 2008).
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from .sentences import split_sentences
from .support import content_stems
from .tokenizers import Span, Tokenizer
from .units import blocks, is_heading

_FULLEST = 0.9  # of what a model reads; a sentence can have more tokens in its place than alone
_SMALLEST = 0.12  # likewise; a model makes little of less

# What a cut costs, in the unit of `_Cohesion`. Where sections are smaller, so are these.
_USUAL_TOKENS = 1000
_BETWEEN_SENTENCES, _BETWEEN_PARAGRAPHS, _BEFORE_A_HEADING = 9.0, 7.0, 1.0
_LAST_RESORT = 100.0  # the cost of a small section, or of parting a heading from its text


class _Cohesion:
    """The log of how much likelier a section's words are, if each makes itself likelier again."""

    def __init__(self, sentences: list[str], prior_words: int) -> None:
        """The document's own counts weigh as much as `prior_words` words of a section."""
        self._stems = [sorted(content_stems(sentence)) for sentence in sentences]
        counts = Counter(stem for own in self._stems for stem in own)
        share = prior_words / max(1, counts.total())
        self._prior = {stem: count * share for stem, count in counts.items()}
        self._prior_words = prior_words

    def of_sections(self, earliest: int, end: int) -> Iterator[tuple[int, float]]:
        """Each start from `end` - 1 back to `earliest`, and the cohesion from there to `end`."""
        seen: dict[str, int] = {}
        words, repetition, prior_words = 0, 0.0, self._prior_words
        for start in range(end - 1, earliest - 1, -1):
            for stem in self._stems[start]:
                count = seen.get(stem, 0)
                seen[stem] = count + 1
                if count:
                    repetition += math.log1p(count / self._prior[stem])
            words += len(self._stems[start])
            # The sum of log(1 + n / prior_words) for each n below `words`.
            dilution = math.lgamma(prior_words + words) - math.lgamma(prior_words)
            yield start, repetition - dilution + words * math.log(prior_words)


def _cut_costs(text: str, spans: list[Span]) -> list[float]:
    """The cost of starting a section at each sentence."""
    headings = {start: is_heading(text[start:end]) for start, end in blocks(text)}
    costs, follows_heading = [], False
    for start, _ in spans:
        if follows_heading:
            costs.append(_LAST_RESORT)
        elif start not in headings:
            costs.append(_BETWEEN_SENTENCES)
        else:
            costs.append(_BEFORE_A_HEADING if headings[start] else _BETWEEN_PARAGRAPHS)
        follows_heading = headings.get(start, False)
    return costs


def cut_sections(text: str, tokenizer: Tokenizer, most_tokens: int) -> list[Span]:
    """Runs of whole sentences that cover the text, with the cheapest cuts between them."""
    limit = max(1, int(_FULLEST * most_tokens))
    spans, tokens_before = [], [0]
    for span, tokens in split_sentences(text, tokenizer, limit, repeats=True):
        spans.append(span)
        tokens_before.append(tokens_before[-1] + len(tokens))
    costs = [cost * min(1, most_tokens / _USUAL_TOKENS) for cost in _cut_costs(text, spans)]
    cohesion = _Cohesion([text[start:end] for start, end in spans], most_tokens)

    # For the first N sentences: the least cost of cutting them, and where the last section starts.
    cheapest, earliest = [(0.0, 0)], 0
    for end in range(1, len(spans) + 1):
        while earliest < end - 1 and tokens_before[end] - tokens_before[earliest] > limit:
            earliest += 1
        small = tokens_before[end] - _SMALLEST * most_tokens  # a later start leaves too little
        cheapest.append(
            min(
                (
                    cheapest[at][0] + costs[at] - gain + _LAST_RESORT * (tokens_before[at] > small),
                    at,
                )
                for at, gain in cohesion.of_sections(earliest, end)
            )
        )
    edges = [len(spans)]
    while edges[-1]:
        edges.append(cheapest[edges[-1]][1])
    return [(spans[first][0], spans[after - 1][1]) for first, after in pairwise(reversed(edges))]

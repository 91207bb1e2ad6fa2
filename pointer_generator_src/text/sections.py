"""Cutting a long document into sections that a model can read, where its subject changes."""

import math
from collections import Counter
from itertools import pairwise
from statistics import mean

from .sentences import split_sentences
from .support import content_stems
from .tokenizers import Span, Tokenizer
from .units import blocks, is_heading

_FULLEST = 0.9  # of what a model reads; a sentence can have more tokens in its place than alone
_SMALLEST = 0.2  # likewise; a model makes little of less
_CONTEXT = 6  # sentences on each side of a cut, whose words are compared

# A cut costs the cohesion that it breaks, which is 1 on average, less one of these. So a cut is
# made unasked only where the two sides have far less in common than usual.
_BETWEEN_SENTENCES, _BETWEEN_PARAGRAPHS, _BEFORE_A_HEADING = 0.2, 0.4, 0.7
_LAST_RESORT = 3.0  # the cost of a small section, or of parting a heading from its text


def _cohesion(sentences: list[str]) -> list[float]:
    """Before each sentence, how much the words on both sides agree (Hearst 1997)."""
    stems = list(map(content_stems, sentences))
    holders = Counter(stem for own in stems for stem in own)
    rarity = {stem: math.log(1 + len(stems) / count) ** 2 for stem, count in holders.items()}

    def weight(words: set[str]) -> float:
        return math.fsum(map(rarity.__getitem__, words))

    found = []
    for index in range(len(stems)):
        before = set().union(*stems[max(0, index - _CONTEXT) : index])
        after = set().union(*stems[index : index + _CONTEXT])
        found.append(weight(before & after) / (math.sqrt(weight(before) * weight(after)) or 1))
    usual = mean(found)
    return [value / usual if usual else 1 for value in found]


def _cut_costs(text: str, spans: list[Span]) -> list[float]:
    """The cost of starting a section at each sentence."""
    headings = {start: is_heading(text[start:end]) for start, end in blocks(text)}
    costs, follows_heading = [], False
    for (start, _), cohesion in zip(spans, _cohesion([text[a:b] for a, b in spans]), strict=True):
        if follows_heading:
            costs.append(_LAST_RESORT)
        elif start not in headings:
            costs.append(cohesion - _BETWEEN_SENTENCES)
        else:
            costs.append(cohesion - (_BEFORE_A_HEADING if headings[start] else _BETWEEN_PARAGRAPHS))
        follows_heading = headings.get(start, False)
    return costs


def cut_sections(text: str, tokenizer: Tokenizer, most_tokens: int) -> list[Span]:
    """Runs of whole sentences that cover the text, with the cheapest cuts between them."""
    limit = max(1, int(_FULLEST * most_tokens))
    spans, tokens_before = [], [0]
    for span, tokens in split_sentences(text, tokenizer, limit, repeats=True):
        spans.append(span)
        tokens_before.append(tokens_before[-1] + len(tokens))
    if not spans:
        return []
    costs = _cut_costs(text, spans)

    # For the first N sentences: the least cost of cutting them, and where the last section starts.
    cheapest, earliest = [(0.0, 0)], 0
    for end in range(1, len(spans) + 1):
        while earliest < end - 1 and tokens_before[end] - tokens_before[earliest] > limit:
            earliest += 1
        small = tokens_before[end] - _SMALLEST * most_tokens  # a later start leaves too little
        cheapest.append(
            min(
                (cheapest[at][0] + costs[at] + _LAST_RESORT * (tokens_before[at] > small), at)
                for at in range(earliest, end)
            )
        )
    edges = [len(spans)]
    while edges[-1]:
        edges.append(cheapest[edges[-1]][1])
    return [(spans[first][0], spans[after - 1][1]) for first, after in pairwise(reversed(edges))]

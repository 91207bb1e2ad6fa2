"""How a summary relates to its document: what is new, repeated, or unsupported."""

from collections.abc import Iterator

import regex

from ..text.faithful import NUMBER
from ..text.sentences import sentence_spans
from ..text.words import ngrams, plain_words

_CAPITALIZED = regex.compile(r"(?<![\p{L}\p{N}\p{M}])\p{Lu}[\p{L}\p{N}\p{M}]+")


def _numbers(text: str) -> list[str]:
    return [regex.sub(r",(?=\d{3}\b)", "", number) for number in NUMBER.findall(text)]


def _names(summary: str) -> Iterator[str]:
    """Capitalized words, except at a sentence's start or in text that is all capitals."""
    if not summary.isupper():
        for start, end in sentence_spans(summary):
            for match in _CAPITALIZED.finditer(summary, start, end):
                if plain_words(summary[start : match.start()]):
                    yield from plain_words(match[0])


def support_counts(summary: str, document: str) -> dict[str, tuple[int, int]]:
    """For each measure, how many units have the property and how many there are."""
    words, source = plain_words(summary), plain_words(document)
    counts = {}
    for size in range(1, 5):
        ours = ngrams(words, size)
        novel = set(ours).difference(ngrams(source, size))
        counts[f"novel_{size}grams"] = sum(gram in novel for gram in ours), len(ours)
    trigrams = ngrams(words, 3)
    counts["repeated_3grams"] = len(trigrams) - len(set(trigrams)), len(trigrams)
    for name, found, held in (
        ("supported_names", list(_names(summary)), set(source)),
        ("supported_numbers", _numbers(summary), set(_numbers(document))),
    ):
        counts[name] = sum(unit in held for unit in found), len(found)
    return counts

"""Taking out of training summaries what would only teach a model to invent."""

from collections.abc import Container

import regex

from ..text.tokenizers import JOINER

_ASIDE = regex.compile(r"(?<!\S)(?:\([^\s()]+\)|<[^\s<>]+>|\[[^\s\[\]]+\])")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_NAME_OR_NUMBER = regex.compile(r"[\p{Lu}\p{N}]")


def without_asides(summary: str, document: str) -> str:
    """Drop a lone name in brackets, such as a ticker or "(VIDEO)", that the document lacks."""

    def keep(aside: regex.Match) -> str:
        word = max(_WORD.findall(aside[0]), key=len, default="")
        held = word == word.lower() or word.lower() in _WORD.findall(document.lower())
        return aside[0] if held else ""

    return " ".join(_ASIDE.sub(keep, summary).split()) or summary


def without_unreachable(target: list[str], source: list[str], known: Container[str]) -> list[str]:
    """Drop a name or number that can be neither generated nor copied, with its punctuation.

    It would be learnt as unk, which search forbids, so some other name would take its place.
    """
    groups: list[list[str]] = []
    for token in target:
        if groups and (token.startswith(JOINER) or groups[-1][-1].endswith(JOINER)):
            groups[-1].append(token)
        else:
            groups.append([token])
    kept = [
        token
        for group in groups
        if all(t in known or not _NAME_OR_NUMBER.search(t) or t in source for t in group)
        for token in group
    ]
    return kept or target

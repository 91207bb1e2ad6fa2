"""What a training summary has that its model could neither copy nor generate."""

from collections.abc import Callable, Container
from itertools import pairwise

import regex

from ..text.tokenizers import JOINER, Tokenizer
from ..text.units import WORD, Fact, Holdings, possible_facts

FindFacts = Callable[[str], list[Fact]]

_SHORTEST_STEM = 3
_DIGIT = regex.compile(r"\d")
_ASIDE = regex.compile(r"(?:^| )(?:\([^\s()]+\)|<[^\s<>]+>|\[[^\s\[\]]+\])")


def in_source_case(target: list[str], source: list[str], known: Container[str]) -> list[str]:
    """An unknown token that the source has only in another case is copied in that case."""
    if all(token in known or token in source for token in target):
        return target
    spellings = {token.casefold(): token for token in reversed(source)}
    return [
        token if token in known or token in source else spellings.get(token.casefold(), token)
        for token in target
    ]


def in_source_forms(target: list[str], source: list[str], is_capitalized: bool) -> list[str]:
    """Words in the form that can be copied, as a small model would rather leave them out.

    English headlines have a verb in the present where their documents have it in the past. If
    a summary `is_capitalized` when it is written, its first word can be in lower case.
    """
    held = set(source)

    def copyable(token: str, is_first: bool) -> str:
        forms = [token]
        if is_first and is_capitalized:
            forms.append(token.lower())
        if token.endswith("s") and token.islower() and len(token) > _SHORTEST_STEM:
            stem = token[:-1]
            is_silent_e = stem.endswith("e") and not stem.endswith("ee")
            forms += [stem + "d"] if is_silent_e else [stem + "ed", stem + stem[-1] + "ed"]
        return next((form for form in forms if form in held), token)

    return [copyable(token, place == 0) for place, token in enumerate(target)]


def without_asides(summary: str, document: str) -> str:
    """Drop a lone name in brackets, such as a ticker or "(VIDEO)", that the document lacks."""
    holdings = Holdings(document)

    def keep(aside: regex.Match) -> str:
        names = (fact for fact in possible_facts(aside[0]) if fact.kind == "name")
        longest = max(names, key=lambda name: len(name.key), default=None)
        return aside[0] if longest is None or holdings.holds(longest) else ""

    return _ASIDE.sub(keep, summary).strip() or summary


def without_guesses(summary: str, document: str, find_facts: FindFacts) -> str:
    """If the document lacks most of a summary's words, drop its unknown subject and numbers.

    Such is the headline of a bare table of figures. A model would learn to guess them, and when
    faithful mode refused the guess, it would write nonsense.
    """
    held, words = set(WORD.findall(document.lower())), list(WORD.finditer(summary))
    shared = [word for word in words if word[0].lower() in held]
    if 2 * len(shared) >= len(words):
        return summary
    firsts = (_DIGIT.search(summary), *shared[:1])
    limit = min((found.start() for found in firsts if found), default=len(summary))
    names = (fact.span[1] for fact in find_facts(summary) if fact.kind == "name")
    subject = summary[: max((end for end in names if end <= limit), default=0)].split()
    # A single word is more often another name for something that the document has.
    rest = summary.split()[len(subject) if len(subject) > 1 else 0 :]

    holdings = Holdings(document)

    def is_supported(word: str) -> bool:
        return all(holdings.holds(fact) for fact in possible_facts(word) if fact.kind == "number")

    return " ".join(filter(is_supported, rest)) or summary


def without_unreachable(
    target: list[str],
    source: list[str],
    known: Container[str],
    tokenizer: Tokenizer,
    find_facts: FindFacts,
) -> list[str]:
    """Drop a name or number that can be neither generated nor copied, with its punctuation.

    It would be learnt as unk, which search forbids, so some other name would take its place.
    """
    unreachable = [
        i for i, token in enumerate(target) if token not in known and token not in source
    ]
    if not unreachable:
        return target
    text = tokenizer.join(target)
    spans, facts = tokenizer.locate(text, target), find_facts(text)
    groups = [0]  # for each token, the number of its group of tokens with no space between them
    for before, token in pairwise(target):
        groups.append(groups[-1] + (not (before.endswith(JOINER) or token.startswith(JOINER))))
    dropped = {
        groups[i]
        for i in unreachable
        if any(fact.span[0] < spans[i][1] and spans[i][0] < fact.span[1] for fact in facts)
    }
    kept = [token for token, group in zip(target, groups, strict=True) if group not in dropped]
    return kept or target

"""Whether source sentences support a summary's sentence, judged by their words alone."""

from collections.abc import Callable, Iterator, Sequence

import regex

from .tokenizers import UNSPACED
from .units import Fact, Holdings

FindFacts = Callable[[str], list[Fact]]

_LEAST_HELD = 0.5  # of a sentence's content words
STEM = 5  # letters; a plain way to match "closed" with "closes" in any language
_CONTENT = regex.compile(rf"[[{UNSPACED}]&&\p{{L}}]|\d+|[\w--[{UNSPACED}]]{{4,}}", regex.VERSION1)
_TOKEN = regex.compile(r"\d+(?:[.,:/]\d+)*|[^\W\d]+|[,;]")


def content_stems(text: str) -> set[str]:
    """Short words are mostly those that any sentence has, and are left out."""
    return {word[:STEM] for word in _CONTENT.findall(text.lower())}


def _key(word: str) -> str:
    return word.lower().replace(",", "") or word  # 4,210 is 4210


def _settings(text: str) -> Iterator[tuple[regex.Match, set[tuple[str, ...]]]]:
    """Each word, and the ways to tell its place: by two words before it, around it or after it."""
    found = list(_TOKEN.finditer(text))
    words = ["", "", *(_key(word[0]) for word in found), "", ""]
    for index, word in enumerate(found):
        far_left, left, _, right, far_right = words[index : index + 5]
        places = {(far_left, left, "_"), (left, "_", right), ("_", right, far_right)}
        yield word, {place for place in places if place.count("") < 2}


def _is_replaced(sentence: str, sources: Sequence[str], find: FindFacts) -> bool:
    """Whether a name or number stands where the sources have another one, and never this one."""
    starts = {fact.span[0] for fact in find(sentence)}
    facts = [(word[0], places) for word, places in _settings(sentence) if word.start() in starts]
    if not facts or any(sentence[:-1] in source for source in sources):
        return False
    own, rivals, confirmed = set(map(_key, _TOKEN.findall(sentence))), set(), set()
    for source in sources:
        starts = {fact.span[0] for fact in find(source)}
        for word, places in _settings(source):
            if _key(word[0]) in own:
                confirmed |= {(_key(word[0]), place) for place in places if all(place)}
            elif word.start() in starts:
                rivals |= {(word[0][0].isdigit(), place) for place in places}
    return any(
        any((fact[0].isdigit(), place) in rivals for place in places)
        and not any((_key(fact), place) in confirmed for place in places)
        for fact, places in facts
    )


def is_supported(sentence: str, sources: Sequence[str], find: FindFacts) -> bool:
    """`find` gives the names and numbers of a sentence."""
    stems, joined = content_stems(sentence), " ".join(sources)
    return (
        bool(sources)
        and len(stems & content_stems(joined)) >= _LEAST_HELD * len(stems)
        and all(map(Holdings(joined).holds, find(sentence)))
        and not _is_replaced(sentence, sources, find)
    )

"""Summaries in capitals, such as newswire headlines, rewritten in the case of their documents.

As they stand, they share almost no token with their documents, so nothing could be copied.
"""

from collections import Counter
from collections.abc import Iterable

import regex

_WORD = regex.compile(r"(?:\p{L}\.){2,}|(?<=\p{L})['’][sStT]\b|[\p{L}\p{M}\p{N}]+")  # U.S.  's  3rd


def in_capitals(document: str, summary: str) -> bool:
    return summary.isupper() and not document.isupper()


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """From each word in capitals to its most frequent form."""
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(_WORD.findall(text))
    return {word.upper(): word for word, _ in reversed(counts.most_common())}


def recase(summary: str, document: str, usual: dict[str, str]) -> str:
    """Each word as the document has it, or else as the corpus does. Any other may be a name."""
    own = usual_spellings([document])

    def spell(match: regex.Match) -> str:
        word = match[0]
        return own.get(word) or usual.get(word) or (word.lower() if word[0] in "'’" else word)

    return _WORD.sub(spell, summary)

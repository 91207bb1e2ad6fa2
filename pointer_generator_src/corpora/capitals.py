"""Summaries in another letter case than their documents, such as headlines.

As they stand, they share few tokens with their documents, so little could be copied. A model
learns them in the documents' case, and `Conventions.restyle` gives its summaries their own back.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from ..text.units import sentence_spans

_WORD = regex.compile(r"(?:\p{L}\.){2,}|(?<=\p{L})['’][sStT]\b|[\p{L}\p{M}\p{N}]+")  # U.S.  's  3rd
_SHORT_WORD = 3  # Title Case leaves many words of up to this many letters small


def _most_frequent(words: Iterable[str]) -> dict[str, str]:
    """From each word in capitals to its most frequent form."""
    return {word.upper(): word for word, _ in reversed(Counter(words).most_common())}


def _inner_words(text: str) -> list[str]:
    """Not those that open a sentence, whose capital says nothing about them."""
    return [word for span in sentence_spans(text) for word in _WORD.findall(text, *span)[1:]]


class Spellings:
    """How a corpus's documents write each word inside a sentence."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._usual = _most_frequent(word for text in documents for word in _inner_words(text))

    def is_ordinary(self, word: str) -> bool:
        """Anything that the documents do not show to be a name."""
        usual = self._usual.get(word.upper(), "")
        return usual == usual.lower()

    def recase(self, summary: str, document: str) -> str:
        """Each word as its document has it, or else as the corpus does, or else as it is."""
        inner, anywhere = map(_most_frequent, (_inner_words(document), _WORD.findall(document)))

        def spell(match: regex.Match) -> str:
            word, key = match[0], match[0].upper()
            if word[0] in "'’":
                return word.lower()
            own = inner if match.start() and key in self._usual else anywhere
            return own.get(key) or self._usual.get(key, word)

        return _WORD.sub(spell, summary)


@dataclass(frozen=True)
class Style:
    """The letter case of most of a corpus's summaries."""

    case: str  # "capitals", or one of `conventions.CASES`
    minor_words: list[str]

    @property
    def needs_recasing(self) -> bool:
        return self.case in ("capitals", "title", "lower")


def _case_of(document: str, summary: str) -> str | None:
    """None if this pair cannot tell."""
    # Scripts without case would pass for capitals on the strength of one Latin abbreviation.
    if 2 * sum(letter.isupper() or letter.islower() for letter in summary) <= len(summary):
        return "as written"
    if summary.isupper():
        return "as written" if document.isupper() else "capitals"
    if summary.islower():
        return "as written" if document.islower() else "lower"
    first, *others = _WORD.findall(summary)
    small = {word for word in _WORD.findall(document) if word.islower() and len(word) > _SHORT_WORD}
    shared = [word for word in others if word.lower() in small]
    if not shared:
        return None
    if 2 * sum(word[0].isupper() for word in shared) > len(shared):
        return "title"
    return "as written" if first.islower() and first.isalpha() else "sentence"


def find_style(pairs: Sequence[tuple[str, str]]) -> Style:
    cases = [_case_of(*pair) for pair in pairs]
    votes = Counter(filter(None, cases))
    case, count = votes.most_common(1)[0] if votes else ("as written", 0)
    if 2 * count <= len(pairs):
        case = "as written"
    titles = (summary for (_, summary), own in zip(pairs, cases, strict=True) if own == "title")
    usual = _most_frequent(word for title in titles for word in _WORD.findall(title)[1:])
    minor = sorted(word for word in usual.values() if word.isalpha() and word.islower())
    return Style(case, minor if case == "title" else [])

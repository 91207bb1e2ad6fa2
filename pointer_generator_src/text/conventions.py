"""What a model's training texts were like, beyond their words: their languages and letter case."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import regex

from .errors import InputError
from .units import sentence_spans

FILE = "conventions.json"  # in prepared data; a model folder has the same in its settings
CASES = ("as written", "sentence", "title", "lower")
_OPENING = regex.compile(r"\W*")  # quotes and brackets before a sentence's first word
# A word in lower case. The end of "Lee's" or "3rd" is none, and no more is a part of an address.
_SMALL_WORD = regex.compile(r"(?<!\w['’.@/]?)\p{Ll}+(?!\w|[.@]\w|://)")


@dataclass(frozen=True)
class Conventions:
    """A model learns summaries in its documents' case, so that it can copy. `case` undoes that."""

    languages: list[str] = field(default_factory=list)  # of the documents; empty if not known
    case: str = "as written"
    minor_words: list[str] = field(default_factory=list)  # those that Title Case leaves small
    openers: list[str] = field(default_factory=list)  # words that start summaries, and are no names
    prose_only: bool = False  # its documents had no headings, lists or tables

    def __post_init__(self) -> None:
        if self.case not in CASES or not isinstance(self.languages, list):
            raise InputError(f'"languages" must be a list, and "case" one of {", ".join(CASES)}')

    @classmethod
    def load(cls, folder: Path) -> "Conventions":
        """Data that was prepared by hand has none."""
        path = folder / FILE
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self)) + "\n")

    def restyle(self, summary: str) -> str:
        """In the case of the training summaries. Every character keeps its offset."""
        if self.case == "as written":
            return summary
        if self.case == "lower":
            return "".join(_one_for_one(letter, letter.lower()) for letter in summary)
        openings = {_OPENING.match(summary, start).end() for start, _ in sentence_spans(summary)}
        letters = list(summary)
        for word in _SMALL_WORD.finditer(summary):
            start = word.start()
            if start in openings or (self.case == "title" and word[0] not in self.minor_words):
                letters[start] = _one_for_one(letters[start], letters[start].upper())
        return "".join(letters)


def _one_for_one(letter: str, changed: str) -> str:
    return changed if len(changed) == 1 else letter  # "ß" would become "SS"

"""Position markers: ``<unk-N>`` stands for the unknown word first seen at source position N."""

import re
from collections.abc import Container, Sequence

from .errors import InputError

SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")  # in the order of a fairseq dictionary
_MARKER = re.compile(r"<unk-([0-9]{1,18})>")
# Text that fairseq or we would read as a control, with any backslashes that already escape it.
_RESERVED = re.compile(r"\\*(?:<s>|<pad>|</s>|<unk>|<unk-[0-9]+>)")


def split_words(line: str, limit: int | None = None) -> list[str]:
    """The one definition of a word, and fairseq's too: a run without Unicode white space."""
    return line.split() if limit is None else line.split(maxsplit=limit)[:limit]


def marker(position: int) -> str:
    return f"<unk-{position}>"


def marker_position(word: str) -> int | None:
    match = _MARKER.fullmatch(word)
    return int(match[1]) if match else None


def is_reserved(word: str) -> bool:
    """A reserved word is never in a vocabulary, so in a source it always gets a marker."""
    return word.endswith(">") and _RESERVED.fullmatch(word) is not None


def mark_source(words: Sequence[str], known: Container[str]) -> tuple[list[str], dict[str, str]]:
    """The words with each unknown one replaced, and the marker that each unknown word got."""
    markers: dict[str, str] = {}
    marked = [
        word if word in known else markers.setdefault(word, marker(position))
        for position, word in enumerate(words)
    ]
    return marked, markers


def mark_target(words: Sequence[str], markers: dict[str, str]) -> list[str]:
    """Give the source's unknown words their markers. Other reserved words get a backslash."""
    return [markers.get(word) or ("\\" + word if is_reserved(word) else word) for word in words]


def restore(words: Sequence[str], source: Sequence[str]) -> list[str]:
    """Undo `mark_target`."""
    restored = []
    for word in words:
        if is_reserved(word):
            position = marker_position(word)
            if position is None:
                word = word.removeprefix("\\")
            elif position < len(source):
                word = source[position]
            else:
                raise InputError(f"{word} points past the end of a source of {len(source)} words")
        restored.append(word)
    return restored

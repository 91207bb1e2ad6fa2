"""A document as running prose, for a model that has seen nothing else. No offset moves.

Such a model reads no line ends, so it would run a heading or a list into the next sentence.
"""

import regex

from .units import blocks, bullet_end, is_heading

_WORD_END = regex.compile(r"[\p{L}\p{M}\p{N}%]")
_MOST_HEADINGS = 0.25  # of a text; with more, its short lines are what it has to say


def without_headings(text: str) -> str:
    """With spaces in their place."""
    found = [(start, end) for start, end in blocks(text) if is_heading(text[start:end])]
    if sum(end - start for start, end in found) > _MOST_HEADINGS * len(text):
        return text
    parts: list[str] = []
    kept_from = 0
    for start, end in found:
        parts += (text[kept_from:start], " " * (end - start))
        kept_from = end
    return "".join([*parts, text[kept_from:]])


def punctuated(text: str) -> str:
    """Without bullets, and with a full stop after each paragraph or item that lacks one."""
    spans = list(blocks(text))
    if len(spans) < 2:
        return text
    letters = list(text)
    for start, _ in spans:
        words_start = bullet_end(text, start)
        letters[start:words_start] = " " * (words_start - start)
    for _, end in spans[:-1]:
        if lacks_stop(text[end - 1]) and letters[end + 1].isspace():
            letters[end] = "."
    return "".join(letters)


def lacks_stop(text: str) -> bool:
    """Whether its last character is that of a word or a figure."""
    return _WORD_END.match(text[-1:]) is not None

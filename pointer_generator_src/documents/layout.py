"""From the lines of printed pages to paragraphs. Lines come in the order in which they were set."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from ..text.tokenizers import joins_unmarked
from ..text.units import WORD
from .document import PARAGRAPH_BREAK

LINE_END_HYPHEN = "\ufffe"  # PDFium's mark for one
MARGIN_LINES = 3  # the most in a header or a footer

_PAGE_NUMBER = re.compile(
    r"[-–\s]*(?:page )?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–\s]*", re.I
)
_NUMBER = re.compile(r"\d{1,5}")
_BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7]\s*")  # the last two are those of Word's symbol fonts
_NUMBERED = re.compile(r"(?:[-–*]|\(?\w{1,2}[.)])\s")
_FINISHED = re.compile(r"[.!?:;。！？][\"'”’)\]]*$")
_LEADER = re.compile(r"(?:\. ?){4}\s*(\d{1,3})$")
_FEWEST_ENTRIES = 4
_WIDE_GAP = 1.25  # times the usual distance between lines
_OTHER_SIZE = 0.13  # letters that differ by this share belong to another kind of text
_SPREAD = 0.7  # a letter of prose is about half as wide as high
_NEIGHBOURS = 6  # lines on each side that show how wide a column is


class Line(NamedTuple):
    """In points, upward and to the right."""

    text: str
    page: int
    left: float
    right: float
    bottom: float
    size: float  # the height of its letters

    def is_above(self, other: "Line") -> bool:
        """In the same column."""
        overlaps = self.left < other.right and other.left < self.right
        return self.page == other.page and overlaps and self.bottom > other.bottom

    @property
    def letter_width(self) -> float:
        return (self.right - self.left) / len(self.text)

    @property
    def is_table_row(self) -> bool:
        """Gaps between its cells spread its letters far apart."""
        return self.text.isascii() and self.letter_width > _SPREAD * self.size

    def has_size_of(self, other: "Line") -> bool:
        return abs(self.size - other.size) < _OTHER_SIZE * self.size


def _usual_spacing(lines: list[Line]) -> float:
    """From one line of a paragraph to the next, as a multiple of its letters' size."""
    pairs = [(a, b) for a, b in pairwise(lines) if a.is_above(b) and a.has_size_of(b)]
    unfinished = [(a, b) for a, b in pairs if not _FINISHED.search(a.text) and b.text[0].islower()]
    return median_low([(a.bottom - b.bottom) / a.size for a, b in unfinished or pairs] or [1.0])


def _margins(page: list[Line], spacing: float) -> Iterator[Line]:
    """The few lines at the top and at the bottom that a gap parts from the rest."""
    downward = sorted(page, key=lambda line: -line.bottom)
    for inward in (downward, downward[::-1]):
        for count in range(min(MARGIN_LINES, len(page)), 0, -1):
            last, rest = inward[count - 1], inward[count:]
            if not rest or abs(last.bottom - rest[0].bottom) > _WIDE_GAP * spacing * last.size:
                yield from inward[:count]
                break


def _likenesses(line: Line, is_outermost: bool) -> Iterator[tuple[object, ...]]:
    """What a running header shares with its fellows: all of it, or all but the page's number."""
    height = round(line.bottom / 4)
    yield height, line.text
    for number in _NUMBER.finditer(line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        yield height, before, int(number[0]) - line.page, after
        if is_outermost and not (before and after):  # beside a chapter's name, which changes
            yield height, int(number[0]) - line.page, bool(before)


def without_margins(pages: list[list[Line]]) -> list[Line]:
    """All lines but the running headers and footers, and the page numbers."""
    lines = [line for page in pages for line in page]
    spacing = _usual_spacing(lines)
    margins = {line for page in pages for line in _margins(page, spacing)}
    outermost = {
        pick(page, key=lambda line: line.bottom) for page in pages if page for pick in (min, max)
    }
    likenesses = {line: set(_likenesses(line, line in outermost)) for line in margins}
    counts = Counter(likeness for own in likenesses.values() for likeness in own)
    enough = 2 if len(pages) <= 4 else 3
    running = {line for line in margins if any(counts[x] >= enough for x in likenesses[line])}
    if len(running) == len(lines):  # these few lines are all that it has to say
        running = set()
    running |= {line for line in margins & outermost if _PAGE_NUMBER.fullmatch(line.text)}
    return [line for line in lines if line not in running]


def without_contents(page: list[Line]) -> list[Line]:
    """A table of contents has dots that lead to rising numbers. In a table of sums, they jump."""
    entries = {line: int(found[1]) for line in page if (found := _LEADER.search(line.text[-20:]))}
    numbers = list(entries.values())
    is_contents = len(numbers) >= _FEWEST_ENTRIES and numbers == sorted(numbers)
    return [line for line in page if line not in entries] if is_contents else page


def _stops_short(lines: list[Line], index: int) -> bool:
    """Whether the first word of the next line would have fitted on this one."""
    line, following = lines[index : index + 2]
    near = lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
    edge = max(x.right for x in near if x is line or abs(x.left - line.left) < 3 * line.size)
    word = 1 if joins_unmarked("", following.text) else len(following.text.split()[0])
    return line.right + (word + 3) * following.letter_width < edge


def _ends_paragraph(lines: list[Line], index: int, spacing: float) -> bool:
    line, following = lines[index : index + 2]
    is_finished, drop = bool(_FINISHED.search(line.text)), line.bottom - following.bottom
    if _BULLET.match(following.text) or (is_finished and _NUMBERED.match(following.text)):
        return True
    if line.page == following.page and abs(drop) < line.size / 2 and line.left < following.left:
        return False  # one line in two parts
    if not is_finished and following.text[0].islower():
        is_apart = not line.is_above(following) or _stops_short(lines, index)
        return is_apart and not line.has_size_of(following)
    if not line.has_size_of(following) or line.is_table_row or _stops_short(lines, index):
        return True
    if line.is_above(following):
        is_indented = following.left > line.left + line.size / 2
        return drop > _WIDE_GAP * spacing * line.size or (is_finished and is_indented)
    return is_finished  # at the end of a column


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    spacing, paragraphs = _usual_spacing(lines), [[lines[0]]]
    for index, line in enumerate(lines[1:]):
        if not _ends_paragraph(lines, index, spacing):
            paragraphs[-1].append(line)
            continue
        # A footnote or a caption may stand between the two halves of a sentence.
        alike = [own for own in paragraphs[-_NEIGHBOURS:] if own[-1].has_size_of(line)]
        if alike and line.text[0].islower() and not _FINISHED.search(alike[-1][-1].text):
            alike[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


class _Spelling:
    """Whether a hyphen at a line's end belongs to its word, by how the rest of the text spells."""

    def __init__(self, lines: list[Line]) -> None:
        text = "\n".join(line.text for line in lines).lower()
        text = re.sub(rf"\b\w+{LINE_END_HYPHEN}\n\w+", " ", text)
        self._words = set(WORD.findall(text))
        self._compounds = set(re.findall(r"\b(?=(\w+-\w+))", text))

    def keeps_hyphen(self, line: str, following: str) -> bool:
        left = re.split(r"\W", line.removesuffix(LINE_END_HYPHEN))[-1]
        right = re.split(r"\W", following)[0]
        if (left + right).lower() in self._words:
            return False
        if not (left.isalpha() and right.islower()) or f"{left}-{right}".lower() in self._compounds:
            return True
        # A short ending, such as "ming" after "program", is seldom a word.
        is_word = right in self._words or len(right) > 6
        return len(left) > 3 and left.lower() in self._words and len(right) > 3 and is_word


def _needs_space(line: str, following: str) -> bool:
    is_attached = re.search(r"\w-$", line) or following[0] in ".,;:)"
    return not (is_attached or joins_unmarked(line, following))


def join_lines(lines: list[Line]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and each offset at which the page changes, with the new page."""
    spelling, parts, offset = _Spelling(lines), [], 0
    page_changes: list[tuple[int, int]] = []
    for paragraph in _paragraphs(lines):
        for line, following in pairwise([*paragraph, None]):
            assert line is not None
            text = " ".join(line.text.removesuffix(LINE_END_HYPHEN).split())
            if bullet := _BULLET.match(text):
                text = "- " + text[bullet.end() :]
            if following is None:
                text += PARAGRAPH_BREAK
            elif line.text.endswith(LINE_END_HYPHEN):
                text += "-" * spelling.keeps_hyphen(line.text, following.text)
            elif _needs_space(text, following.text):
                text += " "
            if not page_changes or page_changes[-1][1] != line.page:
                page_changes.append((offset, line.page))
            parts.append(text)
            offset += len(text)
    return "".join(parts).rstrip(), page_changes

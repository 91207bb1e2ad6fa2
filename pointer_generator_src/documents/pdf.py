"""Reading a PDF's lines, with their places on the page, through PDFium."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw as pdfium

from ..text.errors import InputError
from ..text.files import MAX_DOCUMENT_CHARACTERS, too_long
from .document import Document
from .layout import (
    LINE_END_HYPHEN,
    MARGIN_LINES,
    Line,
    join_lines,
    without_contents,
    without_margins,
)
from .markup import raised

MAX_PAGES = 5000
_LINE = re.compile(rf"\S[^\r\n{LINE_END_HYPHEN}]*{LINE_END_HYPHEN}?")
_TOUCHING_DIGITS = re.compile(r"(?<=\S)\d+(?!\w)|^\d+(?=[A-Z])")  # a footnote's mark, or a power
_PAIRED = re.compile("[\U00010000-\U0010ffff]")  # PDFium counts such a character as two
_SMALL = 0.8  # of the size of a line's letters
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class _Page:
    def __init__(self, characters: Any, number: int) -> None:
        self._characters, self._number = characters, number
        self._text = characters.get_text_range()
        self._paired = [found.start() for found in _PAIRED.finditer(self._text)]

    def _index(self, offset: int) -> int:
        offset += bisect_left(self._paired, offset)
        return max(0, pdfium.FPDFText_GetCharIndexFromTextIndex(self._characters, offset))

    def _degrees(self, offset: int) -> int:
        radians = pdfium.FPDFText_GetCharAngle(self._characters, self._index(offset))
        return round(math.degrees(radians) / 30) * 30 % 360  # a slanted font is not turned text

    def _box(self, offset: int, degrees: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top, on the page as turned for reading."""
        left, bottom, right, top = self._characters.get_charbox(self._index(offset), loose=True)
        for _ in range(degrees // 90):
            left, bottom, right, top = -top, left, -bottom, right
        return left, bottom, right, top

    def _line(self, start: int, end: int, degrees: int) -> Line:
        offsets = (start, *(start + (end - start) * n // 4 for n in (1, 2, 3)), end - 1)
        boxes = [self._box(at, degrees) for at in offsets if not self._text[at].isspace()]
        _, bottom, _, top = sorted(boxes, key=lambda box: box[3] - box[1])[len(boxes) // 2]

        def is_raised(offset: int) -> bool:
            _, own_bottom, _, own_top = self._box(offset, degrees)
            return own_top - own_bottom < _SMALL * (top - bottom) and own_bottom > bottom

        def set_apart(digits: re.Match[str]) -> str:
            """Or "in 2019" and its footnote 3 would read as 20193."""
            plain = len(digits[0])
            while plain and is_raised(start + digits.start() + plain - 1):
                plain -= 1
            before = self._text[start + digits.start() + plain - 1]
            return digits[0][:plain] + raised(digits[0][plain:], before)

        text = _TOUCHING_DIGITS.sub(set_apart, self._text[start:end]).translate(_LIGATURES)
        return Line(text, self._number, boxes[0][0], boxes[-1][2], bottom, max(top - bottom, 1))

    def lines(self) -> Iterator[Line]:
        """Without those at an angle to the rest, such as a stamp or a watermark."""
        spans = [(x.start(), x.start() + len(x[0].rstrip())) for x in _LINE.finditer(self._text)]
        angles = [self._degrees(start) for start, _ in spans]
        amounts: Counter[int] = Counter()
        for (start, end), degrees in zip(spans, angles, strict=True):
            amounts[degrees] += end - start
        for (start, end), degrees in zip(spans, angles, strict=True):
            if degrees == max(amounts, key=amounts.__getitem__):
                yield self._line(start, end, degrees)


def _open(path: Path) -> Any:
    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(f"{path} is encrypted; save a copy without its password") from None
        raise


def _has_image(page: Any) -> bool:
    return any(True for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))


def read_pdf(path: Path, encoding: str | None) -> Document:
    pages, pictured, characters = [], set(), 0
    with closing(_open(path)) as file:
        if len(file) > MAX_PAGES:
            raise InputError(f"{path} has over {MAX_PAGES:,} pages; split it")
        for number, page in enumerate(file, 1):
            with closing(page):
                text = page.get_textpage()
                characters += text.count_chars()
                if characters > MAX_DOCUMENT_CHARACTERS:
                    raise too_long(path)
                pages.append(list(_Page(text, number).lines()))
                if len(pages[-1]) <= MARGIN_LINES and _has_image(page):
                    pictured.add(number)
    lines = without_margins(list(map(without_contents, pages)))
    if not lines:
        raise InputError(f"{path} has no text; if it is a scan, run text recognition (OCR) on it")
    text, page_changes = join_lines(lines)
    unread = sorted(pictured - {line.page for line in lines})
    listed = ", ".join(map(str, unread[:10])) + (" and more" if unread[10:] else "")
    warnings = [f"pages with pictures and no text were not read: {listed}"] if unread else []
    return Document(text, pages=page_changes, warnings=warnings)

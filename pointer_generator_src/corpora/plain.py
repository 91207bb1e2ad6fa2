"""Plain text files, and which encoding a file is in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import chardet

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What spreadsheets write without being asked. Code pages that differ from cp1252 in only a few
# letters cannot be told from it, and a wrong guess would turn £ into Ł: they need --encoding.
SPREADSHEET = (*UNICODE, "cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5")
_NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "an RTF document",
    b"PK\x03\x04": "an Office document or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x1f\x8b": "a gzip archive",
}


def detect_encoding(path: Path, candidates: Iterable[str], sample_bytes: int) -> str:
    with open(path, "rb") as stream:
        sample = stream.read(sample_bytes)
    for start, kind in _NOT_TEXT.items():
        if sample.startswith(start):
            raise InputError(f"{path} is {kind}; unpack it, or save it as plain text or CSV")
    found = chardet.detect(
        sample, max_bytes=sample_bytes, include_encodings=candidates, no_match_encoding="utf-8"
    )
    encoding = (found["encoding"] or "utf-8").lower().replace("ascii", "utf-8")
    if encoding not in UNICODE:
        warn(f"{path} is not UTF-8 and is read as {encoding}; if that is wrong, pass --encoding")
    return encoding


def text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """The lines of a Unicode file, or of one in the given encoding."""
    if encoding is None and path.is_file():  # a pipe can be read only once
        encoding = detect_encoding(path, UNICODE, 1024)
    return read_lines(path, encoding or "utf-8")


def whole_text(lines: Iterable[str], name: object) -> str:
    """Lines as one document."""
    kept, size = [], 0
    for line in lines:
        size += len(line) + 1
        if size > MAX_DOCUMENT_CHARACTERS + 1:
            raise too_long(name)
        kept.append(line)
    return "\n".join(kept)

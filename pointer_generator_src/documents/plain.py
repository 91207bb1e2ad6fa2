"""Plain text files, and which encoding a file is in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import chardet

from ..text.errors import InputError, warn
from ..text.files import MAX_DOCUMENT_CHARACTERS, read_lines, too_long


def detect_encoding(path: Path) -> str:
    with open(path, "rb") as stream:
        data = stream.read(chardet.DEFAULT_MAX_BYTES)
    # A stray byte does not make UTF-8 another encoding. Reading it as UTF-8 names the line.
    as_utf8 = data.decode(errors="replace")
    stray = as_utf8.count("\ufffd")
    is_utf8 = (
        len(as_utf8) - len(data.decode("ascii", "ignore")) >= 2 * stray and "\0" not in as_utf8
    )
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)
    if found["encoding"] is None:
        raise InputError(
            f"{path} is not plain text but {found['mime_type']}; unpack it, or save it as text, "
            "PDF, DOCX or CSV"
        )
    encoding = "utf-8" if is_utf8 else found["encoding"].lower()
    if not encoding.startswith("utf"):
        warn(f"{path} is not UTF-8 and is read as {encoding}; if that is wrong, pass --encoding")
    return encoding


def text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    # A pipe can be read only once.
    return read_lines(path, encoding or (detect_encoding(path) if path.is_file() else "utf-8"))


def read_text(path: Path, encoding: str | None) -> str:
    """For a format that has a limit of its own."""
    return "\n".join(text_lines(path, encoding))


def whole_text(lines: Iterable[str], name: object) -> str:
    """Lines as one document."""
    kept, size = [], 0
    for line in lines:
        size += len(line) + 1
        if size > MAX_DOCUMENT_CHARACTERS + 1:
            raise too_long(name)
        kept.append(line)
    return "\n".join(kept)

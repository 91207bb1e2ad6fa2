"""Which format a file of one document is in, and the limits and errors that all formats share."""

import importlib
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..text.errors import InputError, require_extra
from ..text.files import MAX_DOCUMENT_CHARACTERS, too_long
from .document import Document


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    reader: str  # a module and its function
    most_mebibytes: int
    opening: bytes | None = None  # a pattern that tells the format under any name


MARKDOWN = Format("Markdown", (".md", ".markdown"), "readers.read_markdown", 10)
FORMATS = (
    Format("PDF", (".pdf",), "pdf.read_pdf", 500, rb"%PDF-\d"),
    Format("Word", (".docx", ".docm"), "word.read_word", 500),
    Format("RTF", (".rtf",), "readers.read_rtf", 50, rb"\{\\rtf"),
    Format(
        "HTML", (".html", ".htm", ".xhtml"), "readers.read_page", 20, rb"<(!doctype )?html[\s>]"
    ),
    Format("e-mail", (".eml",), "readers.read_mail", 100),
    MARKDOWN,
)
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def format_of(path: Path) -> Format | None:
    """None for plain text."""
    named = next((each for each in FORMATS if path.suffix.lower() in each.suffixes), None)
    if named is MARKDOWN or not path.is_file():  # a pipe can be read only once
        return named
    with open(path, "rb") as stream:
        start = stream.read(200).lstrip(b"\xef\xbb\xbf \t\r\n")
    return next((f for f in FORMATS if f.opening and re.match(f.opening, start, re.I)), named)


def extract(path: Path, kind: Format, encoding: str | None) -> Document:
    if path.stat().st_size > kind.most_mebibytes * 2**20:
        raise InputError(
            f"{path} is over {kind.most_mebibytes} MiB, the limit for {kind.name}; split it"
        )
    module, function = kind.reader.split(".")
    try:
        with require_extra("documents"), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the libraries' remarks are not for our users
            read = getattr(importlib.import_module(f".{module}", __package__), function)
            document = read(path, encoding)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        reason = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path} is not a readable {kind.name} file ({reason}); save it again"
        ) from None
    if len(document.text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(path)
    return replace(document, text=_UNPRINTABLE.sub(" ", document.text), is_extracted=True)

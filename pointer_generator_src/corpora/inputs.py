"""The documents in the files and folders that a user names, each with its id."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ..documents.document import Document
from ..documents.folders import walk
from ..documents.formats import MARKDOWN, extract, format_of
from ..documents.plain import text_lines, whole_text
from ..text.errors import InputError, reason_of, warn
from .columns import find_header
from .records import ReadOptions
from .tables import is_table, read_table


def _printable(text: object) -> str:
    """A file's name need not be valid UTF-8."""
    return os.fsencode(str(text)).decode(errors="replace")


def numbered(lines: Iterable[str]) -> Iterator[Document]:
    return (Document(line, str(number)) for number, line in enumerate(lines, 1))


def _read(path: Path, options: ReadOptions, lines: bool) -> Iterator[Document]:
    wanted = {"document": options.document_column}
    if is_table(path):
        for number, (text, *own) in enumerate(read_table(path, wanted, options, ids=True), 1):
            name = (own[0] or f"row {number}") if own else str(number)
            yield Document(text, name, is_extracted=True)
        return
    kind = format_of(path)
    if kind and not (lines and kind is MARKDOWN):
        yield extract(path, kind, options.encoding)
        return
    rest = text_lines(path, options.encoding)
    first = list(islice(rest, 1))
    if first and "\t" in first[0].strip() and find_header([first[0].split("\t")], wanted) == 0:
        warn(f"{path} starts like a table but is read as plain text; a table's name ends in .tsv")
    every = chain(first, rest)
    yield from numbered(every) if lines else [Document(whole_text(every, path))]


def read_file(
    path: Path, options: ReadOptions, lines: bool = False, name: str | None = None
) -> Iterator[Document]:
    """A table has a document in each row. Any other file is one, or with `lines` has one a line."""
    file, name = _printable(path), _printable(name or path.name)
    for document in _read(path, options, lines):
        yield replace(document, id=document.id or name, file=file)


def read_path(
    path: Path, options: ReadOptions, lines: bool = False, outputs: Container[Path] = ()
) -> Iterator[Document]:
    """A file, or all below a folder but the `outputs`. A bad file gives an `error`."""
    is_folder = path.is_dir()
    for file in walk(path) if is_folder else [path]:
        if is_folder and file.resolve() in outputs:
            continue
        name = file.relative_to(path).as_posix() if is_folder else file.name
        try:
            if is_folder and file.exists() and not (file.is_file() or file.is_dir()):
                raise InputError(f"{file} is a pipe or a device; name it by itself to read it")
            yield from read_file(file, options, lines, name)
        except (InputError, OSError) as error:
            yield Document(
                "", _printable(name), _printable(file), error=_printable(reason_of(error))
            )

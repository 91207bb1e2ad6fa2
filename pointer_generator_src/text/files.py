"""Streaming line readers and all-or-nothing writers."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from .errors import InputError

PathLike = str | os.PathLike[str]
First = TypeVar("First")
Second = TypeVar("Second")

MAX_DOCUMENT_BYTES = 32 * 2**20


def decode(data: bytes, name: PathLike, first_line: int = 1) -> str:
    """UTF-8 text without its byte order mark; `name` and `first_line` place any error."""
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name}, line {first_line}: the document is over the limit of "
            f"{MAX_DOCUMENT_BYTES // 2**20} MiB; split it into shorter documents"
        )
    try:
        return data.decode("utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: byte 0x{data[error.start]:02x} is not UTF-8; save the file as "
            "UTF-8, or convert it from its encoding, as in `iconv -f cp1252 -t utf-8`"
        ) from None


def stream_lines(stream: BinaryIO, name: PathLike) -> Iterator[str]:
    """Only a line feed ends a line, so a lone CR or U+2028 never shifts later documents."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_DOCUMENT_BYTES + 1), b""), 1):
        yield decode(line, name, number).rstrip("\r\n")


def read_lines(path: PathLike) -> Iterator[str]:
    with open(path, "rb") as stream:
        yield from stream_lines(stream, path)


def zip_lines(
    first: Iterable[First], second: Iterable[Second], first_name: PathLike, second_name: PathLike
) -> Iterator[tuple[First, Second]]:
    """Pair two files line by line, and refuse them if their lengths differ."""
    pairs = zip_longest(first, second)
    for paired, (left, right) in enumerate(pairs):
        if left is None or right is None:
            longer = paired + 1 + sum(1 for _ in pairs)
            counts = (paired, longer) if left is None else (longer, paired)
            raise InputError(
                f"{first_name} has {counts[0]} lines but {second_name} has {counts[1]}; "
                "both need exactly one line for each document"
            )
        yield left, right


def _is_stream(path: PathLike) -> bool:
    """A pipe, a terminal or an inherited descriptor: nothing can be renamed onto it."""
    if os.fspath(path).startswith(("/dev/fd/", "/dev/std", "/proc/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def refuse_overwriting(
    inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]
) -> None:
    """Stop if an output is, under any name, one of the inputs or another output."""

    def identity(path: PathLike) -> object:
        if not os.path.exists(path):
            return os.path.realpath(path)
        status = os.stat(path)
        return (status.st_dev, status.st_ino) if os.path.isfile(path) else object()

    taken = {identity(path): path for path in inputs if path is not None}
    for path in outputs:
        if path is not None:
            key = identity(path)
            if key in taken:
                raise InputError(
                    f"writing {path} would overwrite {taken[key]}; give it another name"
                )
            taken[key] = path


@contextmanager
def atomic_output(path: PathLike) -> Iterator[TextIO]:
    """A text file that appears under its name only if the block ends without an error."""
    if _is_stream(path):
        with open(path, "a", encoding="utf-8", newline="\n") as stream:
            yield stream
        return
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {final.parent} does not exist")
    partial = final.with_name(f".{final.name}.{os.getpid()}.partial")
    try:
        with open(partial, "w", encoding="utf-8", newline="\n") as stream:
            if final.exists():
                shutil.copymode(final, partial)
            yield stream
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)

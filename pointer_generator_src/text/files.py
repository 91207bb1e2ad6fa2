"""Streaming line readers and all-or-nothing writers."""

import errno
import io
import os
import shutil
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, zip_longest
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from .errors import InputError

PathLike = str | os.PathLike[str]
First = TypeVar("First")
Second = TypeVar("Second")

MAX_DOCUMENT_CHARACTERS = 10_000_000


def too_long(place: object) -> InputError:
    return InputError(
        f"{place}: a document may have at most {MAX_DOCUMENT_CHARACTERS:,} characters; split it"
    )


def stream_lines(stream: BinaryIO, name: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Only a line feed ends a line, so a lone CR or U+2028 never shifts later documents."""
    # Bad bytes come through as lone surrogates, which lets us name their line.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
    number, line = 1, ""
    try:
        while line := text.readline(MAX_DOCUMENT_CHARACTERS + 2):
            if len(line.removesuffix("\n")) > MAX_DOCUMENT_CHARACTERS:
                raise too_long(f"{name}, line {number}")
            line.encode("utf-8")
            line = line.removeprefix("\ufeff")
            if number == 1 and not line.endswith("\n"):  # no line feed at all: old Mac line ends
                yield from line.removesuffix("\r").split("\r")
            else:
                yield line.removesuffix("\n").removesuffix("\r")
            number += 1
    except UnicodeError:
        likely = "utf-16" if "\0" in line else "cp1252"
        raise InputError(
            f"{name}, line {number}: the text is not valid {encoding.upper()}; save the file as "
            f"UTF-8, or convert it from its encoding, as in `iconv -f {likely} -t utf-8`"
        ) from None


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    with open(path, "rb") as stream:
        yield from stream_lines(stream, path, encoding)


def zip_lines(
    first: Iterable[First], second: Iterable[Second], first_name: PathLike, second_name: PathLike
) -> Iterator[tuple[First, Second]]:
    """Pair two files line by line. Their lengths may differ only by empty lines at the end."""
    pairs = zip_longest(first, second)
    for paired, (left, right) in enumerate(pairs):
        if left is None or right is None:
            longer, filled = paired, False
            for pair in chain([(left, right)], pairs):
                longer, filled = longer + 1, filled or any(pair)
            if not filled:
                return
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
def _naming(path: PathLike) -> Iterator[None]:
    """A failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            raise OSError(error.errno, f"{error.strerror}; free some space", str(path)) from None
        raise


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
        with _naming(path), open(partial, "w", encoding="utf-8", newline="\n") as stream:
            if final.exists():
                shutil.copymode(final, partial)
            yield stream
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(
    path: PathLike, is_ours: Callable[[Path], bool], ours: Container[str] = ()
) -> Iterator[Path]:
    """Like `atomic_output`. It replaces a folder only if that is empty or `is_ours`.

    Of the old files, it keeps those that are neither written again nor among `ours`.
    """
    final = Path(path).resolve()
    if final.is_file() or (final.is_dir() and any(final.iterdir()) and not is_ours(final)):
        raise InputError(f"{path} exists and was not made by this command; choose another name")
    partial, old = (
        final.with_name(f".{final.name}.{os.getpid()}.{end}") for end in ("partial", "old")
    )
    partial.mkdir(parents=True)
    try:
        with _naming(path):
            yield partial
        if final.exists():
            final.rename(old)
        partial.rename(final)
        if old.exists():
            for extra in old.iterdir():  # whatever the user put there stays
                if extra.name not in ours and not (final / extra.name).exists():
                    extra.rename(final / extra.name)
            shutil.rmtree(old)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def atomic_outputs(paths: Iterable[PathLike]) -> Iterator[list[TextIO]]:
    """Files that belong together. A full disk shows before any of them takes its name."""
    with ExitStack() as stack:
        outputs = [stack.enter_context(atomic_output(path)) for path in paths]
        yield outputs
        for output in outputs:
            output.flush()

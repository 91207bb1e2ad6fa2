"""Streaming line readers."""

import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import BinaryIO, TypeVar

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

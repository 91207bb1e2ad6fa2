"""A corpus of documents in their own formats, each with a file that holds its summary."""

from collections.abc import Iterator
from pathlib import Path

from ..documents.formats import FORMATS
from ..text.errors import InputError, warn
from .inputs import read_file
from .records import SPLIT_NAMES, ReadOptions, Record

_SUFFIXES = {".txt", *(suffix for each in FORMATS for suffix in each.suffixes)}
_SIDES = ("documents", "summaries")  # the names of folders
Pairs = dict[tuple[str, ...], tuple[list[Path], list[Path]]]


def find_pairs(folder: Path, files: list[Path]) -> Pairs:
    """NAME.pdf goes with NAME.summary.txt, and documents/NAME.pdf with summaries/NAME.txt.

    Empty if no document has a summary.
    """
    pairs: Pairs = {}
    for file in files:
        *above, name = (part.casefold() for part in file.relative_to(folder).parts)
        if Path(name).suffix in _SUFFIXES:
            name = Path(name).stem
        elif not name.endswith(".summary"):
            continue
        is_summary = name.endswith(".summary") or "summaries" in above
        key = (*(part for part in above if part not in _SIDES), name.removesuffix(".summary"))
        pairs.setdefault(key, ([], []))[is_summary].append(file)
    return pairs if any(map(all, pairs.values())) else {}


def read_pairs(pairs: Pairs, options: ReadOptions) -> Iterator[Record]:
    """A folder named train, validation or test decides the split of the files below it."""
    for key, sides in pairs.items():
        if twins := next((side for side in sides if side[1:]), None):
            raise InputError(f"{twins[0]} and {twins[1]} have the same name; rename or remove one")
        if not all(sides):
            lacking = "summary" if sides[0] else "document"
            warn(f"{max(sides, key=len)[0]} has no {lacking}, and is left out")
            continue
        try:
            document, summary = (next(read_file(side[0], options)).text for side in sides)
        except InputError as error:
            warn(f"{error}; for now it is left out")
            continue
        split = next((SPLIT_NAMES[part] for part in key[:-1] if part in SPLIT_NAMES), None)
        yield Record(document, summary, split)

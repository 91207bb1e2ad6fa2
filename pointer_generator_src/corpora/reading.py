"""Recognizing which kind of corpus a path holds."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ..documents.plain import text_lines
from ..text.errors import InputError, warn
from ..text.files import zip_lines
from .news import read_stories, read_xsum
from .paired import find_pairs, read_pairs
from .records import SPLIT_NAMES, ReadOptions, Record
from .tables import SUFFIXES, is_table, read_table

_FORMATS = (
    "a folder of {train,validation,test}.{document,summary}, of XSum's .summary or .data files, "
    "of .story files, or of documents such as NAME.pdf with NAME.summary.txt; "
    f"or a table ({', '.join(SUFFIXES)})"
)


def read_corpus(path: Path, options: ReadOptions) -> Iterator[Record]:
    if not path.is_dir():
        path.stat()
        if not is_table(path) and path.suffix.lower() != ".txt":  # as spreadsheets name a TSV
            raise InputError(f"{path} is not in a known format; give {_FORMATS}")
        return _read_rows(path, None, options)

    files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    parallel = [file for file in files if file.suffix.lower() in (".document", ".summary")]
    if sides := [file for file in parallel if file.stem.lower() in SPLIT_NAMES]:
        _warn_unused(set(parallel) - set(sides))
        return _read_parallel(sides, options)
    tables = {file: split for file in files if is_table(file) and (split := _split_of(file))}
    if tables:
        _warn_unused(set(filter(is_table, files)) - tables.keys())
        return (record for table in tables.items() for record in _read_rows(*table, options))
    by_suffix = defaultdict(list)
    for folder, below, names in os.walk(path):
        # A work folder inside the corpus has files named test.summary.
        ours = [name for name in below if Path(folder, name, "stamp").exists()]
        below[:] = sorted(name for name in below if name not in ours and not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            by_suffix[os.path.splitext(name)[1].lower()].append(Path(folder, name))
    if by_suffix[".story"]:
        return read_stories(by_suffix[".story"], options)
    if pairs := find_pairs(path, sorted(chain(*by_suffix.values()))):
        return read_pairs(pairs, options)
    if by_suffix[".data"] or by_suffix[".summary"]:
        return read_xsum(path, by_suffix[".data"] + by_suffix[".summary"], options)
    raise InputError(f"{path} holds no corpus; give {_FORMATS}")


def _warn_unused(files: set[Path]) -> None:
    if files:
        names = ", ".join(sorted(file.name for file in files)[:5])
        warn(f"files that are not named train, validation or test are left out: {names}")


def _split_of(table: Path) -> str | None:
    """As in `train.csv` or `validation-00000-of-00001.parquet`."""
    return SPLIT_NAMES.get(re.split(r"[-_.]", table.name.lower())[0])


def _read_rows(table: Path, split: str | None, options: ReadOptions) -> Iterator[Record]:
    wanted = {"document": options.document_column, "summary": options.summary_column}
    for document, summary in read_table(table, wanted, options):
        yield Record(document, summary, split) if document or summary else Record("", "")


def _read_parallel(files: list[Path], options: ReadOptions) -> Iterator[Record]:
    splits: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in files:
        other = splits[SPLIT_NAMES[file.stem.lower()]].setdefault(file.suffix.lower(), file)
        if other != file:
            raise InputError(f"{other} and {file} are for the same split; remove one")
    for split, sides in splits.items():
        for suffix in {".document", ".summary"} - sides.keys():
            present = next(iter(sides.values()))
            raise InputError(f"{present.with_suffix(suffix)} is missing; {present.name} needs it")
        paths = sides[".document"], sides[".summary"]
        documents, summaries = (text_lines(path, options.encoding) for path in paths)
        for pair in zip_lines(documents, summaries, *paths):
            yield Record(*pair, split)

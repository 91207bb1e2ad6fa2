"""Writing any corpus as the six files, with the splits that it lacks drawn by a seed."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from ..text.errors import InputError
from ..text.files import read_lines
from ..text.outputs import working_files
from ..text.units import one_line
from .records import SIDES, SPLITS, UNLISTED, Record

HELD_OUT_SHARE, HELD_OUT_MOST = 0.05, 5000  # for each split that has to be drawn


@dataclass
class Report:
    kept: Counter[str] = field(default_factory=Counter)  # by split
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    drawn: list[str] = field(default_factory=list)


def read_split(folder: Path, split: str) -> Iterator[tuple[str, str]]:
    documents, summaries = (read_lines(folder / f"{split}.{side}") for side in SIDES)
    return zip(documents, summaries, strict=True)


@contextmanager
def open_splits(folder: Path, splits: Collection[str]) -> Iterator[dict[str, list[TextIO]]]:
    with working_files(folder / f"{split}.{side}" for split in splits for side in SIDES) as files:
        yield {split: files[2 * index : 2 * index + 2] for index, split in enumerate(splits)}


def write_pair(outputs: list[TextIO], pair: Iterable[str]) -> None:
    for output, line in zip(outputs, pair, strict=True):
        output.write(line + "\n")


def write_corpus(
    records: Iterable[Record], folder: Path, seed: int, most: int | None = None
) -> Report:
    """Each text becomes one line. A given test split keeps every document, even an empty one.

    Training pairs past the first `most` are left out.
    """
    report = Report(Counter(dict.fromkeys(SPLITS, 0)))
    with open_splits(folder, SPLITS) as outputs:
        for record in records:
            pair = [one_line(text.replace("\ufeff", "")) for text in record[:2]]
            split = record.split or "train"
            if split == UNLISTED:
                report.skipped["not in the official split"] += 1
            elif not all(pair) and split != "test":
                report.skipped[f"without a {SIDES[pair.index('')]}" if any(pair) else "empty"] += 1
            elif split == "train" and report.kept[split] == most:
                report.skipped[f"past the limit of {most:,} training pairs"] += 1
            else:
                write_pair(outputs[split], pair)
                report.kept[split] += 1
    if not report.kept["train"]:
        raise InputError("the corpus has no training pair with both a document and a summary")
    report.drawn = [split for split in SPLITS if not report.kept[split]]
    if report.drawn:
        _draw(folder, seed, report)
    return report


def _draw(folder: Path, seed: int, report: Report) -> None:
    """Move whole groups of equal documents out of `train`, whatever the order of the rows."""

    def key(text: str) -> bytes:
        # Case, spacing and punctuation do not make a document a different one.
        letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text).casefold()) or text
        return hashlib.blake2b(f"{seed} {letters}".encode(), digest_size=12).digest()

    keys = [key(document) for document, _ in read_split(folder, "train")]
    ranked = sorted(set(keys))
    if len(ranked) <= len(report.drawn):
        raise InputError(
            f"the corpus has {len(ranked)} different documents, too few to set some aside for "
            f"{' and '.join(report.drawn)}; add more"
        )
    size = max(1, min(round(HELD_OUT_SHARE * len(ranked)), HELD_OUT_MOST))
    destination = dict(
        zip(ranked, (split for split in report.drawn for _ in range(size)), strict=False)
    )
    report.kept["train"] = 0
    seen = set()
    with open_splits(folder, ["train", *report.drawn]) as outputs:
        for document_key, pair in zip(keys, read_split(folder, "train"), strict=True):
            pair_key = document_key + key(pair[1])
            if pair_key in seen:
                report.skipped["repeated"] += 1
                continue
            seen.add(pair_key)
            split = destination.get(document_key, "train")
            write_pair(outputs[split], pair)
            report.kept[split] += 1

"""What every corpus reader takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple

SPLITS = ("train", "validation", "test")
SIDES = ("document", "summary")
SPLIT_NAMES = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(("valid", "val", "dev"), "validation"),
}
UNLISTED = "unlisted"  # the split of a file that the official split leaves out


class Record(NamedTuple):
    document: str
    summary: str
    split: str | None = None  # None if the corpus does not say


@dataclass(frozen=True)
class ReadOptions:
    """The choices that a user can make when a corpus is ambiguous. Each is a flag."""

    document_column: str | None = None
    summary_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    splits: str | None = None

"""What the readers and the tokenizing of a corpus take and give."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..text.declaring import check_options, option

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
    id_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    splits: str | None = None


@dataclass(frozen=True)
class TokenOptions:
    tokenizer: str = option("words", "how to split text", choices=("words", "pieces", "none"))
    vocabulary_size: int = option(10_000, "counting the four special symbols but no marker", 1)
    min_count: int = option(1, "pairs that must hold a token for it to be known", 1)
    max_source_tokens: int = option(1000, "also the number of markers", 1)
    max_target_tokens: int = option(200, "longer summaries are cut", 1)
    copyable_share: float = option(
        1.0, "cut documents where this share of what summaries copy has appeared", 0.01, 1
    )
    drop_unsupported: bool = option(False, "take out of summaries the names that they invent")
    source_forms: bool = option(False, "learn a summary's `rejects` as its document's `rejected`")
    extract: int = option(0, "pair each summary sentence with one of its document's first N", 0)
    init: Path | None = option(None, "a model folder, whose tokenizer and dictionary are kept")

    def __post_init__(self) -> None:
        check_options(self)

"""XSum and CNN/DailyMail as their authors distribute them: one file for each article."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ..documents.plain import text_lines, whole_text
from ..text.errors import InputError, warn
from .records import SPLIT_NAMES, UNLISTED, ReadOptions, Record

_SECTION = re.compile(r"^\[(?:SN|XSUM)\]([A-Z-]+)\[(?:SN|XSUM)\][ \t]*$", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?][\"'’”)]*$")


def _official_split(folder: Path, options: ReadOptions) -> dict[str, str] | None:
    """The split of each BBC id, from the JSON file that is given, in the folder or beside it."""
    nearby = (
        p for place in (folder, folder.resolve().parent) for p in place.glob("XSum*SPLIT*.json")
    )
    path = Path(options.splits) if options.splits else next(nearby, None)
    if path is None:
        warn(f"found no XSum-*SPLIT*.json in or beside {folder}; --splits names that file")
        return None
    try:
        lists = json.loads(path.read_bytes())
        return {str(name): SPLIT_NAMES[split] for split, names in lists.items() for name in names}
    except (ValueError, KeyError, AttributeError, TypeError):
        raise InputError(f"{path} must map train, validation and test to lists of ids") from None


def read_xsum(folder: Path, files: list[Path], options: ReadOptions) -> Iterator[Record]:
    splits = _official_split(folder, options)
    if splits and not options.splits and all(splits.get(path.stem) != "train" for path in files):
        warn(f"no article in {folder} is in the official training split, so that split is not used")
        splits = None
    for path in {path.stem: path for path in files}.values():  # an article may be there both ways
        _, *parts = _SECTION.split(whole_text(text_lines(path, options.encoding), path))
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        if not sections:
            raise InputError(
                f"{path}, line 1: expected XSum's [SN] or [XSUM] sections; move the file away, or "
                "name your files {train,validation,test}.{document,summary}"
            )
        summary = sections.get("FIRST-SENTENCE") or sections.get("INTRODUCTION", "")
        split = None if splits is None else splits.get(path.stem, UNLISTED)
        yield Record(sections.get("RESTBODY", ""), summary, split)


def read_stories(files: list[Path], options: ReadOptions) -> Iterator[Record]:
    for path in files:
        text = whole_text(text_lines(path, options.encoding), path)
        article, *highlights = map(str.strip, re.split(r"(?m)^@highlight[ \t]*$", text))
        sentences = (h if _SENTENCE_END.search(h) else f"{h}." for h in highlights if h)
        yield Record(article, " ".join(sentences))

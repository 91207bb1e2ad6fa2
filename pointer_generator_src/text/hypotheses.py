"""Pair each document with its hypothesis, from plain lines or from fairseq's own output."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .errors import InputError, warn
from .files import PathLike, read_lines, zip_lines

_RECORD = re.compile(r"([STWHDPA])-([0-9]{1,18})\t")
_LOG_LINES = 500  # fairseq logs far fewer lines than this before its first record


def pair_hypotheses(source: PathLike, target: PathLike) -> Iterator[tuple[str, str, int]]:
    """For each line of `source`: that line, its hypothesis, and the hypothesis's line number."""
    lines = enumerate(read_lines(target), 1)
    head = list(islice(lines, _LOG_LINES))
    if any(_RECORD.match(line) for _, line in head):
        yield from _join_by_id(source, _best_by_id(chain(head, lines)), target)
        return
    for document, (number, line) in zip_lines(
        read_lines(source), chain(head, lines), source, target
    ):
        yield document, line, number


def _best_by_id(lines: Iterable[tuple[int, str]]) -> dict[int, tuple[str, int]]:
    """fairseq prints `H-id<tab>score<tab>text`, in any order of ids, each id's best first."""
    best: dict[int, tuple[str, int]] = {}
    for number, line in lines:
        record = _RECORD.match(line)
        if record and record[1] == "H":
            best.setdefault(int(record[2]), (line[record.end() :].partition("\t")[2], number))
    return best


def _join_by_id(
    source: PathLike, best: dict[int, tuple[str, int]], target: PathLike
) -> Iterator[tuple[str, str, int]]:
    if not best:
        raise InputError(f"{target} holds none of fairseq's H- lines; give its whole output")
    skipped = []
    for index, document in enumerate(read_lines(source)):
        if index not in best:
            skipped.append(index + 1)
        yield document, *best.pop(index, ("", 0))
    if best:
        index = min(best)
        raise InputError(
            f"{target}, line {best[index][1]}: H-{index} is for a document past the end of "
            f"{source}; give the whole file that was summarized"
        )
    if skipped:
        warn(
            f"{target} has no hypothesis for {len(skipped)} of the documents (the first on line "
            f"{skipped[0]} of {source}); each gets an empty line"
        )

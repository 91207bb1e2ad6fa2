"""Flags that several commands take."""

import argparse
import codecs
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from ..corpora.records import ReadOptions
from ..decoding.options import PRECISIONS, USER_OPTIONS
from ..text.errors import flag

SEARCH_FLAGS = {
    "beam": (int, "hypotheses kept for each document; 1 is greedy"),
    "min_length": (int, "fewest tokens in a summary"),
    "max_length": (int, "most tokens in a summary; for a rewriter, both count each sentence"),
    "length_penalty": (float, "higher values favour longer summaries"),
    "no_repeat_ngram_size": (int, "never repeat a run of this many tokens; 0 allows it"),
    "diversity": (float, "a beam's second best token loses this much, its third twice this"),
    "sentences": (int, "how many a rewriter extracts (0: it decides), or a baseline copies (3)"),
}
SEARCH_SWITCHES = {
    "faithful": "write a number, a name or an address only if the document holds it",
    "rewrite": "with --no-rewrite, a rewriter prints its extracted sentences as they stand",
    "rerank": "a rewriter chooses among each sentence's beams so as to repeat least",
}


def add_command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(
        name, help=(run.__doc__ or "").splitlines()[0], description=run.__doc__
    )
    parser.set_defaults(run=run)
    return parser


def encoding(name: str) -> str:
    """An argparse type."""
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(name) from None
    return codecs.lookup(name).name


def share(text: str) -> float:
    """An argparse type."""
    if not 0 < float(text) <= 1:
        raise ValueError(text)
    return float(text)


def add_reading_flags(parser: argparse.ArgumentParser, pairs: bool) -> None:
    add = parser.add_argument
    add("--document-column", metavar="NAME", help="the documents' column, by name or number")
    if pairs:
        add("--summary-column", metavar="NAME", help="the summaries' column, likewise")
        add("--splits", metavar="FILE", help="XSum's official split, if it is not beside the data")
    add("--sheet", metavar="NAME", help="read only this sheet of a workbook")
    add("--encoding", type=encoding, metavar="NAME", help="the files' encoding, such as cp1252")


def reading_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        **{field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}
    )


def add_device_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--precision", choices=PRECISIONS, default="auto", help="auto is the fastest here")
    add("--device", help="cpu, cuda:N, or several between commas (default: every GPU, or the CPU)")


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    for name, (kind, text) in SEARCH_FLAGS.items():
        parser.add_argument(flag(name), type=kind, metavar="N", help=text)
    for name, text in SEARCH_SWITCHES.items():
        parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=text)


def search_choices(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in USER_OPTIONS if getattr(args, name) is not None}

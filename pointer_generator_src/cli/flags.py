"""Flags that several commands take."""

import argparse
import codecs
from collections.abc import Callable
from typing import Any

from ..corpora.records import ReadOptions
from ..options import DEFAULT_MODEL, PRECISIONS, USER_OPTIONS
from ..text.declaring import add_flags, from_flags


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


def add_reading_flags(parser: argparse.ArgumentParser, pairs: bool) -> None:
    add = parser.add_argument
    add("--document-column", metavar="NAME", help="the documents' column, by name or number")
    if pairs:
        add("--summary-column", metavar="NAME", help="the summaries' column, likewise")
        add("--splits", metavar="FILE", help="XSum's official split, if it is not beside the data")
    add("--sheet", metavar="NAME", help="read only this sheet of a workbook")
    add("--encoding", type=encoding, metavar="NAME", help="the files' encoding, such as cp1252")


def reading_options(args: argparse.Namespace) -> ReadOptions:
    return from_flags(ReadOptions, args)


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        help=f"a model folder, a BART on the hub, `lead` or `textrank` ({DEFAULT_MODEL})",
    )


def add_device_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--precision", choices=PRECISIONS, default="auto", help="auto is the fastest here")
    add("--device", help="cpu, cuda:N, or several between commas (default: every GPU, or the CPU)")


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, USER_OPTIONS.values(), defaults=False)


def search_choices(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in USER_OPTIONS if getattr(args, name) is not None}

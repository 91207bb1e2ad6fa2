"""The `pgsum` command. Each module adds subcommands, and imports what is slow only to run them."""

import argparse
import io
import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..text.errors import plain_errors
from . import compare, export, plot, prepare, score, serve, summarize, trace, train


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = _Parser(prog="pgsum", description="Summaries that copy names and figures exactly.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (train, summarize, trace, serve, score, compare, export, plot, prepare):
        module.add_commands(commands)

    arguments = list(sys.argv[1:] if argv is None else argv)
    split = (
        arguments.index("--")
        if arguments[:1] == ["train"] and "--" in arguments
        else len(arguments)
    )
    args = parser.parse_args(arguments[:split])
    args.fairseq_flags = arguments[split + 1 :]
    # Before fairseq is imported, or it turns on debug output.
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    args.run(args)

"""Where `pgsum summarize` puts its results, and in which form."""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..documents.results import TABLE_WRITERS, Row, as_row
from ..text.errors import InputError
from ..text.outputs import is_stream, refuse_overwriting, require_replaceable
from ..text.summary import Summary, as_json

_JSON_LINES = (".jsonl", ".ndjson")
_NOT_WRITTEN = (".xls", ".xlsm", ".ods", ".pdf", ".doc", ".docx", ".rtf")


def mark_copies(result: Summary) -> str:
    """Brackets around each word that was more copied than generated, or else that has a source."""
    text = result.summary
    for word in reversed(result.words):
        is_copy = word.source is not None if word.copied is None else word.copied > 0.5
        if is_copy and any(map(str.isalnum, word.text)):
            text = f"{text[: word.span[0]]}[{word.text}]{text[word.span[1] :]}"
    return text


class Destination:
    """A result is one line. For a table, that is its row as JSON, until the last one is done."""

    def __init__(self, args: argparse.Namespace) -> None:
        """It refuses what it cannot write, before the slow loading of a model."""
        suffix = args.out.suffix.lower() if args.out else ""
        self._write_table, self._marks = TABLE_WRITERS.get(suffix), args.mark
        self.is_json = args.json or suffix in _JSON_LINES
        self.form = (bool(self._write_table), self.is_json, args.mark, bool(args.html))
        self._named = [path.resolve() for path in (args.out, args.html) if path]

        if suffix in _NOT_WRITTEN:
            formats = ", ".join([".txt", ".jsonl", *TABLE_WRITERS])
            raise InputError(f"{args.out} cannot be written; end its name in one of {formats}")
        if self._write_table and (args.json or is_stream(args.out)):
            raise InputError(
                f"{args.out} is named like a table, which can be neither JSON nor a pipe or a "
                "folder; choose another name"
            )
        if self.is_json and args.mark:
            raise InputError(f"--mark does not go with the JSON of {args.out}; leave it out")
        if args.html and args.html.suffix.lower() not in (".html", ".htm"):  # as in --html *.txt
            raise InputError(
                f"--html would write over {args.html}; give it a name that ends in .html"
            )
        refuse_overwriting(args.files, [args.out, args.html])
        for path in (args.out, args.html):
            if path and not args.overwrite:
                require_replaceable(path)

    @property
    def files(self) -> set[Path]:
        """Those that it writes. In a folder that is being read, they are no documents."""
        endings = ("", ".partial", ".partial.index", ".partial.converted")
        return {Path(f"{path}{ending}") for path in self._named for ending in endings}

    def line(self, result: Summary) -> str:
        if self.is_json:
            return as_json(result)
        text = mark_copies(result) if self._marks else result.summary
        return as_json(as_row(replace(result, summary=text))) if self._write_table else text

    @property
    def convert(self) -> Callable[[Path, Path], None] | None:
        return self._convert if self._write_table else None

    def _convert(self, lines: Path, table: Path) -> None:
        assert self._write_table
        with open(lines, "rb") as stream:
            self._write_table((Row(*json.loads(line)) for line in stream), table)

"""`pgsum summarize`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import tee
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.files import atomic_output, refuse_overwriting, stream_lines
from ..text.summary import Summary, as_json
from ..web.page import standalone_page
from .flags import (
    add_command,
    add_device_flags,
    add_reading_flags,
    add_search_flags,
    reading_options,
    search_choices,
)
from .startup import slow_imports

STANDARD_INPUT = Path("-")


def _documents(args: argparse.Namespace) -> Iterator[str]:
    from ..corpora.plain import whole_text
    from ..corpora.reading import read_documents

    for path in args.files:
        if path == STANDARD_INPUT:
            lines = stream_lines(sys.stdin.buffer, "standard input", args.encoding or "utf-8")
            yield from lines if args.lines else [whole_text(lines, "standard input")]
        else:
            yield from read_documents(path, args.lines, reading_options(args))


def _summaries(args: argparse.Namespace, documents: Iterator[str]) -> Iterator[Summary]:
    if args.model in ("lead", "textrank"):
        from ..evaluation.baselines import extract

        count = 3 if args.sentences is None else args.sentences
        if count < 1:
            raise InputError(f"--sentences is {count} but must be at least 1")
        return (extract(args.model, document, count) for document in documents)

    with slow_imports():
        from ..summarizer import WINDOW, Summarizer

    typed = STANDARD_INPUT in args.files and sys.stdin.isatty()
    summarizer = Summarizer.load(args.model, args.precision, args.device)
    if args.mark and not summarizer.model.has_pointer:
        raise InputError(f"{args.model} has no pointer, so nothing can be marked; leave out --mark")
    return summarizer.stream(documents, 1 if typed else WINDOW, **search_choices(args))


def mark_copies(result: Summary) -> str:
    """Brackets around each word that was more copied than generated."""
    text = result.summary
    for word in reversed(result.words):
        if (word.copied or 0) > 0.5 and any(map(str.isalnum, word.text)):
            text = f"{text[: word.span[0]]}[{word.text}]{text[word.span[1] :]}"
    return text


def summarize(args: argparse.Namespace) -> None:
    """Summarize files or standard input, printing one line for each document.

    A text file is one document, or one a line with --lines. A table has one in each row.
    """
    from tqdm import tqdm

    args.files = args.files or [STANDARD_INPUT]
    for path in args.files:  # before the slow loading of a model
        if path != STANDARD_INPUT and path.stat() and path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path}/*.txt")
    if args.html and args.html.suffix.lower() not in (".html", ".htm"):  # as in --html *.txt
        raise InputError(f"--html would write over {args.html}; give it a name that ends in .html")
    refuse_overwriting(args.files, [args.out, args.html])

    truncated = 0
    # On a terminal the summaries themselves show progress.
    quiet = not sys.stderr.isatty() or (args.out is None and sys.stdout.isatty())
    documents, again = tee(_documents(args))
    with ExitStack() as stack:
        output = stack.enter_context(atomic_output(args.out)) if args.out else sys.stdout
        show = stack.enter_context(standalone_page(args.html)) if args.html else None
        for result in tqdm(_summaries(args, documents), unit=" documents", disable=quiet):
            document = next(again)
            if show:
                show(document, result)
            truncated += result.truncated
            if args.json:
                line = as_json(result)
            else:
                line = mark_copies(result) if args.mark else result.summary
            print(line, file=output, flush=True)
    if truncated and not args.json:
        warn(f"the model read only the start of {truncated} of the documents; --json says which")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "summarize", summarize)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="standard input if none is named")
    add("--model", required=True, help="a model folder, or the baseline `lead` or `textrank`")
    add("--lines", action="store_true", help="each line of a text file is a document")
    add("--out", type=Path, metavar="FILE", help="write here, whole or not at all")
    style = parser.add_mutually_exclusive_group().add_argument
    style("--json", action="store_true", help="one object a line, with each word's provenance")
    style("--mark", action="store_true", help="put [brackets] around copied words")
    add("--html", type=Path, metavar="FILE", help="also write a page that shows each word's source")
    add_device_flags(parser)
    add_search_flags(parser)
    add_reading_flags(parser, pairs=False)

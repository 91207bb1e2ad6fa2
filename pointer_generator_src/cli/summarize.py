"""`pgsum summarize`."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.files import stream_lines
from ..text.outputs import (
    add_overwrite_flag,
    is_stream,
    output_file,
    refuse_overwriting,
    require_replaceable,
)
from ..text.resuming import Note, resumable_output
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
Engine = Callable[[Iterator[str]], Iterator[Summary]]


def _documents(args: argparse.Namespace) -> Iterator[str]:
    from ..corpora.plain import whole_text
    from ..corpora.reading import read_documents

    for path in args.files:
        if path == STANDARD_INPUT:
            lines = stream_lines(sys.stdin.buffer, "standard input", args.encoding or "utf-8")
            yield from lines if args.lines else [whole_text(lines, "standard input")]
        else:
            yield from read_documents(path, args.lines, reading_options(args))


def _load(args: argparse.Namespace) -> tuple[Engine, str]:
    """What summarizes, and a text that tells this model from any other."""
    with slow_imports():
        from ..summarizer import WINDOW, Summarizer

        summarizer = Summarizer.load(args.model, args.precision, args.device)
    is_typed = STANDARD_INPUT in args.files and sys.stdin.isatty()
    engine = partial(summarizer.stream, window=1 if is_typed else WINDOW, **search_choices(args))
    return engine, summarizer.pipeline.identity


def mark_copies(result: Summary) -> str:
    """Brackets around each word that was more copied than generated, or else that has a source."""
    text = result.summary
    for word in reversed(result.words):
        is_copy = word.source is not None if word.copied is None else word.copied > 0.5
        if is_copy and any(map(str.isalnum, word.text)):
            text = f"{text[: word.span[0]]}[{word.text}]{text[word.span[1] :]}"
    return text


def _line(args: argparse.Namespace, result: Summary) -> str:
    if args.json:
        return as_json(result)
    return mark_copies(result) if args.mark else result.summary


def _note(args: argparse.Namespace, result: Summary) -> Note:
    """What is still needed of a result once its line is written."""
    fields = (
        vars(result) if args.html else {"truncated": result.truncated, "warnings": result.warnings}
    )
    return {**fields, "unsupported": result.unsupported}


def _write_lines(args: argparse.Namespace) -> Generator[tuple[str, Note], None, None]:
    """Yields each document and its note, whether this run summarized it or an earlier one did."""
    engine, model = _load(args)
    documents = _documents(args)
    if args.out is None or is_stream(args.out):
        with ExitStack() as stack:
            stream = stack.enter_context(output_file(args.out, False)) if args.out else sys.stdout
            for document, result in _paired(engine, documents):
                print(_line(args, result), file=stream, flush=True)
                yield document, _note(args, result)
        return

    job = (model, search_choices(args), args.precision, args.json, args.mark, bool(args.html))
    with resumable_output(args.out, repr(job), args.overwrite) as output:
        for document in documents:
            note = output.recall(document)
            if note is None:
                documents = chain([document], documents)
                break
            yield document, note
        if output.count:
            print(f"going on after {output.count:,} finished summaries", file=sys.stderr)
        for document, result in _paired(engine, documents):
            note = _note(args, result)
            output.write(document, _line(args, result), note)
            yield document, note


def _paired(engine: Engine, documents: Iterator[str]) -> Iterator[tuple[str, Summary]]:
    ahead, behind = tee(documents)
    return ((next(behind), result) for result in engine(ahead))


def _check_paths(args: argparse.Namespace) -> None:
    """Before the slow loading of a model."""
    for path in args.files:
        if path != STANDARD_INPUT and path.stat() and path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path}/*.txt")
    if args.html and args.html.suffix.lower() not in (".html", ".htm"):  # as in --html *.txt
        raise InputError(f"--html would write over {args.html}; give it a name that ends in .html")
    refuse_overwriting(args.files, [args.out, args.html])
    for path in (args.out, args.html):
        if path and not args.overwrite:
            require_replaceable(path)


def summarize(args: argparse.Namespace) -> None:
    """Summarize files or standard input, printing one line for each document.

    A text file is one document, or one a line with --lines. A table has one in each row.
    """
    from tqdm import tqdm

    args.files = args.files or [STANDARD_INPUT]
    _check_paths(args)

    truncated = 0
    warnings: Counter[str] = Counter()
    first_with: dict[str, int] = {}
    # On a terminal the summaries themselves show progress.
    quiet = not sys.stderr.isatty() or (args.out is None and sys.stdout.isatty())
    with ExitStack() as stack:
        show = args.html and stack.enter_context(standalone_page(args.html, args.overwrite))
        finished = stack.enter_context(closing(_write_lines(args)))
        for number, (document, note) in enumerate(
            tqdm(finished, unit=" documents", disable=quiet, delay=1), 1
        ):
            if show:
                show(document, note)
            truncated += note["truncated"]
            for sentence in note["unsupported"]:
                warn(f"number {number:,}: the document does not seem to support: {sentence}")
            for warning in note["warnings"]:
                warnings[warning] += 1
                first_with.setdefault(warning, number)
    for warning, count in warnings.items():
        others = f" and {count - 1:,} more" if count > 1 else ""
        warn(f"number {first_with[warning]:,}{others}: {warning}")
    if truncated and not args.json:
        warn(f"the model read only the start of {truncated} of the documents; --json says which")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "summarize", summarize)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="standard input if none is named")
    add("--model", required=True, help="a model folder, or the baseline `lead` or `textrank`")
    add("--lines", action="store_true", help="each line of a text file is a document")
    add("--out", type=Path, metavar="FILE", help="write here; a stopped run goes on when rerun")
    style = parser.add_mutually_exclusive_group().add_argument
    style("--json", action="store_true", help="one object a line, with each word's provenance")
    style("--mark", action="store_true", help="put [brackets] around copied words")
    add("--html", type=Path, metavar="FILE", help="also write a page that shows each word's source")
    add_overwrite_flag(parser)
    add_device_flags(parser)
    add_search_flags(parser)
    add_reading_flags(parser, pairs=False)

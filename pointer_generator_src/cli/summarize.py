"""`pgsum summarize`."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from ..documents.document import Document
from ..text.errors import InputError, warn
from ..text.files import stream_lines
from ..text.outputs import add_overwrite_flag, is_stream, output_file
from ..text.resuming import Note, resumable_output
from ..text.summary import Summary
from ..web.page import standalone_page
from .destination import Destination
from .flags import (
    add_command,
    add_device_flags,
    add_model_flag,
    add_reading_flags,
    add_search_flags,
    reading_options,
    search_choices,
)
from .progress import SectionBar
from .spreading import Opener, share_of_the_work

STANDARD_INPUT = Path("-")
SOME_NOT_READ = 1  # an exit status; 2 means that the command did not finish
Engine = Callable[[Iterator[Document]], Iterator[Summary]]


def _documents(args: argparse.Namespace, outputs: set[Path]) -> Iterator[Document]:
    """Only among several files does a bad one give a result of its own."""
    from ..corpora.inputs import numbered, read_file, read_path
    from ..documents.plain import whole_text

    for path in args.files:
        if path == STANDARD_INPUT:
            lines = stream_lines(sys.stdin.buffer, "standard input", args.encoding or "utf-8")
            yield from numbered(lines if args.lines else [whole_text(lines, "standard input")])
        elif args.files[1:] or path.is_dir():
            yield from read_path(path, reading_options(args), args.lines, outputs)
        else:
            yield from read_file(path, reading_options(args), args.lines)


def _is_typed(args: argparse.Namespace) -> bool:
    return STANDARD_INPUT in args.files and sys.stdin.isatty()


def _engine(args: argparse.Namespace, summarizer: Any) -> Engine:
    window = {"window": 1} if _is_typed(args) else {}
    return partial(summarizer.stream, progress=SectionBar(), **window, **search_choices(args))


def _note(args: argparse.Namespace, result: Summary) -> Note:
    """What is still needed of a result once its line is written."""
    fields = (
        vars(result) | {"document": None}  # the page has the text already
        if args.html
        else {"truncated": result.truncated, "warnings": result.warnings}
    )
    return {**fields, "unsupported": result.unsupported}


def _key(document: Document) -> str:
    """All that a finished line depends on, besides the job."""
    return f"{document.id, document.file, document.error, document.pages}{document.text}"


def _write_lines(
    args: argparse.Namespace,
    destination: Destination,
    documents: Iterator[Document],
    summarizer: Any,
) -> Generator[tuple[Document, Note], None, None]:
    """Yields each document and its note, whether this run summarized it or an earlier one did."""
    engine, model = _engine(args, summarizer), summarizer.pipeline.identity
    if args.out is None or is_stream(args.out):
        with ExitStack() as stack:
            stream = stack.enter_context(output_file(args.out, False)) if args.out else sys.stdout
            for document, result in _paired(engine, documents):
                print(destination.line(result), file=stream, flush=True)
                yield document, _note(args, result)
        return

    job = repr((model, search_choices(args), args.precision, destination.form))
    with resumable_output(args.out, job, args.overwrite, destination.convert) as output:
        for document in documents:
            note = output.recall(_key(document))
            if note is None:
                documents = chain([document], documents)
                break
            yield document, note
        if output.count:
            print(f"going on after {output.count:,} finished summaries", file=sys.stderr)
        for document, result in _paired(engine, documents):
            note = _note(args, result)
            output.write(_key(document), destination.line(result), note)
            yield document, note


def _paired(engine: Engine, documents: Iterator[Document]) -> Iterator[tuple[Document, Summary]]:
    ahead, behind = tee(documents)
    return ((next(behind), result) for result in engine(ahead))


def _name(document: Document) -> str:
    """For a message."""
    name = f"number {document.id}" if str(document.id).isdecimal() else str(document.id)
    if document.file is None:
        return name
    return document.file if document.file.endswith(name) else f"{document.file}, {name}"


def summarize(args: argparse.Namespace) -> None:
    """Summarize files, folders or standard input, with one result for each document.

    A PDF, Word, HTML, Markdown, RTF, e-mail or text file is one document. A table has one in each
    row. The exit status is 1 if some files could not be read; each has its reason in the results.
    """
    args.files = args.files or [STANDARD_INPUT]
    with share_of_the_work(args, _is_typed(args)) as open_summarizer:
        if open_summarizer:
            _summarize(args, open_summarizer)


def _summarize(args: argparse.Namespace, open_summarizer: Opener) -> None:
    from tqdm import tqdm

    for path in args.files:
        if path != STANDARD_INPUT and path.stat() and path.is_dir() and not any(path.iterdir()):
            raise InputError(f"{path} is an empty folder; name one that holds documents")
    destination = Destination(args)
    documents = _documents(args, destination.files)
    if STANDARD_INPUT not in args.files:  # a file that cannot be read is refused at once
        documents = chain(list(islice(documents, 1)), documents)

    truncated, unread = 0, 0
    warnings: Counter[str] = Counter()
    first_with: dict[str, str] = {}
    # On a terminal the summaries themselves show progress.
    quiet = not sys.stderr.isatty() or (args.out is None and sys.stdout.isatty())
    with ExitStack() as stack:
        show = args.html and stack.enter_context(standalone_page(args.html, args.overwrite))
        summarizer = stack.enter_context(open_summarizer())
        lines = _write_lines(args, destination, documents, summarizer)
        finished = stack.enter_context(closing(lines))
        for document, note in tqdm(finished, unit=" documents", disable=quiet, delay=1):
            if show:
                show(document.text, note)
            if document.error:
                print(f"not read: {document.error}", file=sys.stderr)
                unread += 1
            truncated += note["truncated"]
            for sentence in note["unsupported"]:
                warn(f"{_name(document)}: the document does not seem to support: {sentence}")
            for warning in note["warnings"]:
                warnings[warning] += 1
                first_with.setdefault(warning, _name(document))
    for warning, count in warnings.items():
        others = f" and {count - 1:,} more" if count > 1 else ""
        warn(f"{first_with[warning]}{others}: {warning}")
    if truncated and not destination.is_json:
        warn(
            f"the model read only the start of {truncated} of the documents; --json says which, "
            "and --whole reads on"
        )
    if unread:
        print(f"error: {unread:,} file(s) could not be read; the rest are done", file=sys.stderr)
        raise SystemExit(SOME_NOT_READ)


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "summarize", summarize)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE_OR_FOLDER", help="or else standard input")
    add_model_flag(parser)
    add("--lines", action="store_true", help="each line of a text file is a document")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help=".txt, .jsonl, .csv, .xlsx or .parquet; a stopped run goes on when rerun",
    )
    style = parser.add_mutually_exclusive_group().add_argument
    style("--json", action="store_true", help="one object a line, with each word's provenance")
    style("--mark", action="store_true", help="put [brackets] around copied words")
    add("--html", type=Path, metavar="FILE", help="also write a page that shows each word's source")
    add_overwrite_flag(parser)
    add_device_flags(parser)
    add(
        "--alone", action="store_true", help="under torchrun or srun, share no work with the others"
    )
    add_search_flags(parser)
    add("--id-column", metavar="NAME", help="the column that names a table's rows")
    add_reading_flags(parser, pairs=False)

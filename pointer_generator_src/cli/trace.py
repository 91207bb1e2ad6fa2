"""`pgsum trace`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..text.errors import InputError, warn
from ..text.outputs import add_overwrite_flag, refuse_overwriting
from ..text.summary import Trace, as_json
from ..web.page import standalone_page
from .flags import add_command, add_device_flags, add_model_flag, add_reading_flags, reading_options
from .startup import slow_imports

_SHOWN_SOURCES, _LEAST_SHOWN = 3, 0.05


def _report(result: Trace) -> Iterator[str]:
    for each in result.evidence:
        sentence = " ".join(result.summary[slice(*each.span)].split())
        yield sentence if each.supported else f"NOT SUPPORTED: {sentence}"
        for rank, source in enumerate(each.sources[:_SHOWN_SOURCES]):
            if not rank or source.score >= _LEAST_SHOWN:
                yield f"    {source.score:.2f}  {source.quoted()}"
        yield ""
    yield f"Names and numbers that the document lacks: {', '.join(result.missing) or 'none'}"


def trace(args: argparse.Namespace) -> None:
    """Show the sources of a summary that anyone wrote, and what its document does not support."""
    with slow_imports():
        from ..corpora.inputs import read_file
        from ..summarizer import Summarizer

        texts = []
        for path in (args.file, args.summary):
            found = list(read_file(path, reading_options(args)))
            if len(found) != 1 or not found[0].text.strip():
                raise InputError(f"{path} must hold one text; it is empty, or has several rows")
            texts += found
        refuse_overwriting([args.file, args.summary], [args.html])
        summarizer = Summarizer.load(args.model, args.precision, args.device)
    document, summary = texts
    result = summarizer.trace(document, summary.text)
    for warning in result.warnings:
        warn(f"{args.file}: {warning}")
    if args.html:
        with standalone_page(args.html, args.overwrite) as show:
            show(document.text, vars(result) | {"document": None})
    print(as_json(result) if args.json else "\n".join(_report(result)))


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "trace", trace)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the document")
    add("--summary", type=Path, required=True, metavar="FILE", help="its summary")
    add_model_flag(parser)
    add("--json", action="store_true", help="print one object, with every source sentence")
    add("--html", type=Path, metavar="FILE", help="also write a page that shows each word's source")
    add_overwrite_flag(parser)
    add_device_flags(parser)
    add_reading_flags(parser, pairs=False)

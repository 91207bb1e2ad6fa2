"""`pgsum score`."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..text.errors import InputError
from ..text.files import zip_lines
from ..text.outputs import add_overwrite_flag, output_file, refuse_overwriting
from .flags import add_command, encoding
from .startup import slow_imports

MAX_SUMMARY_CHARACTERS = 10_000  # ROUGE-L, W and SU take time by the square of the length


def _table(scores: dict[str, Any]) -> str:
    lines = []
    for name, value in scores.items():
        if name != "intervals":
            shown = (
                "n/a" if value is None else f"{value:.2f}" if isinstance(value, float) else value
            )
            interval = scores["intervals"].get(name)
            lines.append(
                f"{name:<18}{shown:>7}"
                + ("  ({:.2f} to {:.2f})".format(*interval) if interval else "")
            )
    return "\n".join(lines)


def score(args: argparse.Namespace) -> None:
    """Score summaries with ROUGE and BLEU, and against their documents.

    Each file has one text a line. Scores run from 0 to 100, with 95% intervals for ROUGE.
    """
    from ..documents.plain import text_lines

    refuse_overwriting([args.hypotheses, args.references, args.documents], [args.out])
    paths = args.hypotheses, args.references
    hypotheses, references = (list(text_lines(path, args.encoding)) for path in paths)
    for number, pair in enumerate(zip_lines(hypotheses, references, *paths), 1):
        for path, text in zip(paths, pair, strict=True):
            if len(text) > MAX_SUMMARY_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: a summary may have at most "
                    f"{MAX_SUMMARY_CHARACTERS:,} characters; is this a file of documents?"
                )
    if not hypotheses:
        raise InputError(f"{args.hypotheses} is empty; it needs one summary a line")

    with slow_imports():
        from ..evaluation.report import score_summaries, score_support

    scores = score_summaries(hypotheses, references)
    if args.documents:
        documents = text_lines(args.documents, args.encoding)
        scores |= score_support(zip_lines(hypotheses, documents, args.hypotheses, args.documents))
    if args.out:
        with output_file(args.out, args.overwrite) as output:
            print(json.dumps(scores), file=output)
    print(json.dumps(scores) if args.json else _table(scores))


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "score", score)
    add = parser.add_argument
    add("--hypotheses", type=Path, required=True, metavar="H", help="the summaries to score")
    add("--references", type=Path, required=True, metavar="R", help="the right summaries")
    add("--documents", type=Path, metavar="D", help="adds novelty, repetition and support")
    add("--json", action="store_true", help="print one JSON object instead of a table")
    add("--out", type=Path, metavar="FILE", help="also write that object here")
    add("--encoding", type=encoding, metavar="NAME", help="the files' encoding, such as cp1252")
    add_overwrite_flag(parser)

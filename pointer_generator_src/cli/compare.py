"""`pgsum compare`."""

import argparse
import json
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..corpora.records import Record
from ..text.errors import InputError
from ..text.preprocess import positive
from .flags import add_command, add_device_flags, add_reading_flags, reading_options
from .startup import slow_imports

_SHOWN_CHARACTERS, _COLUMNS = 300, 100


def _pairs(args: argparse.Namespace) -> list[tuple[str, str]]:
    """A split that the data lacks is drawn as `pgsum train` draws it, so no model has seen it."""
    from ..corpora.reading import read_corpus
    from ..corpora.splitting import read_split, write_corpus

    def records() -> Iterable[Record]:
        return read_corpus(args.data, reading_options(args))

    if given := [record[:2] for record in records() if args.split in ("all", record.split)]:
        return given
    with tempfile.TemporaryDirectory() as folder:
        if (
            args.split
            in write_corpus(records(), Path(folder), args.seed, args.max_train_pairs).drawn
        ):
            print(
                f"the {args.split} pairs are drawn with seed {args.seed}; to score every pair, "
                "pass --split all",
                file=sys.stderr,
            )
        return list(read_split(Path(folder), args.split))


def _example(lines: dict[str, str]) -> str:
    width = max(map(len, lines)) + 2
    columns = max(_COLUMNS, width + 40)
    return "\n".join(
        textwrap.fill(
            " ".join(text.split()) or "(empty)",
            columns,
            initial_indent=name.ljust(width),
            subsequent_indent=" " * width,
        )
        for name, text in lines.items()
    )


def _summaries(model: str, documents: Sequence[str], args: argparse.Namespace) -> list[str]:
    from tqdm import tqdm

    from ..summarizer import Summarizer

    with slow_imports():
        results = Summarizer.load(model, args.precision, args.device).stream(documents)
    return list(map(str, tqdm(results, model, len(documents), leave=False, disable=None)))


def compare(args: argparse.Namespace) -> None:
    """Score models on one test set, beside the baselines, with intervals and examples.

    Each system is set against the first model, and the baselines get that model's length.
    """
    from ..evaluation import comparison
    from ..pipelines.rivals import matched_baselines

    pairs = [pair for pair in _pairs(args) if pair[1].strip()]
    if not pairs:
        raise InputError(f"{args.data} has no {args.split} pair with a summary to score against")
    documents, references = zip(*comparison.spread(pairs, args.limit or len(pairs)), strict=True)
    written = {model: _summaries(model, documents, args) for model in dict.fromkeys(args.model)}
    baselines = matched_baselines(documents, written[args.model[0]])
    standings = comparison.compare(written | baselines, references)
    if args.json:
        print(json.dumps({"count": len(documents), "systems": [x._asdict() for x in standings]}))
        return
    for index in comparison.spread(range(len(documents)), max(0, args.examples)):
        text = documents[index]
        opening = text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS)
        own = {name: summaries[index] for name, summaries in written.items()}
        print(_example({"document": opening, "reference": references[index], **own}), end="\n\n")
    print(f"on {len(documents):,} documents:", comparison.table(standings), sep="\n")
    print(comparison.verdict(standings))


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "compare", compare)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="anything that `pgsum train` takes")
    add("--model", action="append", required=True, help="as for `summarize`; may be repeated")
    add("--split", choices=["test", "validation", "all"], default="test", help="the pairs (test)")
    add(
        "--seed",
        type=int,
        default=1,
        metavar="N",
        help="the one that training drew splits with (1)",
    )
    add("--max-train-pairs", type=positive, metavar="N", help="if training had that limit too")
    add("--limit", type=positive, metavar="N", help="score only N pairs, from all over the split")
    add("--examples", type=int, default=3, metavar="N", help="to show side by side (3)")
    add("--json", action="store_true", help="print one JSON object instead")
    add_reading_flags(parser, pairs=True)
    add_device_flags(parser)

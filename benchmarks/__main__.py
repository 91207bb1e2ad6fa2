"""Measure speed and quality, taking turns with the other engines."""

import argparse
import importlib
import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pointer_generator_src import Summarizer

from . import (
    bart,
    coverage,
    decode,
    fine_tuning,
    leads,
    presets,
    quality,
    serving,
    text,
    train,
    width,
)
from .harness import describe_machine


def _late(module: str) -> Any:
    """For the parts that load torch into this process, which the others keep it out of."""
    return importlib.import_module(f".{module}", __package__)


def list_parts(args: argparse.Namespace) -> dict[str, Callable[[Path], None]]:
    """Each takes a folder to work in. Those that load a model into this process come last."""
    xsum, reuters, inshorts, scitldr, cnndm = (
        args.data.resolve() / name for name in ("xsum", "reuters", "inshorts", "scitldr", "cnndm")
    )
    device, rounds = args.device, args.rounds
    small = partial(presets.compare, preset="small")

    def with_bart(part: str, *arguments: object) -> Callable[[Path], None]:
        def run(_: Path) -> None:
            module, function = part.split(".")
            getattr(_late(module), function)(Summarizer.load(device=device), *arguments)

        return run

    return {
        "peer": lambda folder: bart.compare_speed(folder, cnndm, rounds),
        "first": lambda folder: bart.time_start(folder, cnndm, rounds),
        "rounding": lambda folder: bart.compare_quality(folder, cnndm, args.articles),
        "fixed": lambda folder: decode.compare(folder, xsum, None, device, rounds),
        "real": lambda folder: decode.compare(folder, xsum, args.articles, device, rounds),
        "precision": lambda folder: quality.compare(folder, reuters, device),
        "update": lambda folder: train.compare_steps(folder, xsum, device, rounds),
        "epoch": lambda folder: train.compare_epochs(folder, reuters, device, args.epochs),
        "tuning": lambda folder: fine_tuning.compare(folder, reuters, rounds),
        "markers": lambda folder: text.compare_preprocessing(folder, xsum, rounds),
        "prepare": lambda folder: text.time_preparation(folder, xsum),
        "http": lambda folder: serving.compare(folder, inshorts, xsum, rounds),
        "reuters": partial(small, corpus=reuters, tokenizers=["pieces"]),
        "inshorts": partial(small, corpus=inshorts, tokenizers=["words"]),
        "scitldr": partial(small, corpus=scitldr, tokenizers=["words"]),
        "csl": partial(small, corpus=args.data.resolve() / "csl"),
        "bart": partial(presets.compare, corpus=reuters, preset="bart"),
        "bart-inshorts": partial(presets.compare, corpus=inshorts, preset="bart"),
        "leads": lambda folder: leads.score_leads(folder, args.data),
        "coverage": lambda folder: coverage.compare(
            folder, coverage.write_lists(folder / "lists"), "lstm-tiny", 600
        ),
        "coverage-cnndm": partial(coverage.compare, corpus=cnndm, preset="lstm-tiny"),
        "coverage-reuters": partial(coverage.compare, corpus=reuters, preset="lstm-tiny"),
        "start": lambda folder: width.time_start(folder, xsum, rounds),
        "width": lambda folder: width.compare(folder, args.data.resolve() / args.corpus),
        "book": lambda folder: _late("documents").time_lengths(
            folder, args.data.resolve() / "long"
        ),
        "formats": lambda folder: _late("files").time_formats(folder, xsum),
        "interfaces": lambda folder: _late("files").time_bart(folder, args.data.resolve()),
        "lstm": lambda _: _late("lstm").compare(cnndm, device, rounds),
        "long": lambda folder: _late("rewriter").time_generated(folder),
        "stages": lambda folder: _late("rewriter").compare_stages(folder, cnndm),
        "rewriter": lambda _: _late("rewriter").compare_speed(cnndm, args.articles, device, rounds),
        "faithful": lambda folder: presets.compare_faithful(folder, inshorts, "small", rounds),
        "sourcesum": with_bart("sources.rank_sources", args.data / "sourcesum" / "pairs.jsonl"),
        "support": with_bart("sources.compare_faithful", cnndm, args.articles, 100),
        "lengths": with_bart("sources.meet_lengths", cnndm, args.articles),
        "whole": with_bart("documents.compare_long", args.data / "long"),
        "joined": with_bart("documents.cover_joined", cnndm),
        "pages": lambda _: _late("documents").score_pages(args.data / "documents"),
        "imported": lambda folder: _late("pretrained").compare(
            folder, cnndm, args.articles, device
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="holds xsum, reuters, inshorts, scitldr, csl and cnndm")
    add("--only", nargs="+", metavar="PART", help="docs/benchmarks.md names the parts")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--rounds", type=int, default=3, help="turns for each side; medians are reported")
    add("--articles", type=int, default=96, help="real articles to decode")
    add("--corpus", default="xsum", help="the folder of DATA for the part `width`")
    add("--epochs", type=int, default=4)
    add("--keep", type=Path, metavar="FOLDER", help="work here, and reuse the presets' models")
    args = parser.parse_args()
    parts = list_parts(args)
    for name in set(args.only or ()) - parts.keys():
        parser.error(f"{name} is not one of {', '.join(parts)}")
    logging.basicConfig(level=logging.WARNING)  # or fairseq turns on debug output
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    describe_machine()
    for name in args.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args.keep.resolve() if args.keep else Path(folder))


main()

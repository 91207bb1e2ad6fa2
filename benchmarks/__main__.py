"""Time decoding, training and text preparation, taking turns with the other engines."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import decode, quality, text, train
from .harness import describe_machine


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        "fixed": lambda folder: decode.compare(folder, args.xsum, None, args.device, args.rounds),
        "real": lambda folder: decode.compare(
            folder, args.xsum, args.articles, args.device, args.rounds
        ),
        "quality": lambda folder: quality.compare(folder, args.reuters, args.device),
        "update": lambda folder: train.compare_steps(folder, args.xsum, args.device, args.rounds),
        "epoch": lambda folder: train.compare_epochs(
            folder, args.reuters, args.device, args.epochs
        ),
        "markers": lambda folder: text.compare_preprocessing(folder, args.xsum, args.rounds),
        "prepare": lambda folder: text.time_preparation(folder, args.xsum),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--xsum", type=Path, required=True, help="a sample of XSum as the six files")
    add("--reuters", type=Path, required=True, help="Reuters-21578 bodies and titles, likewise")
    add("--only", nargs="+", choices=parts, default=list(parts))
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--rounds", type=int, default=3, help="turns for each side; medians are reported")
    add("--articles", type=int, default=96, help="real articles to decode")
    add("--epochs", type=int, default=4)
    args = parser.parse_args()
    args.xsum, args.reuters = args.xsum.resolve(), args.reuters.resolve()
    describe_machine()
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


main()

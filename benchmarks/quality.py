"""What each precision costs in ROUGE, on a model just wide enough for `auto` to leave fp32."""

import json
import sys
from functools import partial
from pathlib import Path

from . import workloads
from .harness import print_table, run

TRAINING = (
    "LAYERS=2 WIDTH=256 FEED_FORWARD_WIDTH=512 HEADS=4 BATCHES_PER_UPDATE=1 BATCH_TOKENS=2048 "
    "UPDATES=1500 WARMUP_UPDATES=200 LEARNING_RATE=0.0015 UPDATES_PER_CHECKPOINT=500"
)


def compare(folder: Path, reuters: Path, device: str) -> None:
    work = workloads.prepare_for_example(reuters, folder)
    workloads.run_stage(
        "train", TRAINING + (" CUDA_VISIBLE_DEVICES=" if device == "cpu" else ""), work
    )
    pgsum, test = (
        partial(run, sys.executable, "-m", "pointer_generator_src.cli"),
        folder / "lower" / "test",
    )
    rows: list[list[object]] = [["", "ROUGE-1", "ROUGE-2", "ROUGE-L", "whole command, s"]]
    for precision in ("fp32", "auto"):
        flags = ["--model", work / "model", "--precision", precision, "--device", device]
        timed = pgsum(
            "summarize", f"{test}.document", "--lines", "--out", folder / precision, *flags
        )
        printed = pgsum(
            "score", "--hypotheses", folder / precision, "--references", f"{test}.summary", "--json"
        )
        scores = json.loads(printed.output)
        rows.append(
            [
                precision,
                scores["rouge1"],
                scores["rouge2"],
                scores["rougeL"],
                f"{timed.seconds:.1f}",
            ]
        )
    print_table("Reuters test set, by --precision", rows)

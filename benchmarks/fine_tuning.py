"""The preset `bart` beside transformers' `Seq2SeqTrainer`, in pairs a second."""

import re
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from pointer_generator_src.evaluation.curves import read_values

from . import workloads
from .harness import Run, alternate, median, print_table, run

UPDATES, WARM_UP = 30, 10  # the log has a line for every ten


def _ours(work: Path, settings: str) -> Run:
    """With the peer's last line."""
    shutil.rmtree(work / "checkpoints", ignore_errors=True)
    budget = f"UPDATES={UPDATES} MINUTES=0 ROUGE_SAMPLE=0 VALIDATION_PAIRS=10"
    shutil.rmtree(work / "model", ignore_errors=True)
    timed = workloads.run_stage("train", f"PRESET=bart {budget} {settings}", work)
    log = (work / "checkpoints" / "train.log").read_text().splitlines()
    lines = [read_values(line)[1] for line in log if "train_inner" in line]
    lines = [values for values in lines if values["num_updates"] > WARM_UP]
    rate = mean(each["bsz"] for each in lines) / mean(each["wpb"] / each["wps"] for each in lines)
    return Run(f"{rate} pairs a second", timed.seconds, timed.megabytes)


def _rate(result: Run) -> float:
    return float(re.findall(r"([\d.]+) pairs a second", result.output)[-1])


def compare(folder: Path, corpus: Path, rounds: int) -> None:
    work = folder / "fine-tuning"
    workloads.run_stage("prepare", "PRESET=bart", corpus, work)
    peer = partial(run, sys.executable, "-m", "benchmarks.trainer_peer", work / "prepared" / "bin")
    sides: dict[str, Callable[[], Run]] = {
        "Seq2SeqTrainer": partial(peer, "all"),
        "Seq2SeqTrainer, with our adapters from peft": partial(peer, "adapters"),
        "ours, ADAPTER_RANK=0": partial(_ours, work, "ADAPTER_RANK=0"),
        "ours": partial(_ours, work, ""),
    }
    runs = alternate(sides, rounds)
    rates = {name: median(found, _rate) for name, found in runs.items()}
    best_peer = max(rate for name, rate in rates.items() if not name.startswith("ours"))
    rows = [("", "pairs a second", "of the best peer's", "peak MB")]
    for name, rate in rates.items():
        megabytes = median(runs[name], lambda result: result.megabytes)
        rows.append((name, f"{rate:.1f}", f"{rate / best_peer:.2f}x", f"{megabytes:.0f}"))
    print_table(f"Fine-tuning bart-base on {corpus.name}", rows)

"""ROUGE after ten minutes of training: our presets, each without its pointer, and the example."""

import json
import re
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pointer_generator_src.pipelines.rivals import matched_baselines
from pointer_generator_src.text.files import read_lines

from . import workloads
from .harness import example_folder, pgsum, print_table, run_fairseq
from .train import SCHEDULE, SMALL_MODEL

MINUTES = 10
ROUGES = ("rouge1", "rouge2", "rougeL")
HEADER = ("", "ROUGE-1", "ROUGE-2", "ROUGE-L", "updates", "training, s")


def score(hypotheses: Path, corpus: Path) -> dict[str, float]:
    sides = ["--references", corpus / "test.summary", "--documents", corpus / "test.document"]
    return json.loads(pgsum("score", "--hypotheses", hypotheses, *sides, "--json"))


def _row(name: str, scores: dict[str, float], log: str) -> list[object]:
    updates = re.findall(r"num_updates\W+(\d+)", log)[-1]
    seconds = float(re.findall(r"done training in ([0-9.]+)", log)[-1])
    row = [name, *(scores[key] for key in ROUGES), updates, round(seconds)]
    print(*row, file=sys.stderr)
    return row


def _ours(name: str, corpus: Path, work: Path, preset: str, *flags: object) -> list[object]:
    pgsum("train", corpus, "--out", work, "--preset", preset, "--minutes", MINUTES, "--", *flags)
    scores = json.loads((work / "scores.json").read_text())
    return _row(name, scores, (work / "train.log").read_text())


def _best_lead(corpus: Path, work: Path) -> list[object]:
    """By sentences or by words, at the length of the summaries in `work`."""
    documents = list(read_lines(corpus / "test.document"))
    rivals = matched_baselines(documents, list(read_lines(work / "summaries.txt")))
    rows: list[list[Any]] = []
    for name in (name for name in rivals if name.startswith("the first")):
        workloads.write_lines(work / "lead.txt", rivals[name])
        scores = score(work / "lead.txt", corpus)
        rows.append([name, *(scores[key] for key in ROUGES), "", ""])
    return max(rows, key=lambda row: row[1])


def _example(corpus: Path, work: Path, tokenizer: str) -> list[object]:
    """Its best checkpoint is searched by our code, which finds the same summaries sooner."""
    binarized = workloads.prepare_for_example(corpus, work, tokenizer) / "prepared" / "bin"
    flags = [
        flag for flag in (*workloads.XSUM_MODEL, *SCHEDULE, *SMALL_MODEL) if flag != "--no-save"
    ]
    log = run_fairseq(
        "train",
        *(binarized, "--user-dir", example_folder() / "pointer_generator_src", *flags),
        *"--criterion label_smoothed_cross_entropy --optimizer adam --patience 2".split(),
        *("--no-epoch-checkpoints", "--stop-time-hours", MINUTES / 60, "--save-dir", work),
    ).output
    pgsum(
        "export",
        work / "checkpoint_best.pt",
        "--data",
        binarized,
        "--out",
        work / "model",
        "--overwrite",
        "--no-faithful",
    )
    documents, summaries = work / "lower" / "test.document", work / "summaries.txt"
    pgsum("summarize", documents, "--lines", "--model", work / "model", "--out", summaries)
    return _row(f"the example, {tokenizer}", score(summaries, corpus), log)


def compare(folder: Path, corpus: Path, preset: str, tokenizers: Sequence[str] = ()) -> None:
    """The example is trained once with each of `tokenizers`."""
    folder = folder / corpus.name
    rows: list[Sequence[object]] = [
        HEADER,
        _ours(preset, corpus, folder / preset, preset),
        _best_lead(corpus, folder / preset),
        _ours(
            "generation forced",
            corpus,
            folder / f"{preset}-forced",
            preset,
            "--force-generation",
            1,
        ),
        *(_example(corpus, folder / f"example-{kind}", kind) for kind in tokenizers),
    ]
    print_table(f"{corpus.name}, test set", rows)


def compare_faithful(folder: Path, corpus: Path, preset: str, rounds: int) -> None:
    from pointer_generator_src import Summarizer

    work = folder / corpus.name / preset
    pgsum("train", corpus, "--out", work, "--preset", preset, "--minutes", MINUTES)
    summarizer = Summarizer.load(work / "model")
    documents = list(read_lines(corpus / "test.document"))
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for _ in range(rounds + 1):  # the first is a warm-up
        for faithful, times in seconds.items():
            start = time.perf_counter()
            summaries = summarizer.summarize(documents, faithful=faithful)
            times.append(time.perf_counter() - start)
            workloads.write_lines(work / f"faithful-{faithful}", list(map(str, summaries)))
    keys = (*ROUGES, "numbers", "supported_numbers", "names", "supported_names")
    rows: list[Sequence[object]] = [("--faithful", *keys, "seconds")]
    for faithful, times in seconds.items():
        scores = score(work / f"faithful-{faithful}", corpus)
        rows.append(
            (faithful, *(scores[key] for key in keys), f"{statistics.median(times[1:]):.2f}")
        )
    print_table(f"{corpus.name}, test set, {preset}", rows)

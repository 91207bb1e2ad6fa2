"""Our --user-dir and preprocess.py beside the example's, on the same command lines."""

import argparse
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from pointer_generator_src.text.vocabulary import Vocabulary

from . import workloads
from .harness import (
    OURS,
    ROOT,
    Run,
    alternate,
    describe_machine,
    example_folder,
    median,
    print_table,
    run,
    run_fairseq,
)


def _decoding_seconds(result: Run) -> float:
    return float(re.findall(r"translation time: ([0-9.]+)", result.output)[-1])


def _hypotheses(result: Run) -> list[str]:
    return re.findall(r"^H-\d+\t\S+\t(.*)$", result.output, re.MULTILINE)


def compare_decoding(title: str, checkpoint: Path, source: Path, rounds: int) -> None:
    flags = [
        *(checkpoint.parent, "--path", checkpoint, "--input", source, "-s", "src", "-t", "tgt"),
        *("--beam", workloads.BEAM, "--batch-size", workloads.BATCH, "--buffer-size", 200, "--cpu"),
        *("--min-len", workloads.OUTPUT_TOKENS, "--max-len-b", workloads.OUTPUT_TOKENS),
    ]
    folders = {"example": example_folder() / "pointer_generator_src", "ours": OURS}
    sides = {
        name: partial(run_fairseq, "interactive", *flags, "--user-dir", folder)
        for name, folder in folders.items()
    }
    runs = alternate(dict(sides), rounds)
    rows: list[list[object]] = [["", "example", "ours", "ratio"]]
    for name, measure in (
        ("decoding, s", _decoding_seconds),
        ("whole command, s", lambda result: result.seconds),
        ("peak memory, MB", lambda result: result.megabytes),
    ):
        theirs, ours = (median(runs[side], measure) for side in folders)
        rows.append([name, f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.2f}"])
    print_table(title, rows)
    pairs = list(zip(*(_hypotheses(runs[side][0]) for side in folders), strict=True))
    print(f"\n{sum(a == b for a, b in pairs)} of {len(pairs)} summaries are the same")


def compare_preprocessing(folder: Path, data: Path, vocabulary: Vocabulary, rounds: int) -> None:
    words = workloads.write_lines(folder / "words", list(vocabulary.counts))
    scripts = {"example": example_folder() / "preprocess.py", "ours": ROOT / "preprocess.py"}
    rows: list[list[object]] = [["", "example, s", "ours, s", "ratio", "same output"]]
    for name, documents in (
        (
            "2,000 documents of 400 random words",
            workloads.synthetic_documents(vocabulary, 2000, 400, 400),
        ),
        ("real articles", workloads.real_documents(data, 2000)),
    ):
        flags = ["--source", workloads.write_lines(folder / "text", documents), "--vocab", words]
        sides = {
            side: partial(run, sys.executable, script, *flags, "--source-out", folder / side)
            for side, script in scripts.items()
        }
        runs = alternate(dict(sides), rounds)
        theirs, ours = (median(runs[side], lambda result: result.seconds) for side in scripts)
        same = (folder / "example").read_bytes() == (folder / "ours").read_bytes()
        rows.append([name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.0f}", same])
    print_table("preprocess.py", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="XSum as {train,test}.{document,summary}")
    parser.add_argument("--articles", type=int, default=128, help="real articles to decode")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["fixed", "real", "preprocess"])
    args = parser.parse_args()
    describe_machine()
    vocabulary = workloads.build_vocabulary(args.data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if args.only in (None, "preprocess"):
            compare_preprocessing(folder, args.data, vocabulary, args.rounds)
        if args.only == "preprocess":
            return
        checkpoint = workloads.write_untrained_model(folder, vocabulary)
        for kind, documents in (
            ("fixed", workloads.synthetic_documents(vocabulary, workloads.BATCH, 380, 480)),
            ("real", workloads.real_documents(args.data, args.articles)),
        ):
            if args.only in (None, kind):
                source = workloads.write_marked(folder / "source", documents, vocabulary)
                title = f"fairseq-interactive, {kind} workload, {len(documents)} documents"
                compare_decoding(title, checkpoint, source, args.rounds)


if __name__ == "__main__":
    main()

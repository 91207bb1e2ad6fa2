"""preprocess.py beside the example's, and the preparation of a corpus of full XSum's size."""

import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from pointer_generator_src.text.files import read_lines

from . import workloads
from .harness import ROOT, alternate, example_folder, median, print_table, run

XSUM_SIZES = {"train": 204_045, "validation": 11_332, "test": 11_334}


def compare_preprocessing(folder: Path, data: Path, rounds: int) -> None:
    vocabulary = workloads.build_vocabulary(data)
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


def time_preparation(folder: Path, data: Path) -> None:
    """The sample is repeated, and each copy of an article gets five words that no other has."""
    for split, size in XSUM_SIZES.items():
        for side, extra in (("document", 5), ("summary", 0)):
            lines = islice(cycle(read_lines(data / f"{split}.{side}")), size)
            with open(folder / f"{split}.{side}", "w", encoding="utf-8") as output:
                for number, line in enumerate(lines):
                    print(
                        *(f"{split}{number}x{index}" for index in range(extra)), line, file=output
                    )
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
    result = workloads.run_stage("prepare", "PRESET=xsum", folder, folder / "work")
    print_table(
        f"scripts/prepare.sh on {sum(XSUM_SIZES.values()):,} articles, {megabytes:.0f} MB",
        [
            ["seconds", "peak memory of any process, MB"],
            [f"{result.seconds:.0f}", f"{result.megabytes:.0f}"],
        ],
    )

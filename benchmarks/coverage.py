"""What a second phase with coverage does to repetition and ROUGE, with n-gram blocking off."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from pointer_generator_src.corpora.splitting import open_splits, write_pair

from . import workloads
from .harness import print_table
from .presets import ROUGES

KEYS = ("repeated_3grams", *ROUGES)
SETTINGS = "NO_REPEAT_NGRAM_SIZE=0 MAX_LENGTH=60 MAX_TARGET_TOKENS=60"


def write_lists(folder: Path) -> Path:
    """A summary has a sentence for each of its document's winners, in no fixed order.

    So the next sentence does not follow from the last one: a model must know what it has said.
    """
    generator = random.Random(1)
    sizes = {"train": 4000, "validation": 100, "test": 200}

    def name() -> str:
        letters = (generator.choice("bdfgklmnprst") + generator.choice("aeiou") for _ in range(3))
        return "".join(letters).capitalize()

    folder.mkdir(parents=True, exist_ok=True)
    with open_splits(folder, sizes) as outputs:
        for split, size in sizes.items():
            for _ in range(size):
                wins = [f"{name()} won in {name()}." for _ in range(generator.randint(3, 5))]
                losses = [f"{name()} lost in {name()}." for _ in range(generator.randint(1, 3))]
                orders = (generator.sample(items, len(items)) for items in (wins + losses, wins))
                write_pair(outputs[split], map(" ".join, orders))
    return folder


def compare(folder: Path, corpus: Path, preset: str, updates: int = 200) -> None:
    """The second run reuses the first phase of the first."""
    work = folder / f"{corpus.name}-{preset}"
    rows: list[Sequence[object]] = [("coverage weight", *KEYS)]
    for weight in (0, 1):
        workloads.run_stage(
            "xsum",
            f"PRESET={preset} {SETTINGS} COVERAGE_WEIGHT={weight} COVERAGE_UPDATES={updates}",
            corpus,
            work,
        )
        scores = json.loads((work / "scores.json").read_text())
        rows.append((weight, *(scores[key] for key in KEYS)))
    print_table(f"{preset} on {corpus.name}", rows)

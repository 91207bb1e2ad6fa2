"""fairseq-train with our criterion and optimizer, beside the example with fairseq's."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median as middle

from pointer_generator_src.text.vocabulary import Vocabulary

from . import workloads
from .harness import (
    OURS,
    Run,
    alternate,
    example_folder,
    has_fast_bf16,
    median,
    print_table,
    run_fairseq,
)

SCHEDULE = (
    "-s src -t tgt --label-smoothing 0.1 --weight-decay 0.01 --clip-norm 0.1 --no-save "
    "--lr-scheduler inverse_sqrt --required-batch-size-multiple 1 --log-format json "
    "--num-workers 0 --distributed-world-size 1"
).split()
SMALL_MODEL = (
    "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 128 --encoder-ffn-embed-dim 512 "
    "--encoder-attention-heads 4 --decoder-attention-heads 4 --source-position-markers 100 "
    "--lr 0.002 --warmup-updates 300 --max-tokens 4096"
).split()


def _sides(flags: list[object], device: str) -> dict[str, Callable[[], Run]]:
    common = [*workloads.XSUM_MODEL, *SCHEDULE, *flags, *(["--cpu"] if device == "cpu" else [])]
    train = partial(run_fairseq, "train", *common)
    stock = "--criterion label_smoothed_cross_entropy --optimizer adam".split()
    ours = "--task pointer_generator --criterion pointer_generator --optimizer fused_adam".split()
    sides: dict[str, Callable[[], Run]] = {
        "example": partial(train, *stock, "--user-dir", example_folder() / "pointer_generator_src"),
        "ours, fp32": partial(train, *ours, "--user-dir", OURS),
    }
    if has_fast_bf16(device):
        sides["ours, bf16"] = partial(train, *ours, "--user-dir", OURS, "--autocast", "bf16")
    else:
        print(f"this {device} has no bf16 instructions, so bf16 is not timed")
    return sides


def _logged(result: Run, key: str) -> list[dict[str, str]]:
    entries = map(json.loads, re.findall(r'\{"epoch".*\}', result.output))
    return [entry for entry in entries if key in entry]


def step_seconds(result: Run) -> float:
    """The first two updates are warm-up."""
    return middle(float(entry["wpb"]) / float(entry["wps"]) for entry in _logged(result, "wps")[2:])


def step_sides(
    folder: Path, vocabulary: Vocabulary, device: str, sizes: Sequence[str] = ()
) -> dict[str, Callable[[], Run]]:
    documents = workloads.synthetic_documents(vocabulary, 9, 435, 455)
    workloads.write_marked(folder / "train.src-tgt.src", documents, vocabulary)
    workloads.write_marked(
        folder / "train.src-tgt.tgt", [" ".join(d.split()[:24]) for d in documents], vocabulary
    )
    for side in ("src", "tgt"):
        vocabulary.write(folder / f"dict.{side}.txt")
    flags = "--dataset-impl raw --batch-size 9 --lr 0.001 --warmup-updates 500 --log-interval 1"
    updates = ["--max-update", 5 if device == "cpu" else 50, "--disable-validation"]
    return _sides([folder, "--save-dir", folder, *flags.split(), *updates, *sizes], device)


def compare_steps(folder: Path, xsum: Path, device: str, rounds: int) -> None:
    runs = alternate(step_sides(folder, workloads.build_vocabulary(xsum), device), rounds)
    seconds = {name: median(found, step_seconds) for name, found in runs.items()}
    memory = {name: median(found, lambda run: run.megabytes) for name, found in runs.items()}
    rows = [("", "seconds", "speed", "peak memory, MB", "of the example's")]
    for name in runs:
        speed, share = seconds["example"] / seconds[name], memory[name] / memory["example"]
        rows.append(
            (name, f"{seconds[name]:.2f}", f"{speed:.2f}x", f"{memory[name]:.0f}", f"{share:.2f}")
        )
    print_table("One update of the XSum model: 9 documents of about 445 tokens", rows)


def compare_epochs(folder: Path, reuters: Path, device: str, epochs: int) -> None:
    def epoch_seconds(result: Run) -> float:
        return float(re.findall(r"done training in ([0-9.]+)", result.output)[-1]) / epochs

    binarized = workloads.prepare_for_example(reuters, folder) / "prepared" / "bin"
    flags = [binarized, "--save-dir", folder, *SMALL_MODEL, "--max-epoch", epochs]
    runs = alternate(_sides(flags, device), 1)
    seconds = {name: median(found, epoch_seconds) for name, found in runs.items()}
    rows = [("", "seconds an epoch", "speed", "validation NLL after each epoch, bits")]
    for name, found in runs.items():
        losses = ", ".join(entry["valid_nll_loss"] for entry in _logged(found[0], "valid_nll_loss"))
        rows.append(
            (name, f"{seconds[name]:.1f}", f"{seconds['example'] / seconds[name]:.2f}x", losses)
        )
    print_table(f"The small model on Reuters, {epochs} epochs with validation", rows)

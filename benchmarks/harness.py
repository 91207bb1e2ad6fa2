"""Running the sides of a comparison in turn, each in its own process, and reporting medians."""

import importlib.util
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

CORES = os.cpu_count() or 1
ROOT = Path(__file__).resolve().parent.parent
OURS = ROOT / "pointer_generator_src"


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float  # from starting the process to its end
    megabytes: float  # peak resident memory


def example_folder() -> Path:
    """fairseq's pointer-generator example, which its packages carry."""
    spec = importlib.util.find_spec("fairseq")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "examples" / "pointer_generator"


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        raise SystemExit(f"{output[-4000:]}\nfailed: {command}")
    return Run(output, seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def pgsum(*arguments: object) -> str:
    return run(sys.executable, "-m", "pointer_generator_src.cli", *arguments).output


def run_fairseq(tool: str, *flags: object) -> Run:
    """A stock fairseq command. The example needs the first line to load any checkpoint."""
    program = (
        "import argparse, torch; torch.serialization.add_safe_globals([argparse.Namespace])\n"
        f"from fairseq_cli.{tool} import cli_main; cli_main()"
    )
    return run(sys.executable, "-c", program, *flags)


def alternate(sides: Mapping[str, Callable[[], Run]], rounds: int) -> dict[str, list[Run]]:
    """Take turns, so that a change in the machine's speed falls on every side."""
    runs: dict[str, list[Run]] = {name: [] for name in sides}
    for number in range(1, rounds + 1):
        for name, side in sides.items():
            runs[name].append(side())
            print(f"round {number}, {name}: {runs[name][-1].seconds:.1f} s", file=sys.stderr)
    return runs


def median(runs: Sequence[Run], measure: Callable[[Run], float]) -> float:
    return statistics.median(map(measure, runs))


def with_interval(values: np.ndarray, sign: str = "") -> str:
    """The mean, and its 95% bootstrap interval."""
    means = np.random.default_rng(1).choice(values, (2000, len(values))).mean(1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{values.mean():{sign}.1f} ({low:.1f} to {high:.1f})"


def print_table(title: str, rows: Sequence[Sequence[object]]) -> None:
    """Markdown, ready for docs/benchmarks.md. The first row is the header."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    print(f"\n{title}\n", lines[0], "|---" * len(rows[0]) + "|", *lines[1:], sep="\n", flush=True)


def describe_machine() -> None:
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"torch {version('torch')}"
    )


def has_fast_bf16(device: str) -> bool:
    """Asked in another process, because a child's peak memory starts from its parent's."""
    program = (
        "import torch; from pointer_generator_src.networks.hardware import has_bf16\n"
        f"print(has_bf16(torch.device({device!r})))"
    )
    return "True" in run(sys.executable, "-c", program).output.split()

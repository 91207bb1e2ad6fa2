"""Decoding: the example, our plugin on the same command line, our own search, and CTranslate2."""

import importlib.util
import json
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pointer_generator_src.text.endings import CUT_MARK
from pointer_generator_src.text.markers import restore, split_words
from pointer_generator_src.text.vocabulary import Vocabulary

from . import workloads
from .harness import (
    CORES,
    OURS,
    Run,
    alternate,
    example_folder,
    median,
    print_table,
    run,
    run_fairseq,
)

EXAMPLE, PEER = "the example", "CTranslate2, int8"
_engine = partial(run, sys.executable, "-m", "benchmarks.engine")


def report(result: Run) -> dict[str, Any]:
    """What benchmarks.engine printed, or the same read from fairseq-interactive's output."""
    printed = re.findall(r'^\{"seconds".*', result.output, re.MULTILINE)
    if printed:
        return json.loads(printed[0])
    return {
        "seconds": float(re.findall(r"translation time: ([0-9.]+)", result.output)[-1]),
        "marked": re.findall(r"^H-\d+\t\S+\t(.*)$", result.output, re.MULTILINE),
    }


def _summaries(result: Run, documents: list[str]) -> list[str]:
    printed = report(result)
    if "summaries" in printed:
        return printed["summaries"]
    pairs = zip(printed["marked"], documents, strict=True)
    return [" ".join(restore(split_words(marked), split_words(text))) for marked, text in pairs]


def _agree(ours: str, example: str) -> bool:
    """At the length limit, ours goes back to the end of a sentence or a word."""
    kept = ours.removesuffix(CUT_MARK)
    return bool(kept) and example.startswith(kept)


def count_same(result: Run, example: Run, documents: list[str]) -> int:
    return sum(map(_agree, _summaries(result, documents), _summaries(example, documents)))


def _peer_sides(
    engine: Callable[..., Run], model: Path, device: str
) -> dict[str, Callable[[], Run]]:
    """CTranslate2 with the split that is fastest for all the documents, and with one worker."""
    splits = [(1, CORES, workloads.BATCH)]
    if device == "cpu":
        splits += [(CORES, 1, batch) for batch in (2, 4, 8, 16)]
    sides = {split: partial(engine, model, device, *split) for split in splits}
    seconds = {split: report(side())["seconds"] for split, side in sides.items()}
    shown = {split: round(value, 2) for split, value in seconds.items()}
    print(f"CTranslate2's seconds by (workers, threads, batch): {shown}")
    return {
        PEER: sides[min(seconds, key=seconds.__getitem__)],
        f"{PEER}, one worker": sides[splits[0]],
    }


def own_sides(
    folder: Path,
    documents: list[str],
    vocabulary: Vocabulary,
    device: str,
    sizes: Sequence[str] = (),
) -> dict[str, Callable[[], Run]]:
    """The example and ours. It leaves `raw` documents and a `model` in the folder."""
    raw = workloads.write_lines(folder / "raw", documents)
    marked = workloads.write_marked(folder / "marked", documents, vocabulary)
    model = workloads.write_untrained_model(folder, vocabulary, sizes)
    checkpoint = folder / "checkpoint_last.pt"

    interactive = partial(
        run_fairseq,
        "interactive",
        *(folder, "--path", checkpoint, "--input", marked, "-s", "src", "-t", "tgt"),
        *("--beam", workloads.BEAM, "--batch-size", workloads.BATCH, "--buffer-size", 200),
        *("--min-len", workloads.OUTPUT_TOKENS, "--max-len-b", workloads.OUTPUT_TOKENS),
        *(
            "--unkpen",
            "inf",
            "--distributed-world-size",
            1,
            *(["--cpu"] if device == "cpu" else []),
        ),
    )
    return {
        EXAMPLE: partial(interactive, "--user-dir", example_folder() / "pointer_generator_src"),
        "ours, the same command": partial(interactive, "--user-dir", OURS),
        "ours, Summarizer, fp32": partial(_engine, "ours", raw, model, device, "fp32"),
        "ours, Summarizer, auto": partial(_engine, "ours", raw, model, device, "auto"),
    }


def compare(folder: Path, xsum: Path, articles: int | None, device: str, rounds: int) -> None:
    """On that many real articles, or with None on the fixed workload."""
    vocabulary = workloads.build_vocabulary(xsum)
    if articles is None:
        documents = workloads.synthetic_documents(vocabulary, workloads.BATCH, 380, 480)
    else:
        documents = workloads.real_documents(xsum, articles)
    sides = own_sides(folder, documents, vocabulary, device)
    if importlib.util.find_spec("ctranslate2"):
        run(sys.executable, "-m", "benchmarks.ctranslate2_peer", folder / "model", folder / "peer")
        sides |= _peer_sides(
            partial(_engine, "ctranslate2", folder / "raw"), folder / "peer", device
        )
    else:
        print("CTranslate2 is not installed, so it is not timed")
    runs = alternate(sides, rounds)

    seconds = {name: median(found, lambda r: report(r)["seconds"]) for name, found in runs.items()}
    rows = [
        (
            "",
            "seconds",
            "x the example",
            "x CTranslate2",
            "one document, s",
            "whole command, s",
            "peak MB",
            "same",
        )
    ]
    for name, found in runs.items():
        warm = "one" in report(found[0])
        same = count_same(found[0], runs[EXAMPLE][0], documents)
        rows.append(
            (
                name,
                f"{seconds[name]:.2f}",
                f"{seconds[EXAMPLE] / seconds[name]:.2f}",
                f"{seconds[PEER] / seconds[name]:.2f}" if PEER in seconds else "",
                f"{median(found, lambda r: report(r)['one']):.2f}" if warm else "",
                "" if warm else f"{median(found, lambda r: r.seconds):.1f}",
                f"{median(found, lambda r: r.megabytes):.0f}",
                "" if name.startswith(PEER) else f"{same}/{len(documents)}",
            )
        )
    print_table(f"Decoding {len(documents)} {'real' if articles else 'synthetic'} documents", rows)

"""bart-large-cnn beside CTranslate2's int8: speed, start, memory, and what rounding costs."""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from pointer_generator_src import Summarizer
from pointer_generator_src.evaluation.rouge import rouge
from pointer_generator_src.options import DEFAULT_MODEL
from pointer_generator_src.text.files import read_lines

from .decode import PEER, report
from .harness import CORES, Run, alternate, median, print_table, run, with_interval
from .presets import ROUGES
from .workloads import write_lines

_TOGETHER, _ALONE, _FOR_THE_SPLIT = 32, 6, 16  # articles
# CTranslate2's workers, threads of each, and articles in a batch.
_ONE_WORKER = (1, CORES, 8)
_SPLITS = [_ONE_WORKER, *((CORES, 1, batch) for batch in (2, 4, 8))]


def _articles(folder: Path, corpus: Path, split: str, count: int) -> Path:
    lines = list(islice(read_lines(corpus / f"{split}.document"), count))
    return write_lines(folder / f"{split}-{count}.txt", lines)


def _engine(articles: Path, manner: str, *beam_and_side: object) -> Run:
    return run(sys.executable, "-m", "benchmarks.bart_engine", articles, manner, *beam_and_side)


def _peer(folder: Path) -> tuple[object, ...]:
    model = folder / "bart-peer"
    if not model.exists():
        converter = sys.executable, "-m", "ctranslate2.converters.transformers"
        run(*converter, "--model", DEFAULT_MODEL, "--quantization", "int8", "--output_dir", model)
    return "ctranslate2", model


def _best_split(folder: Path, cnndm: Path) -> tuple[int, ...]:
    engine = partial(_engine, _articles(folder, cnndm, "test", _FOR_THE_SPLIT), "together", 4)
    seconds = {s: round(report(engine(*_peer(folder), *s))["seconds"], 1) for s in _SPLITS}
    print(f"CTranslate2's seconds by (workers, threads, batch): {seconds}")
    return min(seconds, key=seconds.__getitem__)


def _words(summaries: list[str]) -> str:
    return f"{np.mean([len(summary.split()) for summary in summaries]):.0f}"


def compare_speed(folder: Path, cnndm: Path, rounds: int) -> None:
    workloads = {
        f"{_TOGETHER} articles, beam 4": (_TOGETHER, "together", 4, _best_split(folder, cnndm)),
        "one article, greedy": (_ALONE, "alone", 1, _ONE_WORKER),
        "one article, beam 4": (_ALONE, "alone", 4, _ONE_WORKER),
    }
    rows: list[Sequence[object]] = [("", "ours, s", f"{PEER}, s", "speed", "words", "peak MB")]
    for name, (count, manner, beam, split) in workloads.items():
        engine = partial(_engine, _articles(folder, cnndm, "test", count), manner, beam)
        sides = {"ours": ("ours", "auto"), PEER: (*_peer(folder), *split)}
        runs = alternate({key: partial(engine, *side) for key, side in sides.items()}, rounds)
        ours, peer = (median(own, lambda r: report(r)["seconds"]) / count for own in runs.values())
        words = " / ".join(_words(report(own[0])["summaries"]) for own in runs.values())
        memory = " / ".join(f"{median(own, lambda r: r.megabytes):.0f}" for own in runs.values())
        rows.append((name, f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.2f}x", words, memory))
    print_table(f"{DEFAULT_MODEL}, for each article", rows)


def time_start(folder: Path, cnndm: Path, rounds: int) -> None:
    """The search itself is timed in a process that has already made one."""
    article = _articles(folder, cnndm, "test", 1)
    command = sys.executable, "-m", "pointer_generator_src.cli", "summarize", article, "--no-whole"
    run(*command)  # fills the cache
    sides = {
        "import torch": partial(run, sys.executable, "-c", "import torch"),
        "pgsum summarize": partial(run, *command, "--beam", 4),
        "the search": partial(_engine, article, "alone", 4, "ours", "auto"),
    }
    imports, whole, warm = alternate(sides, rounds).values()
    seconds = [median(imports, lambda r: r.seconds), median(warm, lambda r: report(r)["seconds"])]
    total = median(whole, lambda r: r.seconds)
    figures = [f"{value:.2f}" for value in (total, *seconds, total - sum(seconds))]
    header = ("the command, s", "import torch", "the search", "the rest", "peak MB")
    peak = f"{median(whole, lambda r: r.megabytes):.0f}"
    print_table("One article, from start to exit", [header, (*figures, peak)])


def _scores(summaries: list[str], references: list[str]) -> np.ndarray:
    pairs = zip(summaries, references, strict=True)
    return np.array([list(rouge(*pair, ROUGES).values()) for pair in pairs]).T


def _differences(first: np.ndarray, second: np.ndarray) -> list[str]:
    return [with_interval(each, "+") for each in first - second]


def unseen(cnndm: Path, side: str, count: int) -> list[str]:
    """The sample's training split ends with more of the official validation articles."""
    validation, train = (list(read_lines(cnndm / f"{x}.{side}")) for x in ("validation", "train"))
    return (validation + train[::-1])[:count]


def compare_quality(folder: Path, cnndm: Path, count: int) -> None:
    """On validation articles, as it decides the default search."""
    sides = {
        "auto": (4, "ours", "auto"),
        "auto, greedy": (1, "ours", "auto"),
        "fp32": (4, "ours", "fp32"),
        PEER: (4, *_peer(folder), CORES, 1, 4),
    }
    articles, found = write_lines(folder / "unseen.txt", unseen(cnndm, "document", count)), {}
    for name, side in sides.items():
        found[name] = report(_engine(articles, "together", *side))["summaries"]
        write_lines(folder / f"{name}.summaries", found[name])
    _print_quality(found, cnndm, count)


def _print_quality(found: dict[str, list[str]], cnndm: Path, count: int) -> None:
    documents, references = (unseen(cnndm, side, count) for side in ("document", "summary"))
    scores = {name: _scores(summaries, references) for name, summaries in found.items()}
    rows: list[Sequence[object]] = [
        ("", "words", "ROUGE-1 / 2 / L", "against fp32", "same", "unsupported")
    ]
    lead = Summarizer.load("lead")  # it traces by words alone, and so alike for every side
    for name, own in scores.items():
        means = " / ".join(f"{value:.2f}" for value in own.mean(1))
        gaps = " / ".join(_differences(own, scores["fp32"]))
        same = sum(map(str.__eq__, found[name], found["fp32"]))
        traces = map(lead.trace, documents, found[name])
        flagged = np.mean([not each.supported for trace in traces for each in trace.evidence])
        rows.append((name, _words(found[name]), means, gaps, same, f"{flagged:.1%}"))
    print_table(f"{len(references)} validation articles, with beam 4 unless greedy", rows)

    pairs = [
        [x.split() for x in pair] for pair in zip(found["auto, greedy"], found["auto"], strict=True)
    ]
    cut = [[" ".join(words[: min(map(len, pair))]) for words in pair] for pair in pairs]
    greedy, beam = (_scores(list(side), references) for side in zip(*cut, strict=True))
    print("greedy less beam 4, each pair cut to its shorter one:", *_differences(greedy, beam))

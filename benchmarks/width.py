"""Every step, through every interface that has it, for each family, on a small and a large input.

No setting was tuned on its corpus. Each cell is one run from start to exit, except that Python and
HTTP already hold the model.
"""

import json
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from pointer_generator_src.corpora.records import ReadOptions
from pointer_generator_src.corpora.splitting import open_splits, read_split, write_pair
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.summary import as_json

from .harness import OURS, ROOT, alternate, median, pgsum, print_table, run, run_fairseq
from .serving import serving
from .workloads import build_vocabulary, run_stage, write_lines, write_untrained_model

PRESETS = ("tiny", "lstm-tiny", "rewriter-tiny")
# The usual job has 800 training pairs and 200 documents to summarize.
SIZES = {"small": (80, 20), "large": (8000, 2000)}
Step = tuple[str, str, Callable[[], object]]  # what is done, through what, and how


def _write_corpus(source: Path, folder: Path, pairs: int, documents: int) -> Path:
    """Past the source's size it repeats, each copy of a document with a word of its own."""
    sizes = {"train": pairs, "validation": 20, "test": documents}
    folder.mkdir(parents=True)
    with open_splits(folder, sizes) as outputs:
        for split, size in sizes.items():
            for number, (document, summary) in enumerate(
                islice(cycle(read_split(source, split)), size)
            ):
                write_pair(outputs[split], (f"{document} Item{number}.", summary))
    rows = (json.dumps({"text": a, "summary": b}) for a, b in read_split(folder, "train"))
    write_lines(folder.with_suffix(".jsonl"), list(rows))
    return folder


def _text_steps(corpus: Path, work: Path) -> Iterator[Step]:
    from pointer_generator_src.corpora.reading import read_corpus
    from pointer_generator_src.evaluation.report import score_summaries

    table, documents = corpus.with_suffix(".jsonl"), corpus / "test.document"
    yield (
        "read",
        "pgsum, six files",
        partial(pgsum, "read", corpus, "--out", work / "six", "--overwrite"),
    )
    yield (
        "read",
        "pgsum, a table",
        partial(pgsum, "read", table, "--out", work / "table", "--overwrite"),
    )
    yield "read", "Python", lambda: list(read_corpus(table, ReadOptions()))
    for baseline in ("lead", "textrank"):
        flags = documents, "--lines", "--model", baseline, "--out", work / baseline
        yield "summarize", f"pgsum, {baseline}", partial(pgsum, "summarize", *flags)
    sides = work / "lead", corpus / "test.summary"
    scoring = "--hypotheses", sides[0], "--references", sides[1], "--documents", documents
    yield "score", "pgsum", partial(pgsum, "score", *scoring)
    yield "score", "Python", lambda: score_summaries(*(list(read_lines(side)) for side in sides))


def _training_steps(corpus: Path, work: Path, preset: str) -> Iterator[Step]:
    """Each phase makes about one pass over the data."""
    updates = sum(1 for _ in read_lines(corpus / "train.document")) // 32
    counts = " ".join(f"{phase}UPDATES={updates}" for phase in ("", "EXTRACTOR_", "REINFORCE_"))
    settings = f"PRESET={preset} UPDATES_PER_CHECKPOINT=1000 {counts}"
    yield "prepare", "recipe", partial(run_stage, "prepare", settings, corpus, work)
    yield "train", "recipe", partial(run_stage, "train", settings, work)


def _decoding_steps(corpus: Path, work: Path, preset: str) -> Iterator[Step]:
    from pointer_generator_src import Summarizer

    model, documents = work / "model", corpus / "test.document"
    for side in ("document", "summary"):
        shutil.copy(corpus / f"test.{side}", work / "prepared" / "bin")
    (work / "summaries.stamp").unlink(missing_ok=True)
    yield "summarize", "recipe", partial(run_stage, "generate", f"PRESET={preset}", work)
    summarizer, texts = Summarizer.load(model), list(read_lines(documents))
    if summarizer.pipeline.traits.reads_tokens:
        options = summarizer.pipeline.options
        yield (
            "summarize",
            "fairseq-interactive",
            partial(
                run_fairseq,
                *(
                    "interactive",
                    work / "prepared" / "bin",
                    "--user-dir",
                    OURS,
                    "--input",
                    documents,
                ),
                *(
                    "--task",
                    "pointer_generator",
                    "--path",
                    work / "checkpoints" / "checkpoint_best.pt",
                ),
                *("--beam", options.beam, "--max-len-b", options.max_length),
                *("--no-repeat-ngram-size", options.no_repeat_ngram_size),
                *("--batch-size", 128, "--buffer-size", 2048),
            ),
        )
    command = partial(pgsum, "summarize", documents, "--lines", "--model", model)
    yield "summarize", "pgsum", command
    yield (
        "provenance",
        "pgsum, JSON and HTML",
        partial(command, "--json", "--html", work / "a.html"),
    )
    yield "provenance", "Python", lambda: as_json(summarizer.summarize(texts))
    with serving(model) as server:
        lists = [texts[start : start + 500] for start in range(0, len(texts), 500)]
        yield "provenance", "HTTP, lists", lambda: list(map(server.ask, lists))
        yield "provenance", "HTTP, 16 clients", partial(server.ask_all, texts)


def compare(folder: Path, source: Path) -> None:
    """Both sizes are summarized by the model that was trained on the large one."""
    folder = folder / "width"
    shutil.rmtree(folder, ignore_errors=True)
    corpora = {name: _write_corpus(source, folder / name, *size) for name, size in SIZES.items()}
    cells: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def record(column: str, steps: Iterator[Step]) -> None:
        for step, interface, action in steps:
            start = time.perf_counter()
            action()
            cells[step, interface][column].append(f"{time.perf_counter() - start:.1f}")
            print(column, step, interface, cells[step, interface][column], file=sys.stderr)

    for corpus in corpora.values():
        record("no model", _text_steps(corpus, folder))
    for preset in PRESETS:
        for name, corpus in corpora.items():
            record(preset, _training_steps(corpus, folder / f"{preset}-{name}", preset))
        for corpus in corpora.values():
            record(preset, _decoding_steps(corpus, folder / f"{preset}-large", preset))
    columns = ("no model", *PRESETS)
    rows = [(*key, *(" / ".join(row[column]) for column in columns)) for key, row in cells.items()]
    print_table(f"Seconds on {source.name}, small / large", [("step", "through", *columns), *rows])


def time_start(folder: Path, xsum: Path, rounds: int) -> None:
    models = {
        "a tiny Transformer": ROOT / "tests/fixtures/model-version-1",
        "a tiny rewriter": ROOT / "tests/fixtures/model-version-2",
        "the xsum model": write_untrained_model(folder, build_vocabulary(xsum)),
    }
    path = write_lines(
        folder / "short.txt", ["Heavy rain has brought floods to the town of Rokemi."]
    )
    command = partial(run, sys.executable, "-m", "pointer_generator_src.cli", "summarize", path)
    sides = {name: partial(command, "--model", model) for name, model in models.items()}
    runs = alternate(
        {"import torch": partial(run, sys.executable, "-c", "import torch"), **sides}, rounds
    )
    rows = [(name, f"{median(found, lambda one: one.seconds):.2f}") for name, found in runs.items()]
    print_table("One short document through pgsum summarize", [("", "seconds"), *rows])

"""Check a machine's GPUs, offline and with no data. With --device cpu it is a small rehearsal."""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pointer_generator_src.corpora.builtin import write_builtin_corpus
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.vocabulary import Vocabulary

from . import decode, train, workloads
from .harness import describe_machine, pgsum, print_table, run

Row = tuple[str, str]
_SMALL_MODEL = (
    "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 32 --encoder-ffn-embed-dim 32 "
    "--encoder-attention-heads 2 --decoder-attention-heads 2"
).split()
_LEAST_ROUGE = 90  # that `tiny` must reach on the generated corpus
_WINDOW = 512  # documents, with which `pgsum summarize` has work for one more process


class Check:
    def __init__(self, device: str, gpus: list[str]) -> None:
        self.device, self.is_small = device, device == "cpu"
        self.processes = 2 if self.is_small else len(gpus)
        self.sizes = _SMALL_MODEL if self.is_small else []
        words = [[f"w{number}" for number in range(workloads.WORDS)]]
        self.vocabulary = Vocabulary.build(words, workloads.WORDS, workloads.MARKERS)

    def tests(self, _: Path) -> Iterator[Row]:
        """Of all three families. pytest fails if it finds none."""
        files = ["tests/decoding", "tests/models", "tests/training"]
        chosen = "padded_cpu and (lstm or rewriter or copy-hints)" if self.is_small else "cuda"
        printed = run(sys.executable, "-m", "pytest", "-q", "-k", chosen, *files).output
        passed = re.search(r"\d+ passed(, \d+ skipped)?", printed)
        if not passed:
            raise SystemExit(f"{printed}\nno test has run")
        yield "tests of the padded strategy", passed[0]

    def recipe(self, folder: Path) -> Iterator[Row]:
        corpus, work, count = folder / "corpus", folder / "work", self.processes
        write_builtin_corpus(corpus)
        settings = f"PRESET=tiny PROCESSES={count} GPUS_PER_BATCH={count}"
        if self.is_small:
            settings += " UPDATES=4 WIDTH=16 MAX_TRAIN_PAIRS=200 MAX_LENGTH=4 ROUGE_SAMPLE=0"
        printed = workloads.run_stage("xsum", settings, corpus, work).output
        used = re.findall(r"in (\d+) process", printed)[0]
        rouge = json.loads((work / "scores.json").read_text())["rougeL"]
        if rouge < _LEAST_ROUGE and not self.is_small:
            raise SystemExit(f"{printed}\nit has learnt too little: ROUGE-L is {rouge}")
        yield f"the `tiny` recipe in {used} process(es)", f"ROUGE-L {rouge}"

        documents, expected = (
            list(read_lines(x)) for x in (corpus / "test.document", work / "summaries.txt")
        )
        repeats = count * _WINDOW // len(documents) + 1
        many, out = workloads.write_lines(folder / "many", documents * repeats), folder / "out"
        devices = ",".join(["cpu"] * count) if self.is_small else "cuda"
        pgsum(
            "summarize",
            many,
            "--lines",
            "--model",
            work / "model",
            "--device",
            devices,
            "--out",
            out,
        )
        found = list(read_lines(out))
        same = sum(ours == theirs for ours, theirs in zip(found, expected * repeats, strict=True))
        if same < 0.95 * len(found):
            raise SystemExit(f"only {same} of {len(found)} summaries are those of the recipe")
        yield f"`pgsum summarize` on {count} device(s)", f"{same} of {len(found)} as in the recipe"

    def decoding(self, folder: Path) -> Iterator[Row]:
        count = 4 if self.is_small else 512
        documents = workloads.synthetic_documents(self.vocabulary, count, 380, 480)
        sides = decode.own_sides(folder, documents, self.vocabulary, self.device, self.sizes)
        example = sides.pop(decode.EXAMPLE)()
        theirs = decode.report(example)["seconds"]
        yield f"decoding {count} documents: the example", f"{theirs:.2f} s"
        for name in list(sides)[-1 if self.is_small else 0 :]:
            result = sides[name]()
            seconds, same = (
                decode.report(result)["seconds"],
                decode.count_same(result, example, documents),
            )
            yield f"decoding: {name}", f"{seconds:.2f} s, {theirs / seconds:.1f}x, {same} the same"

    def training(self, folder: Path) -> Iterator[Row]:
        sides = train.step_sides(folder, self.vocabulary, self.device, self.sizes)
        theirs = train.step_seconds(sides.pop("example")())
        yield "one update: the example", f"{1000 * theirs:.0f} ms"
        for name, side in sides.items():
            seconds = train.step_seconds(side())
            yield f"one update: {name}", f"{1000 * seconds:.0f} ms, {theirs / seconds:.1f}x"


def _find_gpus() -> list[str]:
    """In another process, so that this one holds none of their memory."""
    program = (
        "import torch\n"
        "for index in range(torch.cuda.is_available() and torch.cuda.device_count()):\n"
        "    print('GPU:', torch.cuda.get_device_name(index))"
    )
    return re.findall(r"^GPU: (.*)", run(sys.executable, "-c", program).output, re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpu-check.sh", description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device = parser.parse_args().device
    if device == "cpu":
        os.environ.update(CUDA_VISIBLE_DEVICES="", PGSUM_STRATEGY="padded")
    gpus = [] if device == "cpu" else _find_gpus()
    if device == "cuda" and not gpus:
        parser.error("torch can use no GPU here; --device cpu rehearses the check")
    check, began, has_failed = Check(device, gpus), time.monotonic(), False
    parts: list[Callable[[Path], Iterator[Row]]]
    parts, rows = [check.tests, check.recipe, check.decoding, check.training], [("", "Result")]
    for part in parts:
        print(f"checking: {part.__name__}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            try:
                rows.extend(part(Path(folder)))
            except SystemExit as failure:  # the other parts may still tell something
                print(failure, file=sys.stderr)
                rows.append((part.__name__, "FAILED; its output is above"))
                has_failed = True
    describe_machine()
    hardware = ", ".join(f"{gpus.count(name)} x {name}" for name in dict.fromkeys(gpus))
    title = hardware or "A rehearsal on the CPU, whose timings mean nothing"
    print_table(f"{title}; the check took {time.monotonic() - began:.0f} seconds", rows)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()

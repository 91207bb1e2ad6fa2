"""Running the recipes on a model so small that its training costs less than starting Python."""

import os
import subprocess
import sys

from ..files import ROOT, hear_signals, write_lines

QUICK = {
    "PRESET": "tiny",
    "CUDA_VISIBLE_DEVICES": "",  # PROCESSES=2 must not need two GPUs
    "PYTHON": sys.executable,
    "WIDTH": "16",
    "FEED_FORWARD_WIDTH": "16",
    "LAYERS": "1",
    "UPDATES": "4",
    "MAX_LENGTH": "4",
    "BATCH_TOKENS": "200",
    "ROUGE_SAMPLE": "0",
}


def start(stage, *arguments, **settings):
    return subprocess.Popen(
        [ROOT / "scripts" / f"{stage}.sh", *arguments],
        env={**os.environ, **QUICK, **{name: str(value) for name, value in settings.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=hear_signals,
    )


def recipe(stage, *arguments, status=0, **settings):
    process = start(stage, *arguments, **settings)
    output = process.communicate(timeout=300)[0]
    assert process.returncode == status, output
    return output


def write_corpus(folder, pairs=60):
    """Its test split has an empty document and one that is far too long."""
    folder.mkdir(exist_ok=True)
    documents = [
        f"Team{n} beat the side from Town{n} " + "again " * (n % 9) + "today." for n in range(pairs)
    ]
    for split, texts in (("train", documents), ("validation", documents[:5])):
        write_lines(folder / f"{split}.document", texts)
        write_lines(folder / f"{split}.summary", [f"{text.split()[0]} wins" for text in texts])
    write_lines(
        folder / "test.document",
        [documents[1], "", "word " * 5000, "Łódź beat\rthe side.", documents[2]],
    )
    write_lines(folder / "test.summary", ["Team wins"] * 5)
    return folder


def write_program(path, *lines):
    path.parent.mkdir(exist_ok=True)
    write_lines(path, ["#!/usr/bin/env bash", *lines]).chmod(0o755)
    return path

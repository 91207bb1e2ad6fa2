"""A rerun after a fault gives what an unbroken run does."""

import os
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest
import torch
from fairseq.data.iterators import EpochBatchIterator
from torch.utils.data import TensorDataset

from pointer_generator_src.tasks.batches import ResumingIterator

from ..fairseq_tools import train
from ..files import ROOT, write_lines
from .running import recipe, start, write_program


def test_a_resumed_run_has_the_weights_of_an_unbroken_one(data, tmp_path):
    flags = "--task pointer_generator --dropout 0.1 --disable-validation"
    whole = train(data, tmp_path / "whole", flags, 20)
    train(data, tmp_path / "broken", flags, 11)  # in the second pass
    resumed = train(data, tmp_path / "broken", flags, 20)
    torch.testing.assert_close(*(torch.load(f)["model"] for f in (whole, resumed)), atol=0, rtol=0)


@pytest.mark.parametrize(("before", "after"), [(1, 4), (4, 1), (2, 2)])
def test_another_number_of_processes_goes_on_from_the_same_batch(before, after):
    def shard(index, count):
        batches = [[number] for number in range(24)]
        stock = EpochBatchIterator(TensorDataset(torch.arange(24)), list, batches, 1, count, index)
        return ResumingIterator(stock, 1)

    first = [shard(index, before) for index in range(before)]
    seen = [
        next(it) for it in map(ResumingIterator.next_epoch_itr, first) for _ in range(16 // before)
    ]
    for iterator in (shard(index, after) for index in range(after)):
        iterator.load_state_dict(first[0].state_dict())
        seen += iterator.next_epoch_itr()
    assert sorted(int(batch[0][0]) for batch in seen) == list(range(24))


def test_a_kill_after_the_last_save_costs_no_further_update(run):
    weights = (run / "model" / "model.safetensors").read_bytes()
    (run / "checkpoints" / "finished").unlink()
    (run / ".model.1.partial").mkdir()
    assert "validation" not in recipe("train", run)
    assert (run / "model" / "model.safetensors").read_bytes() == weights
    assert not list(run.glob(".*.partial"))


def test_a_folder_in_use_is_refused_until_its_run_is_killed(run, corpus):
    (run / "train.log").unlink()
    process = start("train", run, UPDATES=10**5)
    try:
        while process.poll() is None and not (run / "train.log").exists():
            time.sleep(0.05)
        assert "another run" in recipe("prepare", corpus, run, status=2)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    assert "up to date" in recipe("prepare", corpus, run, TOKENIZER="pieces")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_every_process(run, corpus, stop):
    python = write_program(
        run / "python",
        f'[[ $* != *start_fairseq* ]] || {{ touch "{run}/rank$RANK"; exec sleep 900; }}',
        f'exec "{sys.executable}" "$@"',
    )
    settings = {"TOKENIZER": "pieces", "PROCESSES": 2, "BATCHES_PER_UPDATE": 2}
    process = start("xsum", corpus, run, PYTHON=python, **settings)
    while len(list(run.glob("rank*"))) < 2:
        assert process.poll() is None
        time.sleep(0.05)
    started = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    process.communicate(timeout=30)
    assert process.returncode == 128 + stop and len(started) > 4
    assert not [one for one in started if one.is_running() and one.status() != "zombie"]


def test_a_full_disk_changes_none_of_the_files_that_belong_together(tmp_path):
    def read(summary, room):
        rows = ["text,summary", *(f"story {n},{summary}" for n in range(40))]
        command = [sys.executable, "-m", "pointer_generator_src.cli", "read"]
        return subprocess.run(
            [
                *command,
                write_lines(tmp_path / "a.csv", rows),
                "--out",
                tmp_path / "out",
                "--overwrite",
            ],
            cwd=ROOT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            capture_output=True,
            text=True,
        )

    assert read("old", 10**6).returncode == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    result = read("a new and much longer summary", 800)
    assert result.returncode == 2 and "free some space" in result.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before

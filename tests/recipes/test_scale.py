"""Several processes must train the model that one process trains."""

import os
import shutil
import signal
import sys
import time
from itertools import pairwise

import pytest
import torch

import pointer_generator_src.tasks  # noqa: F401
from pointer_generator_src.recipes import processes

from ..files import ROOT, free_port, lines_of
from .running import recipe, start, write_program

SHARED = {
    "BATCHES_PER_UPDATE": 2,
    "UPDATES": 120,
    "UPDATES_PER_CHECKPOINT": 10,
    "LEARNING_RATE": 0.0003,
}


def checkpoint_of(folder):
    return torch.load(folder / "checkpoints" / "checkpoint_last.pt")


@pytest.fixture(scope="module")
def single(finished_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    shutil.copytree(finished_run / "prepared", folder / "prepared")
    recipe("train", folder, **SHARED, PROCESSES=1)
    return checkpoint_of(folder)["model"]


@pytest.fixture
def prepared(finished_run, tmp_path):
    return shutil.copytree(finished_run / "prepared", tmp_path / "my work" / "prepared").parent


def assert_matches(folder, single):
    state = checkpoint_of(folder)
    assert state["cfg"]["distributed_training"]["distributed_world_size"] == 2
    # A key's bias cannot change a softmax. Its gradient is rounding noise, which Adam amplifies.
    for key in (key for key in single if not key.endswith("k_proj.bias")):
        torch.testing.assert_close(state["model"][key], single[key], atol=2e-4, rtol=0)
    return state


@pytest.mark.thorough
def test_two_processes_killed_and_resumed(prepared, single):
    process = start("train", prepared, **SHARED, PROCESSES=2)
    deadline = time.monotonic() + 120
    while not any((prepared / "checkpoints").glob("checkpoint_*_[2-9]0.pt")):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not (prepared / "model").exists()
    recipe("train", prepared, **SHARED, PROCESSES=2)
    first, second = (
        entry["num_updates"] for entry in assert_matches(prepared, single)["optimizer_history"]
    )
    assert 0 < first < second == 120


@pytest.mark.thorough
def test_two_nodes_under_torchrun(prepared, single):
    settings = {
        **SHARED,
        "LAUNCHER": "torchrun",
        "NODES": 2,
        "PROCESSES": 1,
        "MASTER_PORT": free_port(),
    }
    other = start("train", prepared, **settings, NODE_RANK=1, OMP_NUM_THREADS=1)
    try:
        recipe("train", prepared, **settings, NODE_RANK=0, OMP_NUM_THREADS=1)
        output = other.communicate(timeout=60)[0]
    finally:
        other.terminate()
    assert other.returncode == 0, output
    assert_matches(prepared, single)


@pytest.mark.thorough
def test_slurm_with_a_stand_in_for_srun(prepared, single, tmp_path):
    write_program(
        tmp_path / "bin" / "srun",
        'SLURM_PROCID=1 SLURM_LOCALID=0 "${@:2}" &',
        'SLURM_PROCID=0 SLURM_LOCALID=0 "${@:2}" && wait $!',
    )
    job = {
        "SLURM_JOB_NUM_NODES": 2,
        "SLURM_NTASKS_PER_NODE": 1,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": free_port(),
        "OMP_NUM_THREADS": 1,
    }
    recipe(
        "train",
        prepared,
        **SHARED,
        **job,
        LAUNCHER="slurm",
        PATH=f"{tmp_path}/bin:{os.environ['PATH']}",
    )
    assert_matches(prepared, single)


@pytest.fixture
def as_on_a_gpu(tmp_path):
    script = ROOT / "tests/recipes/as_on_a_gpu.py"
    return write_program(tmp_path / "python", f'exec "{sys.executable}" -u "{script}" "$@"')


def test_two_processes_over_pytorch_ddp(prepared, single, as_on_a_gpu):
    recipe("train", prepared, **SHARED, PROCESSES=2, PYTHON=as_on_a_gpu)
    assert "training over pytorch_ddp" in (prepared / "train.log").read_text()
    assert_matches(prepared, single)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("preset", "phases"), [("lstm", 2), ("rewriter", 3)], ids=["lstm", "rewriter"]
)
def test_each_phase_of_a_recurrent_preset_runs_over_pytorch_ddp(
    corpus, tmp_path, as_on_a_gpu, preset, phases
):
    settings = {"PRESET": preset, "BATCH_TOKENS": "", "VOCABULARY_SIZE": 100, "EXTRACTOR_WIDTH": 8}
    settings |= dict.fromkeys(("COVERAGE_UPDATES", "EXTRACTOR_UPDATES", "REINFORCE_UPDATES"), 3)
    recipe("prepare", corpus, tmp_path / "work", **settings)
    output = recipe(
        "train", tmp_path / "work", **settings, MIN_LENGTH=1, PROCESSES=2, PYTHON=as_on_a_gpu
    )
    assert output.count("in 2 process(es)") == phases


def test_running_out_of_memory_shrinks_the_batch_and_keeps_the_update(prepared, as_on_a_gpu):
    settings = {"PYTHON": as_on_a_gpu, "BATCH_TOKENS": 600}
    assert "BATCH_PARTS=2" in recipe("train", prepared, **settings, MOST_TOKENS=300)
    state = checkpoint_of(prepared)
    assert state["cfg"]["dataset"]["max_tokens"] == 300
    assert state["cfg"]["optimization"]["update_freq"] == [2]
    assert state["optimizer_history"][-1]["num_updates"] == 4
    assert "recover from OOM" not in (prepared / "train.log").read_text()

    output = recipe(
        "train", prepared, status=2, **settings, MOST_TOKENS=1, UPDATES=8, BATCH_PARTS=4
    )
    assert "lower MAX_SOURCE_TOKENS" in output


def test_a_gpu_that_torch_cannot_use_is_not_counted(monkeypatch, caplog):
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", bool)
    assert processes.count_gpus() == 0 and "driver" in caplog.text


def pretend_gpus(folder, count):
    """A Python that sees `count` GPUs, and records each fairseq command instead of running it."""
    write_program(folder / "bin" / "nvidia-smi")
    python = write_program(
        folder / "bin" / "python",
        f'log="{folder}/calls"',
        f'stop() {{ until (($(wc -l <"$log") == {count})); do sleep 0.1; done; exit 1; }}',
        f"[[ $* != *count_gpus* ]] || exec echo {count}",
        '[[ $* != *start_fairseq* ]] || { echo "$CUDA_VISIBLE_DEVICES $*" >>"$log"; stop; }',
        f'exec "{sys.executable}" "$@"',
    )
    return {"PYTHON": python, "PATH": f"{folder}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize("gpus", [1, 3, 8])
def test_the_xsum_batch_is_kept_on_any_number_of_gpus(prepared, tmp_path, gpus):
    unset = {"PRESET": "xsum", "BATCH_TOKENS": "", "UPDATES": ""}
    recipe("train", prepared, status=2, **unset, **pretend_gpus(tmp_path, gpus))
    calls = [call.split() for call in lines_of(tmp_path / "calls")]
    tokens, frequency, size, updates = (
        int(calls[0][calls[0].index(flag) + 1])
        for flag in ("--max-tokens", "--update-freq", "--distributed-world-size", "--max-update")
    )
    assert len(calls) == size == gpus and tokens <= 4096 and updates == 20_000
    assert tokens * frequency * size == pytest.approx(4096 * 4 * 8, rel=0.001)


@pytest.mark.parametrize(
    ("preset", "tokens", "documents"),
    [("lstm", 802, "2"), ("rewriter", 404, "4"), ("bart", 1536, None)],
)
def test_every_preset_for_gpus_uses_all_eight(prepared, tmp_path, preset, tokens, documents):
    unset = {"PRESET": preset, "BATCH_TOKENS": "", "UPDATES": ""}
    recipe("train", prepared, status=2, **unset, **pretend_gpus(tmp_path, 8))
    calls = [call.split() for call in lines_of(tmp_path / "calls")]
    values = dict(pairwise(calls[0]))  # a flag's last value wins
    assert len(calls) == 8 and values["--update-freq"] == "1"
    assert (int(values["--max-tokens"]), values.get("--batch-size")) == (tokens, documents)


def test_a_failed_rank_stops_the_others(prepared, tmp_path):
    python = write_program(
        tmp_path / "python",
        "[[ $* != *start_fairseq* ]] || { ((RANK)) || exec sleep 900; echo no memory; exit 1; }",
        f'exec "{sys.executable}" "$@"',
    )
    assert "no memory" in recipe("train", prepared, status=2, **SHARED, PROCESSES=2, PYTHON=python)


def test_generation_gives_each_visible_gpu_a_shard(run, tmp_path):
    recipe(
        "generate", run, status=2, BEAM=2, CUDA_VISIBLE_DEVICES="5,2,7", **pretend_gpus(tmp_path, 3)
    )
    assert sorted(call.split()[0] for call in lines_of(tmp_path / "calls")) == ["2", "5", "7"]

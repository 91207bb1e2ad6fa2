"""Several processes must train the model that one process trains."""

import os
import shutil
import signal
import socket
import sys
import time

import pytest
import torch

import pointer_generator_src.tasks  # noqa: F401

from ..files import lines_of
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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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


def test_slurm_with_a_stand_in_for_srun(prepared, single, tmp_path):
    write_program(
        tmp_path / "bin" / "srun",
        'SLURM_PROCID=1 SLURM_LOCALID=0 "${@:2}" &',
        'SLURM_PROCID=0 SLURM_LOCALID=0 "${@:2}" && wait $!',
    )
    job = {
        "SLURM_NTASKS": 2,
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

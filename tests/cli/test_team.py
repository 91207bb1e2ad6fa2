"""Several processes must write what one process writes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from pointer_generator_src.cli.launchers import Place, launched_place

from ..files import ROOT, free_port, write_lines
from ..recipes.running import write_program

pytestmark = pytest.mark.slow
MODEL = ROOT / "tests/fixtures/model-version-3"
PGSUM = ["-m", "pointer_generator_src.cli", "summarize", "--lines", "--json", "--beam=2"]
TEXTS = [
    f"Heavy rain has brought floods to Łó{n}, where {n:,} homes are under water." * bool(n % 700)
    for n in range(5000)
]


def start(*arguments, **variables):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", **variables},
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process, status=0):
    output = process.communicate(timeout=240)[0]
    assert process.returncode == status, output
    return output


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The command, and the lines that it writes by itself."""
    folder = tmp_path_factory.mktemp("job")
    command = [*PGSUM, "--model", MODEL, write_lines(folder / "in", TEXTS)]
    finish(start(*command, "--out", folder / "out"))
    return command, (folder / "out").read_bytes().splitlines()


def test_two_torchrun_nodes_go_on_after_one_is_killed(job, tmp_path):
    def start_nodes():
        torchrun = f"-m torch.distributed.run --nnodes 2 --master-port {free_port()}".split()
        command = [*job[0], "--out", tmp_path / "out"]
        return [start(*torchrun, "--node-rank", rank, *command) for rank in (0, 1)]

    first, second = start_nodes()
    kept, deadline = tmp_path / "out.partial", time.monotonic() + 120
    while not (kept.exists() and kept.stat().st_size):
        assert first.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    for process in (*psutil.Process(second.pid).children(recursive=True), second):
        with suppress(psutil.Error):
            process.send_signal(signal.SIGKILL)
    second.communicate()
    assert "another process of this job is gone" in finish(first, status=1)
    done = len(kept.read_bytes().splitlines())
    assert 0 < done < len(TEXTS) and not (tmp_path / "out").exists()

    assert f"going on after {done:,} finished" in "".join(map(finish, start_nodes()))
    assert (tmp_path / "out").read_bytes().splitlines() == job[1]


def test_a_process_for_each_device_and_a_bad_line(job, tmp_path):
    (tmp_path / "in").write_bytes("\n".join(TEXTS[:1600]).encode() + b"\n\xff\n")
    command = [*job[0][:-1], tmp_path / "in", "--device=cpu,cpu", "--encoding=utf-8"]
    process = start(*command)
    lines = [process.stdout.readline().rstrip("\n")]
    assert any("spawn_main" in str(x.cmdline()) for x in psutil.Process(process.pid).children())
    *rest, error = process.stdout.read().splitlines()
    assert process.wait() == 2 and "line 1601" in error
    written = [line for line in lines + rest if line.startswith("{")]
    expected = [line.decode().replace(str(job[0][-1]), str(tmp_path / "in")) for line in job[1]]
    assert len(written) == 1600 and written[:1536] == expected[:1536]  # the whole windows


def as_tasks(*commands):
    step = {
        "SLURM_STEP_NUM_TASKS": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
    }
    return [
        start(*command, **step, SLURM_PROCID=str(rank), SLURM_LOCALID="0")
        for rank, command in enumerate(commands)
    ]


def test_slurm_tasks_must_have_one_model(job):
    other = [*job[0], "--model", ROOT / "tests/fixtures/model-version-1"]
    first, second = as_tasks(job[0], other)
    assert "process 1: its model differs" in finish(first, status=2) and not finish(second)


def test_tasks_with_files_of_their_own_work_alone(tmp_path):
    files = [write_lines(tmp_path / name, [f"This is {name}."]) for name in ("a", "b")]
    tasks = as_tasks(*([*PGSUM, "--model=lead", file] for file in files))
    assert '"This is a."' in finish(tasks[0]) and '"This is b."' in finish(tasks[1])


def test_a_place_under_srun(tmp_path, monkeypatch):
    write_program(tmp_path / "scontrol", "[[ $3 == 'n[7-8]' ]] && printf 'n7\\nn8\\n'")
    batch = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_NTASKS": "8", "SLURM_PROCID": "5"}
    monkeypatch.setattr(os, "environ", batch)
    monkeypatch.setattr(subprocess, "check_output", partial(subprocess.check_output, env=batch))
    assert launched_place() is None
    batch |= {"SLURM_STEP_NUM_TASKS": "8", "SLURM_LOCALID": "1", "SLURM_STEP_NODELIST": "n[7-8]"}
    assert launched_place() == Place(5, 8, 1) and batch["MASTER_ADDR"] == "n7"

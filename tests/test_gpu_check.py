"""The check for GPUs must work on the day that there is one."""

import os
import subprocess
import sys

import pytest

from .files import ROOT


def check(*flags):
    environment = {**os.environ, "PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": ""}
    command = [ROOT / "scripts/gpu-check.sh", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


@pytest.mark.slow
def test_its_rehearsal_gives_the_whole_table():
    result = check("--device", "cpu")
    assert result.returncode == 0, result.stderr
    for row in ("passed", "recipe in 2 process", "as in the recipe", "the same", "update: ours"):
        assert row in result.stdout


def test_it_does_not_pass_without_a_gpu():
    result = check()
    assert result.returncode == 2 and "no GPU" in result.stderr

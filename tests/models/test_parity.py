"""Checkpoints cross both ways between our plugin and fairseq's example."""

import subprocess
import sys

import pytest
import torch

import pointer_generator_src.tasks  # noqa: F401

from ..fairseq_tools import MARKERS, USER_DIR, write_data
from ..files import ROOT
from .crossing import CASES, observe, resume, train_case


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("parity")
    for markers in (0, MARKERS):
        (root / f"data{markers}").mkdir()
        write_data(root / f"data{markers}", markers)
    for name in CASES:
        train_case(root, name, "ours", USER_DIR)
    command = [sys.executable, "-m", "tests.models.crossing", root]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return root


@pytest.mark.parametrize("trained_by", ["example", "ours"])
@pytest.mark.parametrize("name", CASES)
def test_both_sides_see_the_same_model(root, name, trained_by):
    folder = root / name / trained_by
    theirs = torch.load(folder / "seen_by_example.pt")
    ours = observe(folder / "checkpoint_last.pt", CASES[name][0])
    for key in ("log_probabilities", "attention", "scores"):
        torch.testing.assert_close(ours[key], theirs[key], atol=1e-4, rtol=0)
    assert ours["tokens"] == theirs["tokens"]
    assert ours["parameters"] == theirs["parameters"]


@pytest.mark.parametrize("trained_by", ["example", "ours"])
def test_both_sides_resume_to_the_same_weights(root, trained_by):
    start = torch.load(root / "pre-norm" / trained_by / "checkpoint_last.pt")["model"]
    ours = torch.load(resume(root, trained_by, "ours", USER_DIR))["model"]
    theirs = torch.load(root / f"{trained_by}-resumed-by-example" / "checkpoint_last.pt")["model"]
    assert not torch.equal(
        ours["encoder.layers.0.fc1.weight"], start["encoder.layers.0.fc1.weight"]
    )
    # A key's bias cannot change a softmax. Its gradient is rounding noise, which Adam amplifies.
    for key in (key for key in ours if not key.endswith("k_proj.bias")):
        torch.testing.assert_close(ours[key], theirs[key], atol=1e-4, rtol=0, msg=key)

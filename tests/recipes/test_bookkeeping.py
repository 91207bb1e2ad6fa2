"""The Python that the recipes call."""

import os
import pickle
import shutil
import subprocess

import pytest
import torch

from pointer_generator_src.corpora.records import SIDES, SPLITS
from pointer_generator_src.recipes import checkpoints, results, settings, stamps
from pointer_generator_src.storage.model_folder import ModelFolder

from ..files import ROOT, write_lines


def test_a_stamp_of_release_0_2_still_matches(tmp_path):
    names = [f"{split}.{side}" for split in SPLITS for side in SIDES]
    for name in names:
        write_lines(tmp_path / name, [f"Łódź {name}. Next paragraph."])
    old = subprocess.check_output(["cksum", *names], cwd=tmp_path, text=True)
    stamp = write_lines(tmp_path / "stamp", [f"{old}--source-coverage 0.9"])
    write_lines(tmp_path / names[0], [f"Łódź {names[0]}.\u2001Next paragraph."])
    assert stamps.matches(stamp, f"{stamps.of_corpus(tmp_path)}\n--copyable-share 0.9")
    assert not stamps.matches(stamp, f"{stamps.of_corpus(tmp_path)}\n--copyable-share 0.8")


def test_a_stamp_follows_only_its_whole_predecessor(tmp_path):
    for name, stamp in (("data", "seed 1"), ("ours", "seed 1\nlr 2"), ("other", "seed 10\nlr 2")):
        stamps.write(tmp_path / name, stamp)
    found = [stamps.follows(tmp_path / n, tmp_path / "data") for n in ("ours", "other", "absent")]
    assert found == [True, False, False]


def test_runs_are_set_aside_and_come_back(tmp_path):
    (data := tmp_path / "prepared" / "bin").mkdir(parents=True)
    write_lines(data / "dict.src.txt", ["a 1"])
    last = tmp_path / "checkpoints" / "checkpoint_last.pt"
    for stamp, updates, finds in [("A", 5, None), ("B", 5, None), ("A", 9, "A"), ("A", 7, None)]:
        checkpoints.claim(tmp_path, stamp, str(updates))
        assert (last.read_text() if last.exists() else None) == finds
        last.write_text(stamp)
    assert sorted(path.read_text() for path in tmp_path.glob("*/*.pt")) == ["A", "A", "B"]


@pytest.mark.parametrize(
    ("hours", "updates", "rate", "goes_on"),
    [
        (0.2, 50, 1, True),
        (0, 50, 1, True),
        (0.1, 90, 1, True),
        (0.05, 50, 1, False),
        (0.2, 40, 1, False),
        (0.2, 50, 2, False),
    ],
)
def test_only_a_larger_budget_goes_on_from_the_same_weights(
    tmp_path, hours, updates, rate, goes_on
):
    def claim(hours, updates, rate):
        flags = f"--lr {rate} --save-interval-updates {updates // 10} --stop-time-hours {hours}"
        checkpoints.claim(
            tmp_path, f"{flags}\n1 batches of 9 tokens, {updates} updates", str(updates)
        )

    (data := tmp_path / "prepared" / "bin").mkdir(parents=True)
    write_lines(data / "dict.src.txt", ["a 1"])
    claim(0.1, 50, 1)
    last = write_lines(tmp_path / "checkpoints" / "checkpoint_last.pt", ["weights"])
    claim(hours, updates, rate)
    assert last.exists() == goes_on


def test_the_run_that_got_furthest_comes_back(tmp_path):
    (data := tmp_path / "prepared" / "bin").mkdir(parents=True)
    write_lines(data / "dict.src.txt", ["a 1"])
    last = tmp_path / "checkpoints" / "checkpoint_last.pt"
    for hours, finds in [("1", None), ("9", "1"), ("1", None), ("9", "9")]:
        checkpoints.claim(tmp_path, f"--seed 1 --stop-time-hours {hours}", "5")
        assert (last.read_text() if last.exists() else None) == finds
        last.write_text(hours)


def test_a_model_that_cannot_summarize_replaces_none(tmp_path):
    (data := tmp_path / "prepared" / "bin").mkdir(parents=True)
    (tmp_path / "checkpoints").mkdir()
    write_lines(data / "valid.document", ["Heavy rain has brought floods to Rokemi."])
    write_lines(data / "valid.summary", ["Floods hit Rokemi."])
    for name in ("model.stamp", "prepared/stamp"):
        stamps.write(tmp_path / name, "the corpus")
    good = shutil.copytree(ROOT / "tests/fixtures/model-version-3", tmp_path / "model")
    diverged = ModelFolder.load(good)
    diverged.model.decoder.project_p_gens.bias.data = torch.tensor([torch.nan])
    diverged.save(tmp_path / "new")
    results.install_model(tmp_path, tmp_path / "new")
    assert ModelFolder.load(good).model.decoder.project_p_gens.bias.isfinite().all()


def test_half_a_copy_is_made_whole_from_the_newest_checkpoint(tmp_path):
    for age, name in enumerate(("best", "1_7")):
        path = tmp_path / f"checkpoint_{name}.pt"
        state = {"optimizer_history": [{"num_updates": 7 * age}]}
        torch.save({**state, "extra_state": {"previous_training_time": 0}}, path)
        os.utime(path, (age, age))
    (tmp_path / "checkpoint_last.pt").write_bytes(path.read_bytes()[:300])
    assert checkpoints.saved_progress(tmp_path) == "0 0"
    checkpoints.repair(tmp_path)
    assert checkpoints.saved_progress(tmp_path) == "7 0"


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"optimizer_history": os.getcwd}, tmp_path / "checkpoint_last.pt")
    with pytest.raises(pickle.UnpicklingError):
        checkpoints.saved_progress(tmp_path)


def test_each_pipeline_gets_its_own_search_flags(monkeypatch):
    for name, value in {"BEAM": "2", "FAITHFUL": "no", "RERANK": "yes", "DIVERSITY": "1"}.items():
        monkeypatch.setenv(name, value)
    assert [settings.search_flags(kind) for kind in ("whole", "rewrite", "task")] == [
        "--beam 2 --no-faithful --diversity 1",
        "--beam 2 --no-faithful --diversity 1 --rerank",
        "--diversity 1",
    ]


def test_no_script_embeds_python():
    scripts = [path.read_text() for path in ROOT.glob("scripts/**/*.sh")]
    assert scripts and not [text for text in scripts if 'PYTHON" -c' in text or "python -c" in text]

import json
import os
import shutil
import subprocess

import pytest
import torch

from pointer_generator_src.models.exporting import export_checkpoints
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.storage.model_folder import ModelFolder

from ..files import ROOT, lines_of, write_lines
from .running import recipe, write_corpus, write_program

UNTRAINED = {"UPDATES": 1, "LEARNING_RATE": 1e-9}


def history(folder):
    state = torch.load(folder / "checkpoints" / "checkpoint_last.pt")
    return [entry["num_updates"] for entry in state["optimizer_history"]]


def test_every_document_gets_its_line(run):
    assert [bool(line) for line in lines_of(run / "summaries.txt")] == [
        True,
        False,
        True,
        True,
        True,
    ]
    assert json.loads((run / "scores.json").read_text())["count"] == 5
    assert (run / "model" / "pieces.model").is_file()


def test_the_tiny_preset_learns_the_built_in_corpus(work):
    assert json.loads((work / "scores.json").read_text())["rouge1"] > 95


def test_a_rerun_redoes_nothing_even_after_a_move(run, corpus):
    assert recipe("xsum", corpus, run, TOKENIZER="pieces").count("is up to date") == 3


def test_more_updates_resume_even_from_half_a_copy(run):
    last = run / "checkpoints" / "checkpoint_last.pt"
    last.write_bytes(last.read_bytes()[:9000])
    recipe("train", run, UPDATES=6, PRESET="")  # the folder remembers its preset
    assert history(run) == [4, 6]
    assert "run generate.sh" in recipe("evaluate", run, status=2)


def test_other_settings_start_afresh_and_keep_the_earlier_run(run):
    assert "checkpoints.1" in recipe("train", run, "--lr", "0.01")
    assert history(run) == [4]
    earlier = run / "checkpoints.1"
    export_checkpoints([earlier / "checkpoint_best.pt"], earlier, SearchOptions())


def test_a_model_without_checkpoints_is_kept_whole(run):
    shutil.rmtree(run / "checkpoints")
    before = {path.name: path.read_bytes() for path in (run / "model").iterdir()}
    assert "model.1" in recipe("train", run, BEAM=2)
    assert {path.name: path.read_bytes() for path in (run / "model.1").iterdir()} == before


def test_a_mistyped_flag_costs_nothing(run):
    recipe("train", run, "--log-intervall", "1", status=2)
    assert (run / "model" / "settings.json").is_file()
    assert "checkpoints is up to date" in recipe("train", run, "--log-interval", "1")
    assert not list(run.glob("checkpoints.*"))


def test_other_data_is_never_mixed_with_old_results(run, tmp_path):
    recipe("prepare", write_corpus(tmp_path / "other", pairs=61), run, TOKENIZER="pieces")
    assert not (run / "summaries.txt").exists() and not (run / "scores.json").exists()
    assert "run train.sh" in recipe("generate", run, status=2)


def test_other_search_settings_generate_again_and_shards_merge_in_order(run):
    before = lines_of(run / "summaries.txt")
    assert "up to date" not in recipe("generate", run, BATCH_SIZE=2, PROCESSES=2)
    assert lines_of(run / "summaries.txt") == before


@pytest.mark.parametrize("stage", ["train", "generate"])
def test_a_failure_inside_a_pipe_stops_the_recipe(run, stage):
    assert "unrecognized arguments: --nonsense" in recipe(stage, run, "--nonsense", status=2)
    assert not (run / "summaries.txt").exists()


def test_bad_data_stops_the_recipe_and_spoils_nothing(run, corpus, tmp_path):
    broken = shutil.copytree(corpus, tmp_path / "broken")
    write_lines(broken / "train.summary", ["one"])
    assert "has 60 lines but" in recipe("xsum", broken, run, status=2)
    assert "up to date" in recipe("generate", run)


def test_mistakes(corpus, tmp_path):
    assert "small tiny xsum" in recipe("prepare", corpus, tmp_path, status=2, PRESET="huge")
    assert "run prepare.sh" in recipe("train", tmp_path, status=2)
    assert "colon" in recipe("xsum", corpus, tmp_path / "a:b", status=2)
    write_lines(tmp_path / "summaries.txt", ["mine"])
    assert "not ours" in recipe("prepare", corpus, tmp_path, status=2)


@pytest.mark.parametrize(
    ("version", "message"),
    [("3.10.4", "3.12 or 3.13"), ("3.14.0", "3.12 or 3.13"), ("3.13.1", "C++ compiler")],
)
def test_set_up_says_what_is_missing(tmp_path, version, message):
    (tmp_path / "scripts").mkdir()
    for name in ("scripts/setup.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path / name)
    write_program(tmp_path / "bin" / "python3", f"echo Python {version}")
    for name in ("bash", "dirname", "cksum"):
        os.symlink(shutil.which(name), tmp_path / "bin" / name)
    result = subprocess.run(
        [tmp_path / "scripts/setup.sh"],
        env={"PATH": str(tmp_path / "bin")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.thorough
def test_the_lstm_preset_adds_coverage_in_a_second_phase(corpus, tmp_path):
    settings = {"PRESET": "lstm", "EMBEDDING_WIDTH": 8, "BATCH_TOKENS": 500, "MIN_LENGTH": 2}
    settings["MINUTES"] = 60
    recipe("prepare", corpus, tmp_path, **settings)
    recipe("train", tmp_path, COVERAGE_WEIGHT=0, **settings)
    assert not ModelFolder.load(tmp_path / "model").model.settings.coverage
    best = tmp_path / "checkpoints" / "checkpoint_best.pt"
    state = torch.load(best)
    state["extra_state"]["previous_training_time"] = 3600  # the second phase has its own hour
    torch.save(state, best)
    output = recipe("train", tmp_path, COVERAGE_UPDATES=3, **settings)
    assert "checkpoints is up to date" in output and ", coverage 0." in output
    assert ModelFolder.load(tmp_path / "model").model.decoder.coverage_vector.any()
    (second,) = tmp_path.glob("checkpoints/coverage*/checkpoint_last.pt")
    assert torch.load(second)["optimizer_history"][-1]["num_updates"] == 3


def test_the_small_preset_stops_when_its_time_is_up(corpus, tmp_path):
    settings = {"PRESET": "auto", "CUDA_VISIBLE_DEVICES": "", "UPDATES": 10**6, "MINUTES": 0.02}
    recipe("prepare", corpus, tmp_path, **settings)
    settings |= {"BATCHES_PER_UPDATE": 2, "ROUGE_SAMPLE": 5}
    output = recipe("train", tmp_path, PROCESSES=2, **settings)
    assert all(told in output for told in ("lead has", "reference: Team", "its time is up"))
    assert "wpb" not in output
    state = torch.load(tmp_path / "checkpoints" / "checkpoint_last.pt")
    assert 0 < history(tmp_path)[0] < 10**6
    assert state["optimizer_history"][0]["lr_scheduler_state"]["elapsed"] > 0
    assert ModelFolder.load(tmp_path / "model").model.settings.copy_hints
    assert "| rougeL " in (tmp_path / "train.log").read_text()

    (first,) = history(tmp_path)
    output = recipe("train", tmp_path, **settings | {"MINUTES": 0.15})
    assert f"going on from update {first:,}" in output and history(tmp_path)[-1] > first


def train_well_then_badly(corpus, work):
    good = {"UPDATES": 60, "WARMUP_UPDATES": 5, "LEARNING_RATE": 0.02}
    assert "this model beats" in recipe("xsum", corpus, work, **good)
    (work / "model.stamp").unlink()  # as release 0.2 left the folder
    weights = (work / "model" / "model.safetensors").read_bytes()
    assert "validates worse" in recipe("train", work, **UNTRAINED)
    return weights


def test_a_model_is_never_replaced_by_one_that_validates_worse(corpus, tmp_path):
    weights = train_well_then_badly(corpus, tmp_path)
    assert (tmp_path / "model" / "model.safetensors").read_bytes() == weights


@pytest.mark.thorough
def test_the_worse_model_is_kept_once_and_other_data_is_not_judged(corpus, tmp_path):
    weights = train_well_then_badly(corpus, tmp_path)
    assert "validates worse" in recipe("train", tmp_path, **UNTRAINED)
    assert (tmp_path / "model" / "model.safetensors").read_bytes() == weights
    assert [path.name for path in tmp_path.glob("model.[0-9]*")] == ["model.1"]

    recipe("prepare", write_corpus(tmp_path / "other", pairs=61), tmp_path)
    assert "earlier model is now in" in recipe("train", tmp_path, **UNTRAINED)

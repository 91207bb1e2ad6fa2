"""Where `pgsum train` and the recipes get their settings."""

import os

import pytest

from pointer_generator_src.cli import main
from pointer_generator_src.recipes.settings import PRESETS, overrides

from ..files import write_lines
from .running import recipe


@pytest.fixture
def environment_of(monkeypatch):
    """What `pgsum train` gives the recipe."""

    def run(flags):
        given = {}
        monkeypatch.setattr(os, "execve", lambda _, __, environment: given.update(environment))
        main(["train", "data", "--out", "work", *flags.split()])
        return given

    return run


def test_other_programs_variables_change_nothing(environment_of, monkeypatch, caplog):
    strays = {"WIDTH": "80", "BEAM": "x", "SEED": "7", "ENCODING": "latin-1", "NODE_RANK": "3"}
    for name, value in {**strays, "PRESET": "lstm", "CUDA_VISIBLE_DEVICES": "1"}.items():
        monkeypatch.setenv(name, value)
    given = environment_of("--set UPDATES=7 --set dropout=0")
    assert not given.keys() & strays.keys() and "WIDTH" in caplog.text
    kept = [given[name] for name in ("UPDATES", "DROPOUT", "PRESET", "CUDA_VISIBLE_DEVICES")]
    assert kept == ["7", "0", "auto", "1"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set UPDATE=7", "did you mean UPDATES"),
        ("--set RATE=7", "LEARNING_RATE"),
        ("--set UPDATES", "NAME=VALUE"),
        ("--set PRESET=tiny", "use --preset"),
        ("--seed 2 --set SEED=3", "both 2 and 3"),
    ],
)
def test_a_wrong_setting_is_refused(environment_of, capsys, flags, message):
    with pytest.raises(SystemExit, match="2"):
        environment_of(flags)
    assert message in capsys.readouterr().err


def test_a_users_preset_may_have_settings_of_its_own(environment_of, tmp_path):
    preset = write_lines(tmp_path / "mine.sh", [': "${SIZE:=2}"', ': "${WIDTH:=$((SIZE * 8))}"'])
    assert environment_of(f"--preset {preset} --set SIZE=3")["SIZE"] == "3"
    assert overrides(preset, {"WIDTH": "32", "SIZE": "2"}) == ["WIDTH=32 in place of 16"]


@pytest.mark.parametrize("setting", ["UPDATES=many", "RERANK=false", "WIDTH=1.5", "DROPOUT=0,1"])
def test_a_value_that_bash_would_misread_is_refused(setting):
    with pytest.raises(ValueError, match=f"{setting} must be"):
        overrides(PRESETS / "tiny.sh", dict([setting.split("=")]))


def test_a_run_says_once_what_differs_from_its_preset(run, corpus):
    output = recipe("xsum", corpus, run, TOKENIZER="pieces", HEADS=4)
    assert output.count("WIDTH=16 in place of 96") == 1 and "HEADS" not in output


def test_the_help_lists_every_setting_with_its_values(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--help-settings"])
    rows = {
        line.split()[0]: line.split()[1:4] for line in capsys.readouterr().out.split("\n") if line
    }
    assert rows["MINUTES"] == ["10", "10", "0"] and {"BEAM", "NODE_RANK", "SHEET"} <= rows.keys()

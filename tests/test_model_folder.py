import json
import shutil

import pytest
import torch
from fairseq import checkpoint_utils

from pointer_generator_src import Summarizer
from pointer_generator_src.models.exporting import export_checkpoints
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.storage.model_folder import ModelFolder
from pointer_generator_src.text.errors import InputError

from .fairseq_tools import train, write_data
from .files import ROOT


@pytest.fixture
def folder(data, checkpoint, tmp_path):
    export_checkpoints([checkpoint], data, SearchOptions(beam=2)).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_folder_holds_the_whole_model_and_no_path(folder, checkpoint):
    loaded = ModelFolder.load(folder)
    (original,), _ = checkpoint_utils.load_model_ensemble([str(checkpoint)])
    weights = loaded.model.state_dict(), original.network.state_dict()
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    assert loaded.search.beam == 2
    assert Summarizer.load(folder).summarize("w4 w1 (Ann) w5").summary == "w0 (Ann)"
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert files.keys() == {"model.safetensors", "settings.json", "dict.txt", "tokenizer.json"}
    assert not any(str(checkpoint.parent.parent).encode() in content for content in files.values())


def test_version_1_folders_keep_loading():
    """The fixture was written by the first release. Never write it again."""
    result = Summarizer.load(ROOT / "tests/fixtures/model-version-1", device="cpu").summarize(
        "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
    )
    assert result.summary == "Floods hit 4,210 homes in Rokemi."


def test_version_2_folders_keep_loading():
    """It has an extractor. Never write it again either."""
    result = Summarizer.load(ROOT / "tests/fixtures/model-version-2", device="cpu").summarize(
        "A spokesman for Vel declined to comment. Striker Al Li has joined Rokemi for a fee of £8m."
    )
    assert result.summary == "Rokemi sign Al Li in a £8m deal."


def test_version_3_folders_keep_loading():
    """It is faithful by default. Never write it again."""
    summarizer = Summarizer.load(ROOT / "tests/fixtures/model-version-3", device="cpu")
    result = summarizer.summarize(
        "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
    )
    assert (
        result.summary == "Floods hit 4,210 homes in Rokemi."
        and summarizer.pipeline.options.faithful
    )


def test_a_bart_of_an_earlier_version_still_has_its_outliers(tmp_path):
    plain = ROOT / "tests/fixtures/model-version-1"
    edit_settings(bart := shutil.copytree(plain, tmp_path / "bart"), model={"leading_bos": "both"})
    stated = [ModelFolder.load(path).model.settings.has_outliers for path in (plain, bart)]
    assert stated == [False, True]


def edit_settings(folder, **changes):
    settings = json.loads((folder / "settings.json").read_text())
    for key, value in changes.items():
        settings[key] = {**settings[key], **value} if isinstance(value, dict) else value
    (folder / "settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_settings(f, format_version=4), "newer release"),
        (lambda f: edit_settings(f, model={"source_position_markers": 3}), "damaged: the sizes"),
        (lambda f: edit_settings(f, model={"unheard_of": 3}), "damaged: settings.json"),
        (lambda f: (f / "settings.json").write_text("{"), "damaged: settings.json"),
        (lambda f: (f / "settings.json").unlink(), "not a model folder"),
        (lambda f: (f / "tokenizer.json").unlink(), "tokenizer.json is missing"),
        (lambda f: (f / "dict.txt").write_text("a 1\n"), "dict.txt has changed"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "model.safetensors has changed"),
    ],
)
def test_damaged_and_newer_folders(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        ModelFolder.load(folder)


def test_saving_never_deletes_what_is_not_ours(folder, tmp_path):
    (folder / "notes.txt").write_text("mine")
    loaded = ModelFolder.load(folder)
    loaded.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    (tmp_path / "model.safetensors").write_text("another library's")
    with pytest.raises(InputError, match="choose another name"):
        loaded.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.safetensors"]


def test_checkpoints_that_cannot_be_exported(data, checkpoint, tmp_path):
    cut = shutil.copy(checkpoint, tmp_path / "cut.pt")
    cut.write_bytes(cut.read_bytes()[:5000])
    (renamed := tmp_path / "renamed").mkdir()
    (renamed / "dict.src.txt").write_text((data / "dict.src.txt").read_text().replace("w", "v"))
    for path, folder, message in [
        (checkpoint, renamed, "another dictionary"),
        (cut, data, "not a whole fairseq checkpoint"),
        (checkpoint, tmp_path / "nowhere", "holds no dict"),
        (checkpoint, write_data(tmp_path, markers=0), "does not fit"),
        (train(data, tmp_path, "--arch transformer", 1), data, "not a pointer-generator"),
    ]:
        with pytest.raises(InputError, match=message):
            export_checkpoints([path], folder, SearchOptions())

"""The core works without fairseq, and an option is declared once."""

import shutil
import subprocess
import sys

from pointer_generator_src.options import SearchOptions
from pointer_generator_src.storage.model_folder import ModelFolder
from pointer_generator_src.text.tokenizers import Tokenizer

from .files import ROOT
from .models.building import build_lstm

WITHOUT_FAIRSEQ = """
import sys
sys.modules.update(fairseq=None, omegaconf=None)  # importing either now fails
import pointer_generator_src.storage.pretrained, pointer_generator_src.web.app
from pointer_generator_src.cli import main
for model in sys.argv[2:]:
    main(["summarize", sys.argv[1], "--model", model])
"""


def test_every_family_summarizes_where_fairseq_cannot_be_imported(tmp_path):
    lstm = build_lstm()
    dictionary = "".join(f"{symbol} 1\n" for symbol in lstm.decoder.dictionary.symbols[4:])
    ModelFolder(lstm.network, dictionary, Tokenizer(), SearchOptions()).save(tmp_path / "lstm")
    text = tmp_path / "a.txt"
    text.write_text("Heavy rain has brought floods to Rokemi, where 4,210 homes are under water.")
    models = [*sorted(ROOT.glob("tests/fixtures/model-version-[12]")), tmp_path / "lstm"]
    command = [sys.executable, "-c", WITHOUT_FAIRSEQ, text, *models]
    transformer, rewriter, random = subprocess.check_output(
        command, cwd=ROOT, text=True
    ).splitlines()
    assert transformer == rewriter == "Floods hit 4,210 homes in Rokemi." and random


WITH_A_NEW_OPTION = """
import os
from pointer_generator_src import Summarizer
from pointer_generator_src.cli import main
from pointer_generator_src.recipes.settings import search_flags
from pointer_generator_src.tasks.flags import PointerGeneratorConfig
from pointer_generator_src.web import app, schema
main(["import", "old", "--out", "new", "--verve", "3"])
pipeline = Summarizer.load("new").pipeline
assert pipeline.options.verve == 3 and PointerGeneratorConfig.verve == 1
assert schema.Request.model_json_schema()["properties"]["verve"]["anyOf"][0]["maximum"] == 9
assert "verve" in [control["name"] for control in app.describe(pipeline, "").controls]
os.environ["VERVE"] = "4"
assert "--verve 4" in search_flags("whole") and "--verve 4" in search_flags("task")
"""


def test_one_line_gives_an_option_to_every_interface(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/model-version-1", tmp_path / "old")
    package = shutil.copytree(ROOT / "pointer_generator_src", tmp_path / "pointer_generator_src")
    source, line = (package / "options.py").read_text(), 'verve: int = option(1, "new", 0, 9)'
    (package / "options.py").write_text(source.replace("diversity:", f"{line}\n    diversity:"))
    subprocess.run([sys.executable, "-c", WITH_A_NEW_OPTION], cwd=tmp_path, check=True)

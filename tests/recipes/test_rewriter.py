"""The preset `rewriter-tiny`, trained once on the built-in corpus of long documents."""

import re
import shutil

import pytest

from pointer_generator_src import Summarizer
from pointer_generator_src.corpora.builtin import write_builtin_corpus
from pointer_generator_src.storage.model_folder import ModelFolder
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.tokenizers import WordTokenizer

from ..files import ROOT, lines_of
from .running import QUICK, recipe

# An empty variable leaves the setting to the preset.
PRESET = {**dict.fromkeys(QUICK.keys() - {"PYTHON"}, ""), "PRESET": "rewriter-tiny"}
ASIDE = "A spokesman for 😀 declined to comment.\n"
FLOOD = "Heavy rain has brought floods to Łódź, where 4,210 homes are under water."
SALE = "Zuma is to be sold to O'Neill in a deal worth £8.8m."


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    work = tmp_path_factory.mktemp("long ones")
    write_builtin_corpus(work / "corpus", long=True)
    recipe("xsum", work / "corpus", work, **PRESET)
    return work


@pytest.fixture(scope="module")
def summarizer(trained):
    return Summarizer.load(trained / "model", device="cpu")


def test_names_are_copied_from_anywhere_in_a_document(trained):
    exact = {False: [], True: []}
    files = ("corpus/test.document", "summaries.txt", "corpus/test.names")
    for document, summary, names in zip(*(lines_of(trained / f) for f in files), strict=True):
        for name in names.split("\t"):
            late = len(WordTokenizer().split(document[: document.index(name)])) > 2000
            exact[late].append(f" {name} " in f" {summary} ".replace(". ", " "))
    assert all(sum(found) >= 0.9 * len(found) > 400 for found in exact.values())


@pytest.mark.thorough
def test_rewards_teach_it_when_to_stop(trained, tmp_path):
    work = shutil.copytree(trained, tmp_path / "work")
    untrained = recipe("train", work, **PRESET, REINFORCE_UPDATES=1, REINFORCE_LEARNING_RATE=1e-12)
    assert untrained.count("is up to date") == 2
    whole_log, trained_log = ((folder / "train.log").read_text() for folder in (work, trained))
    before, after = (
        max((float(a), float(b)) for a, b in re.findall(r"\| reward (\S+).*length (\S+)", log))
        for log in (whole_log.removeprefix(trained_log), trained_log)
    )
    assert after[0] > before[0] and after[1] > before[1] + 15


def test_provenance_points_into_the_whole_document(summarizer):
    document = f"{ASIDE * 500}{FLOOD}\r\n\r\n{ASIDE * 7}{SALE} {ASIDE}"
    result = summarizer.summarize(document, sentences=2, faithful=True)
    assert result.summary == "Floods hit 4,210 homes in Łódź. O'Neill buys Zuma for £8.8m."
    assert [document[slice(*span)] for span in result.sentences] == [FLOOD, SALE]
    assert (result.truncated, result.read) == (False, len(document))
    for word in result.words:
        assert result.summary[slice(*word.span)] == word.text
        assert word.source is None or document[slice(*word.source)] == word.text
    assert sum(word.copied == 1 for word in result.words) >= 5
    assert summarizer.summarize(document, sentences=2, rewrite=False).summary == f"{FLOOD} {SALE}"


def test_odd_documents_keep_their_places(summarizer):
    results = summarizer.summarize([FLOOD, "", "rain and more " * 20_000, " \n", SALE], sentences=5)
    assert [len(result.sentences) for result in results] == [1, 0, 5, 0, 1]
    assert [result.summary for result in results[:2]] == ["Floods hit 4,210 homes in Łódź.", ""]
    assert results[2].read == 280_000 and summarizer.summarize("").summary == ""


def test_a_batch_changes_nothing(summarizer, trained):
    documents = lines_of(trained / "corpus" / "test.document")[:12]
    alone = [result.summary for result in summarizer.stream(documents, window=1)]
    assert alone == lines_of(trained / "summaries.txt")[:12]


def test_a_plain_model_refuses_the_options_and_inherits_no_extractor(trained, tmp_path):
    old = ROOT / "tests/fixtures/model-version-1"
    with pytest.raises(InputError, match="rewrite is for models that extract"):
        Summarizer.load(old).summarize(FLOOD, rewrite=False)
    ModelFolder.load(old).save(
        shutil.copytree(trained / "model", tmp_path / "model"), overwrite=True
    )
    assert not (tmp_path / "model" / "extractor.safetensors").exists()


@pytest.mark.thorough
def test_a_transformer_rewrites_under_the_papers_schedule_in_two_processes(corpus, tmp_path):
    settings = {
        "PRESET": "rewriter",
        "ARCHITECTURE": "transformer",
        "TOKENIZER": "pieces",
        "ALIGNMENT_LAYER": -1,
        **dict.fromkeys(("EMBEDDING_WIDTH", "EXTRACTOR_WIDTH", "EXTRACTOR_FILTERS"), 8),
        **dict.fromkeys(("EXTRACTOR_UPDATES", "REINFORCE_UPDATES"), 3),
        **dict.fromkeys(("PROCESSES", "BATCHES_PER_UPDATE"), 2),
    }
    recipe("prepare", corpus, tmp_path, **settings)
    recipe("train", tmp_path, **settings)
    result = Summarizer.load(tmp_path / "model").summarize("Team1 won. Town2 lost.", sentences=2)
    assert sorted(result.sentences) == [(0, 10), (11, 22)] and result.summary

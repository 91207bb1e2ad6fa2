import itertools
import json
import logging
import shutil
import subprocess
import sys

import pytest
import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.text.errors import InputError

from .files import ROOT, lines_of, write_lines

SIGNING = "Striker Łukasz O'Neill has joined McKenzie for a fee of £8.8m."


@pytest.fixture(scope="module")
def summarizer(work):
    return Summarizer.load(work / "model", device="cpu")


@pytest.fixture(scope="module")
def documents(work):
    return lines_of(work / "corpus" / "test.document")


def exact_share(summarizer, work):
    results = summarizer.summarize(lines_of(work / "corpus" / "test.document"))
    found = [
        f" {name} " in f" {result.summary.removesuffix('.')} "
        for result, names in zip(results, lines_of(work / "corpus" / "test.names"), strict=True)
        for name in names.split("\t")
    ]
    return sum(found) / len(found)


def test_unseen_names_and_figures_come_out_exactly(summarizer, work):
    assert exact_share(summarizer, work) >= 0.95


def test_it_agrees_with_the_recipe_whatever_the_batch(summarizer, documents, work):
    expected = lines_of(work / "summaries.txt")
    assert list(map(str, summarizer.summarize(documents))) == expected
    assert list(map(str, summarizer.stream(documents[:30], window=1))) == expected[:30]


def test_provenance_points_into_the_raw_text(summarizer):
    document = f"\ufeff\n  A spokesman for 😀 declined to comment.\r\n\r\n{SIGNING}"
    result = summarizer.summarize(document)
    assert result.summary == "McKenzie sign Łukasz O'Neill in a £8.8m deal."
    assert (result.truncated, result.read) == (False, len(document))
    words = {word.text: word for word in result.words}
    for name in ("McKenzie", "Łukasz", "O'Neill", "£8.8m"):
        assert words[name].copied == 1 and words[name].source[0] == document.index(name)
        assert (
            document[slice(*words[name].source)] == result.summary[slice(*words[name].span)] == name
        )
    assert (words["deal"].copied, words["deal"].source) == (0, None)


def test_empty_and_huge_documents_keep_their_places(summarizer):
    huge = SIGNING + " A spokesman for Vel declined to comment." * 200_000
    results = summarizer.summarize(["", SIGNING, huge, " \n", "研" * 3_000_000])
    assert [bool(result.summary) for result in results] == [False, True, True, False, True]
    assert [result.truncated for result in results] == [False, False, True, False, True]
    assert 0 < results[2].read < 1000 and summarizer.summarize([]) == []


def test_a_byte_order_mark_is_no_word(summarizer):
    assert summarizer.summarize(f"\ufeff{SIGNING}") == summarizer.summarize(f" {SIGNING}")


def test_streaming_reads_only_a_window_ahead(summarizer):
    counter = itertools.count()
    next(summarizer.stream((SIGNING for _ in counter), window=4))
    assert next(counter) == 4


def test_files_and_options(summarizer, tmp_path):
    table = write_lines(tmp_path / "a.csv", ["text", SIGNING, SIGNING])
    results = summarizer.summarize(
        [write_lines(tmp_path / "a.txt", [SIGNING]), table], max_length=2, beam=1
    )
    assert [result.summary for result in results] == ["McKenzie sign…"] * 3


def test_an_old_folders_minimum_gives_way(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/model-version-1", tmp_path / "model")
    settings = json.loads((folder / "settings.json").read_text())
    settings["search"]["min_length"] = 25
    (folder / "settings.json").write_text(json.dumps(settings))
    summarizer = Summarizer.load(folder)
    flood = "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
    longer = f"{flood} A spokesman for Vel declined to comment."
    assert summarizer.summarize(flood).summary == flood
    assert summarizer.summarize(longer).summary == "Floods hit 4,210 homes in Rokemi."
    cut = summarizer.summarize(longer, max_length=8)
    assert (cut.summary, cut.cut) == ("Floods hit 4,210 homes…", True)


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ([SIGNING, None], {}, "document 2 is a NoneType"),
        (["a" * 10_000_001], {}, "at most"),
        ([], {"beam": 0}, "beam"),
        ([], {"beam": 2.0}, "whole number"),
        ([], {"max_len": 3}, "max_len is not one of"),
        ([SIGNING], {"min_length": 300, "no_repeat_ngram_size": 1, "faithful": False}, "a repeat"),
    ],
    ids=range(6),
)
def test_mistakes(summarizer, documents, options, message):
    with pytest.raises(InputError, match=message):
        summarizer.summarize(documents, **options)


def test_importing_leaves_logging_alone():
    program = (
        "from pointer_generator_src import Summarizer; import logging\n"
        "print(logging.root.level, logging.root.handlers)"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == (f"{logging.WARNING} []\n", "")


@pytest.mark.parametrize(
    "device",
    [
        "cpu,cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
        ),
    ],
)
def test_several_devices_give_the_same_summaries_in_order(documents, work, device):
    summarizer = Summarizer.load(work / "model", "fp32", device)
    summarizer.summarize(SIGNING)  # so that a model with its kernels built is copied
    assert list(map(str, summarizer.summarize(documents))) == lines_of(work / "summaries.txt")

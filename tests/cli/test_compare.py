import json

import pytest

from pointer_generator_src.cli import main
from pointer_generator_src.corpora.splitting import read_split
from pointer_generator_src.evaluation.comparison import compare, spread, verdict

from ..files import ROOT, write_lines

MODEL = str(ROOT / "tests/fixtures/model-version-1")


@pytest.fixture
def table(tmp_path):
    rows = (
        {
            "text": f"Heavy rain has brought floods to Rokemi, where {n},210 homes are flooded.",
            "summary": f"Floods hit {n},210 homes in Rokemi.",
        }
        for n in range(1, 61)
    )
    return str(write_lines(tmp_path / "pairs.jsonl", map(json.dumps, rows)))


def test_models_stand_beside_baselines_of_the_first_ones_length(table, capsys):
    main(["compare", table, "--model", MODEL, "--model", "lead", "--split", "all", "--json"])
    printed = json.loads(capsys.readouterr().out)
    model, lead, sentence, words, _ = printed["systems"]
    assert printed["count"] == 60 and min(model["scores"]) > 95
    assert (words["name"], words["words"]) == ("the first 6 words", 6)
    assert lead["scores"] == sentence["scores"] and lead["intervals"][0][0] > 0


def test_the_examples_are_from_the_split_that_training_holds_out(table, tmp_path, capsys):
    main(["read", table, "--out", str(tmp_path / "six"), "--seed", "4"])
    main(["compare", table, "--model", "lead", "--seed", "4", "--examples", "9"])
    shown = capsys.readouterr().out
    held_out = [summary for _, summary in read_split(tmp_path / "six", "test")]
    assert all(summary in shown for summary in held_out) and shown.count("reference") == 3


@pytest.mark.parametrize(
    ("ours", "said"),
    [
        (["a b"] * 20, "ours beats its best rival, half, by 50.0 ROUGE-1."),
        (["x y"] * 20, "ours loses to its best rival, half, by 50.0 ROUGE-1."),
        (["a b"] * 11 + ["x y"] * 9, "by 5.0 ROUGE-1, which could be chance."),
    ],
)
def test_the_verdict_is_plain(ours, said):
    systems = {"ours": ours, "none": ["z"] * 20, "half": ["a z"] * 20}
    assert verdict(compare(systems, ["a b"] * 20)).endswith(said)


def test_a_test_split_needs_no_other(tmp_path, capsys):
    write_lines(tmp_path / "test.document", ["The quay has opened. It is long."])
    write_lines(tmp_path / "test.summary", ["A quay opens"])
    main(["compare", str(tmp_path), "--model", "lead", "--json"])
    assert json.loads(capsys.readouterr().out)["count"] == 1


def test_a_sample_comes_from_all_over():
    assert spread(range(10), 6) == [0, 1, 3, 5, 6, 8] and spread(range(2), 6) == [0, 1]

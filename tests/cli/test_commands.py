import json
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch

from ..files import ROOT, lines_of, write_lines
from ..test_summarizer import SIGNING

SUMMARY = "McKenzie sign Łukasz O'Neill in a £8.8m deal."


def test_summarize(pgsum, work, tmp_path):
    model = work / "model"
    write_lines(tmp_path / "a.txt", [SIGNING, "", SIGNING])
    write_lines(tmp_path / "b.csv", ["id,story", f"1,{SIGNING}"])
    assert pgsum("summarize --model", model, stdin=SIGNING.replace(" ", "\n")) == f"{SUMMARY}\n"
    assert (
        pgsum("summarize a.txt b.csv --lines --model", model)
        == f"{SUMMARY}\n\n{SUMMARY}\n{SUMMARY}\n"
    )
    assert pgsum("summarize b.csv --mark --max-length 2 --model", model) == "[McKenzie] sign…\n"
    assert pgsum("summarize b.csv --json --out out.jsonl --model", model) == ""
    (result,) = map(json.loads, lines_of(tmp_path / "out.jsonl"))
    assert (result["summary"], result["truncated"]) == (SUMMARY, False)
    assert result["words"][0] == {
        "text": "McKenzie",
        "span": [0, 8],
        "copied": 1.0,
        "source": [34, 42],
    }


def test_baselines_and_scores(pgsum, tmp_path):
    write_lines(tmp_path / "documents", ["Ann won 3 games. It rained. Nobody came."] * 2)
    write_lines(tmp_path / "references", ["Ann won 3 games.", "Something else."])
    assert pgsum("summarize documents --lines --model textrank").count("Nobody came.\n") == 2
    pgsum("summarize documents --lines --model lead --sentences 1 --out lead")
    flags = "score --hypotheses lead --references references --documents documents"
    scores = json.loads(pgsum(f"{flags} --json"))
    assert (scores["rouge1"], scores["rougeL"], scores["supported_numbers"]) == (50, 50, 100)
    assert "rouge2              50.00  (0.00 to 100.00)" in pgsum(flags)


def test_export(pgsum, data, checkpoint):
    pgsum("export --out model --max-length 1", checkpoint, "--data", data)
    assert pgsum("summarize --model model", stdin="w4 w1 Ann w5") in ("w0\n", "Ann\n")


def test_user_dir(pgsum):
    assert Path(pgsum("user-dir").strip()) == ROOT / "pointer_generator_src"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("summarize one --model nowhere", "nowhere is not a model folder"),
        ("summarize one missing --model lead", "missing: No such file"),
        ("summarize one --model lead --out one", "would overwrite"),
        ("summarize latin --model lead --out result", "latin, line 1"),
        ("summarize one --model lead --encoding nonsense", "--encoding"),
        ("summarize one --model nowhere --device gpu7", "cannot use the device"),
        ("summarize one --model lead --out result.pdf", "result.pdf cannot be written"),
        ("summarize --model lead --html one two", "would write over one"),
        ("score --hypotheses one --references two", "one has 1 lines but two has 2"),
        (
            "score --hypotheses one --references one --documents two",
            "one has 1 lines but two has 2",
        ),
        ("export one --data . --out model --beam 0", "beam is 0"),
        ("read . --out elsewhere", "holds no corpus"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line(pgsum, capsys, tmp_path, flags, message):
    write_lines(tmp_path / "one", ["a"])
    write_lines(tmp_path / "two", ["a", "b"])
    (tmp_path / "latin").write_bytes("Zoë, café".encode() + b"\xff")
    with pytest.raises(SystemExit, match="2"):
        pgsum(flags)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    "flags", ["--help", "summarize --help", "summarize --model lead README.md"]
)
def test_light_commands_import_nothing_heavy(flags):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "pointer_generator_src.cli",
        *flags.split(),
    ]
    imported = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert not any(f" {name}\n" in imported for name in ("torch", "fairseq", "pandas", "nltk"))


def test_export_averages_several_checkpoints(pgsum, data, checkpoint, tmp_path):
    state = torch.load(checkpoint)
    weights = state["model"]
    for factor in (3, 8):
        scaled = {name: factor * value for name, value in weights.items()}
        torch.save({**state, "model": scaled}, tmp_path / f"{factor}.pt")
    pgsum("export --out model 3.pt 8.pt", checkpoint, "--data", data)
    for name, value in safetensors.torch.load_file(tmp_path / "model/model.safetensors").items():
        torch.testing.assert_close(value, 4 * weights[name])

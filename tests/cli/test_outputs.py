"""No command loses what a user has, or what it has finished itself."""

import errno
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pointer_generator_src.pipelines import baselines

from ..files import ROOT, hear_signals, lines_of, write_lines

FIRST, SECOND = (ROOT / f"tests/fixtures/model-version-{version}" for version in (1, 2))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("flag", "victim"), [("--out", "a1.txt"), ("--html", "p1.html")])
def test_a_forgotten_output_name_costs_no_document(pgsum, refused, tmp_path, flag, victim):
    write_lines(tmp_path / victim, ["An article."])
    write_lines(tmp_path / "a2.txt", ["Another article."])
    command = f"summarize --model lead {flag} {victim} a2.txt"
    assert "--overwrite" in refused(command) and lines_of(tmp_path / victim) == ["An article."]
    pgsum(f"{command} --overwrite")
    assert "Another article." in (tmp_path / victim).read_text()


def test_our_own_output_is_replaced_until_somebody_edits_it(pgsum, refused, tmp_path):
    write_lines(tmp_path / "a.txt", ["One here. Two here."])
    command = "summarize a.txt --model lead --out out"
    pgsum(command)
    pgsum(f"{command} --sentences 1")
    assert lines_of(tmp_path / "out") == ["One here."]
    write_lines(tmp_path / "out", ["One here, corrected."])
    assert "--overwrite" in refused(command)


def test_a_model_folder_is_replaced_only_by_itself(pgsum, refused, tmp_path, data, checkpoint):
    pgsum("import --out model", FIRST)
    before = contents(tmp_path / "model")
    pgsum("import --out model", FIRST)
    assert "--overwrite" in refused("import --out model", SECOND)
    assert "--overwrite" in refused("import --out model --beam 1", FIRST)
    assert "--overwrite" in refused("export --out model", checkpoint, "--data", data)
    assert contents(tmp_path / "model") == before
    pgsum("import --out model --overwrite", SECOND)
    assert (tmp_path / "model" / "extractor.safetensors").exists()


def test_a_corpus_is_replaced_only_by_itself(pgsum, refused, tmp_path):
    for name in "ab":
        rows = (f"{name} story {number},title" for number in range(9))
        write_lines(tmp_path / f"{name}.csv", ["text,summary", *rows])
    pgsum("read a.csv --out corpus")
    before = contents(tmp_path / "corpus")
    pgsum("read a.csv --out corpus")
    assert "--overwrite" in refused("read b.csv --out corpus")
    assert contents(tmp_path / "corpus") == before


def test_a_bad_row_keeps_the_finished_summaries_for_the_rerun(
    pgsum, refused, tmp_path, monkeypatch
):
    rows = ["id,text", *(f"{number},Story {number}." for number in range(60))]
    write_lines(tmp_path / "a.csv", [*rows, "60,One, two."])
    command = "summarize a.csv --model lead --out out"
    assert "line 62" in refused(command)
    assert len(lines_of(tmp_path / "out.partial")) == 60 and not (tmp_path / "out").exists()
    assert "other documents or settings" in refused(f"{command} --sentences 1")

    write_lines(tmp_path / "a.csv", [*rows, '60,"One, two."'])
    asked, quote = [], baselines.quote_within
    monkeypatch.setattr(baselines, "quote_within", lambda *job: asked.append(job[0]) or quote(*job))
    pgsum(command)
    assert asked == ["One, two."]
    assert lines_of(tmp_path / "out") == [*(f"Story {n}." for n in range(60)), "One, two."]
    assert sorted(contents(tmp_path)) == ["a.csv", "out"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_run_keeps_the_finished_summaries(pgsum, tmp_path, stop):
    flags, partial = "summarize --model lead --lines --out", tmp_path / "out.partial"
    with subprocess.Popen(
        [sys.executable, "-m", "pointer_generator_src.cli", *flags.split(), tmp_path / "out"],
        cwd=ROOT,
        stdin=subprocess.PIPE,
        preexec_fn=hear_signals,
    ) as process:
        process.stdin.write(b"First.\nSecond.\n")
        process.stdin.flush()
        while not partial.exists() or len(lines_of(partial)) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait()
    assert lines_of(partial) == ["First.", "Second."] and not list(tmp_path.glob(".*"))
    pgsum(f"{flags} out", stdin="First.\nSecond.\nThird.\n")
    assert lines_of(tmp_path / "out") == ["First.", "Second.", "Third."]


@pytest.mark.parametrize("command", ["summarize a.csv --model lead", "read a.csv", "import model"])
def test_a_read_only_folder_is_named_as_the_user_gave_it(refused, tmp_path, monkeypatch, command):
    """Permissions do not bind root, so the refusal is simulated."""

    def deny(path, *_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    write_lines(tmp_path / "a.csv", ["text,summary", "a,b"])
    shutil.copytree(FIRST, tmp_path / "model")
    for method in ("mkdir", "touch"):
        monkeypatch.setattr(Path, method, deny)
    assert refused(f"{command} --out result").startswith("error: result: Permission denied; choose")

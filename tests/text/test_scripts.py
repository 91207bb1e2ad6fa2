"""preprocess.py and postprocess.py as users run them."""

import subprocess
import sys

import pytest

from pointer_generator_src.text.files import MAX_DOCUMENT_CHARACTERS

from ..files import ROOT

PRE = "--source source --vocab vocab --source-out source.out"
PAIR = f"{PRE} --target target --target-out target.out"
POST = "--source source --target target --target-out target.out"


@pytest.fixture
def script(tmp_path):
    """Write the given files, run a script through bash, and check that it left no stray file."""

    def run(name, flags, status=0, **files):
        for file, content in {"vocab": "a\nb\n", **files}.items():
            (tmp_path / file).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        command = ["bash", "-c", f'"$0" "$1" {flags}', sys.executable, ROOT / f"{name}process.py"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        if status:
            assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
        result.files = {path.stem: path.read_bytes().decode() for path in tmp_path.glob("*.out")}
        return result

    return run


@pytest.mark.parametrize(
    "vocab", ["a\nb\n", "a 7\nb 3\n<unk-0> 0\n", "\ufeffa\t7\r\n\r\nb\t3", "a -3.5\nb 1\n"]
)
def test_markers_name_first_positions_with_any_vocabulary_format(script, vocab):
    result = script("pre", PAIR, vocab=vocab, source="a Bob b Eve Bob\n", target="Eve b Bob Zed\n")
    assert result.files == {
        "source": "a <unk-1> b <unk-3> <unk-1>\n",
        "target": "<unk-3> b <unk-1> Zed\n",
    }


@pytest.mark.parametrize(
    "source",
    [
        "\ufeffa Bob\nb\n",
        "a Bob\r\nb\r\n",
        "a Bob\nb",
        "a Bob\rb\r",
        "a Bob\rb",
        *(f"a{space}Bob\nb\n" for space in "\r\xa0\u3000\u2028\x85\f"),
    ],
)
def test_odd_spaces_and_line_ends_give_the_clean_result(script, source):
    assert script("pre", PRE, source=source).files["source"] == "a <unk-1>\nb\n"
    assert (
        script("post", POST, source=source, target="<unk-1>\n<unk-0>\n").files["target"]
        == "Bob\nb\n"
    )


def test_process_substitution_and_standard_output(script):
    flags = "--source <(echo a Bob) --vocab <(cut -d' ' -f1 vocab) --source-out /dev/stdout"
    assert script("pre", flags, vocab="a 1\n").stdout == "a <unk-1>\n"
    flags = "--source <(echo a Bob) --target <(echo '<unk-1>') --target-out >(cat)"
    assert script("post", flags).stdout == "Bob\n"


@pytest.mark.parametrize(("name", "flags"), [("pre", PAIR), ("post", POST)])
@pytest.mark.parametrize(("sources", "targets"), [(3, 1), (2, 4)])
def test_different_line_counts_are_refused(script, name, flags, sources, targets):
    result = script(
        name, flags, 2, source="a\n" * sources, target="b\n" * targets, **{"target.out": "old\n"}
    )
    assert f"source has {sources} lines but target has {targets}" in result.stderr


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("pre", f"{PRE} --source-out ./source", "would overwrite source"),
        ("pre", f"{PRE} --source-out vocab", "would overwrite vocab"),
        ("pre", f"{PAIR} --target-out source.out", "would overwrite source.out"),
        ("post", f"{POST} --target-out target", "would overwrite target"),
        ("pre", f"{PRE} --target target", "--target and --target-out"),
        ("pre", f"{PRE} --target-out target.out", "--target and --target-out"),
        ("pre", f"{PRE} --source missing", "missing: No such file"),
        ("pre", f"{PRE} --source-out no/folder", "does not exist"),
        ("pre", f"{PRE} --vocab <(false)", "holds no words"),
        ("pre", f"{PRE} --vocab source", "source, line 1: a vocabulary line"),
        ("pre", f"{PRE} --max-source-words 0", "--max-source-words"),
    ],
)
def test_mistakes_are_named_and_lose_nothing(script, name, flags, message):
    assert message in script(name, flags, 2, source="a Bob\n", target="Bob\n").stderr


@pytest.mark.parametrize(("name", "flags"), [("pre", PRE), ("post", POST)])
def test_bytes_that_are_not_utf8(script, name, flags):
    error = script(name, flags, 2, source=b"a\ncaf\xe9\n", target="a\na\n").stderr
    assert "source, line 2" in error and "iconv" in error


def test_a_line_past_the_size_limit_is_refused(script):
    assert (
        "at most 10,000,000"
        in script("pre", PRE, 2, source=b"a" * (MAX_DOCUMENT_CHARACTERS + 1)).stderr
    )


def test_text_that_looks_like_a_control_stays_text(script):
    source, target = "<unk-3> a b Bob </s>\n", "<unk-3> Bob </s> <pad> <unk> <unk-7>\n"
    marked = script("pre", PAIR, vocab="a\nb\n</s>\n<unk-3>\n", source=source, target=target).files
    assert marked["source"] == "<unk-0> a b <unk-3> <unk-4>\n"
    assert script("post", POST, target=marked["target"]).files["target"] == target


def test_truncation_comes_before_marking(script):
    result = script(
        "pre", f"{PAIR} --max-source-words 2", source="a Bob b Eve\n", target="Bob Eve\n"
    )
    assert result.files == {"source": "a <unk-1>\n", "target": "<unk-1> Eve\n"}


def test_warnings_name_the_likely_cause(script):
    assert script("pre", PRE, source="a Bob\n\n").stderr == ""
    assert "line 2) hold only unknown words" in script("pre", PRE, source="a\nA B\n").stderr
    error = script("pre", PRE, vocab="a\n<unk-0>\n<unk-1>\n", source="a Bob\na a Bob\n").stderr
    assert "line 2" in error and "--max-source-words 2" in error


def test_a_marker_past_the_end_names_its_line(script):
    error = script("post", POST, 2, source="a\na Bob\n", target="a\n<unk-2>\n").stderr
    assert "target, line 2: <unk-2>" in error


def test_fairseq_output_is_joined_by_id(script):
    log = (
        "2020-01-01 00:00:00 | INFO | fairseq | loading\n"
        "S-3\ta <unk-1>\nH-3\t-0.1\t<unk-1> b\nD-3\t-0.1\tignored\nH-3\t-0.9\tworse\n"
        "S-0\t<unk-0>\nH-0\t-0.2\t<unk-0>\nH-2\t-0.3\tinvented\n"
    )
    result = script("post", POST, source="Ann\nskipped\n\na Bob\n", target=log)
    assert result.files["target"] == "Ann\n\n\nBob b\n"
    assert "no hypothesis for 1 of the documents (the first on line 2" in result.stderr
    assert (
        "H-3 is for a document past the end" in script("post", POST, 2, source="Ann\nb\nc\n").stderr
    )


@pytest.mark.parametrize("name", ["pre", "post"])
def test_the_scripts_import_no_torch(name):
    command = [sys.executable, "-X", "importtime", ROOT / f"{name}process.py", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (
        "pointer_generator_src.text" in imported
        and "torch" not in imported
        and "numpy" not in imported
    )


def test_empty_lines_at_the_end_of_one_file_are_no_mismatch(script, tmp_path):
    script("pre", PAIR, source="a\nb\n\n\n", target="b\na\n")
    assert [(tmp_path / name).read_text() for name in ("source.out", "target.out")] == [
        "a\nb\n",
        "b\na\n",
    ]

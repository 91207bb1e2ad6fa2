import pytest

from pointer_generator_src.corpora.records import SIDES, SPLITS
from pointer_generator_src.recipes import choosing, stamps

from ..files import write_lines

ENGLISH = (
    "The harbour board has agreed to spend more on the new quay this year.",
    "Quay gets more money",
)
GERMAN = (
    "Der Hafenrat will in diesem Jahr mehr Geld für die Mauer ausgeben.",
    "Mehr Geld für die Mauer",
)


@pytest.fixture
def choose(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(choosing, "_is_on_hand", lambda _: True)
    monkeypatch.setattr(choosing, "count_gpus", lambda: 1)
    monkeypatch.setattr(choosing, "_BART_GIGABYTES", 0)

    def run(pair):
        for split in SPLITS:
            for side, text in zip(SIDES, pair, strict=True):
                write_lines(tmp_path / f"{split}.{side}", [text] * 30)
        return choosing.choose_preset(tmp_path, tmp_path / "prepared"), capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("pair", "preset", "reason"),
    [
        (ENGLISH, "bart", "are English"),
        (GERMAN, "small", "documents are in German"),
        ((ENGLISH[0], GERMAN[1]), "small", "summaries are in German"),
        (("1 2 3", "4"), "small", "no known language"),
    ],
)
def test_the_language_decides(choose, pair, preset, reason):
    chosen, said = choose(pair)
    assert chosen == preset and preset in said and reason in said


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("_BART_GIGABYTES", 10**6, "memory"),
        ("_is_on_hand", lambda _: False, "cannot be downloaded"),
    ],
)
def test_a_machine_that_cannot_have_bart_gets_small(choose, monkeypatch, name, value, reason):
    monkeypatch.setattr(choosing, name, value)
    chosen, said = choose(ENGLISH)
    assert chosen == "small" and reason in said


def test_a_setting_that_bart_would_ignore_is_respected(choose, monkeypatch):
    monkeypatch.setenv("TOKENIZER", "pieces")
    assert choose(ENGLISH)[0] == "small"


def test_xsum_needs_both_a_large_corpus_and_a_gpu(choose, monkeypatch):
    monkeypatch.setattr(choosing, "_LARGE_PAIRS", 30)
    monkeypatch.setattr(choosing, "_LARGE_BYTES", 1000)
    assert choose(GERMAN)[0] == "xsum"
    monkeypatch.setattr(choosing, "count_gpus", lambda: 0)
    assert choose(GERMAN)[0] == "small"


def test_a_rerun_keeps_the_preset_of_its_folder(choose, tmp_path):
    choose(ENGLISH)
    (prepared := tmp_path / "prepared").mkdir()
    stamps.write(prepared / "stamp", f"{stamps.of_corpus(tmp_path)}\n--tokenizer words")
    stamps.write(prepared / "preset", "small")
    assert choose(ENGLISH)[0] == "small"
    assert choose((ENGLISH[0], "The quay gets more money from the board"))[0] == "bart"


def test_settings_outweigh_an_earlier_run_of_bart(choose, tmp_path, monkeypatch):
    choose(ENGLISH)
    (prepared := tmp_path / "prepared").mkdir()
    stamps.write(prepared / "stamp", stamps.of_corpus(tmp_path))
    stamps.write(prepared / "preset", "bart")
    monkeypatch.setenv("LAYERS", "3")
    assert choose(ENGLISH)[0] == "small"


@pytest.mark.parametrize(("size", "gpus", "rank"), [(10**9, 0, 16), (10**9, 1, 0), (10**6, 0, 0)])
def test_only_a_large_model_on_a_cpu_gets_adapters(tmp_path, monkeypatch, size, gpus, rank):
    with open(tmp_path / "model.safetensors", "wb") as weights:
        weights.truncate(size)
    monkeypatch.setattr(choosing, "count_gpus", lambda: gpus)
    assert choosing.adapter_rank(str(tmp_path)) == rank

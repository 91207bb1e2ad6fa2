"""`--task pointer_generator` in fairseq's own commands."""

import logging
import re
import shutil
from itertools import pairwise

import pytest
import torch
from fairseq import checkpoint_utils

import pointer_generator_src.tasks  # noqa: F401
from pointer_generator_src.models.transformer import TransformerPointerGenerator
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.tokenizers import WordTokenizer

from ..fairseq_tools import USER_DIR, records, run_fairseq, train
from ..files import lines_of, write_lines

TASK = "--task pointer_generator"


def with_names(line, number):
    return re.sub(r"<unk-\d+>", f"Łódź{number}", line)


@pytest.fixture(scope="module")
def raw(data, tmp_path_factory):
    """The binarized copy task, with a tokenizer and raw text in which the markers are names."""
    folder = shutil.copytree(data, tmp_path_factory.mktemp("raw") / "bin")
    WordTokenizer().save(folder)
    for split in ("valid", "test"):
        for side, name in (("src", "document"), ("tgt", "summary")):
            lines = lines_of(data.parent / f"{split}.{side}")
            write_lines(folder / f"{split}.{name}", map(with_names, lines, range(len(lines))))
    return folder


@pytest.fixture
def interactive(raw, checkpoint, tmp_path):
    """The checkpoint was trained under the translation task."""

    def run(lines, flags="", data=raw, kind="D"):
        source = write_lines(tmp_path / "input", lines)
        arguments = (data, "--user-dir", USER_DIR, "--path", checkpoint, "--input", source, TASK)
        output = run_fairseq(
            "interactive", *arguments, f"--cpu --batch-size 8 --buffer-size 50 {flags}"
        )
        return [text for _, text in records(output, kind)]

    return run


def generate(data, checkpoint, flags=""):
    arguments = (data, "--user-dir", USER_DIR, "--path", checkpoint)
    return run_fairseq("generate", *arguments, f"{TASK} --cpu --num-workers 0 {flags}")


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--beam 1",
        "--print-alignment",
        "--sampling --sampling-topk 1 --beam 1",
        "--temperature 0.9",
    ],
)
def test_raw_text_in_names_out(interactive, flags):
    lines = ["w4 w1 O'Neill w5 w6", "", "w7 w8 w1 £8.8m w2" + " w3 w4" * 2]
    assert interactive(lines, flags) == ["w0 O'Neill", "", "w0 £8.8m"]


def test_the_tokenizer_beside_the_data_is_used(interactive):
    assert interactive(["(w4),  w5"], "--max-source-positions 4", kind="S") == ["(w4)"]


def test_a_huge_document_is_truncated_not_dropped(interactive):
    lines = ["w4 w1 Ann w5", "w4 w1 Bob w5" + " w3" * 200_000, "w5 w1 Eve w5"]
    assert interactive(lines, "--max-source-positions 8") == ["w0 Ann", "w0 Bob", "w0 Eve"]
    assert len(interactive(lines, "--max-len-b 3")) == 3


def test_tokenized_text_keeps_its_words_even_controls(interactive, data):
    lines = [f"w4 w1 {word} w5" for word in ("(a,b)", "</s>", "<unk-7>", "<pad>")]
    assert interactive(lines, data=data) == [f"w0 {line.split()[2]}" for line in lines]


def test_markers_are_restored_before_pieces_are_joined(interactive, data):
    assert interactive(["w4 w1 ▁Łódź w5"], "--remove-bpe sentencepiece", data) == ["w0 Łódź"]


@pytest.mark.parametrize("flags", ["", "--print-alignment"], ids=["our search", "stock search"])
def test_blocking_and_unk(interactive, flags):
    lines = ["w4 w1 Ann w5", "w9 w9 w9 w1 Bob w5"]
    long = f"{flags} --min-len 12 --max-len-b 14"

    def repeats(texts):
        return any(len(set(pairwise(text.split()))) < len(text.split()) - 1 for text in texts)

    assert repeats(interactive(lines, long))
    assert not repeats(interactive(lines, f"{long} --no-repeat-ngram-size 2"))
    assert "<unk>" not in "".join(interactive(lines, f"{flags} --unkpen -99"))
    assert "<unk>" in "".join(interactive(lines, f"{flags} --unkpen -99 --allow-unk --max-len-b 3"))


def test_nbest_and_constraints(interactive):
    found = interactive(["w4 w1 Ann w5"], "--nbest 3")
    assert found[0] == "w0 Ann" and len(set(found)) == 3
    assert "Bob" in interactive(["w4 w1 Ann Bob w5\tBob"], "--constraints --max-len-b 6")[0].split()
    with pytest.raises(InputError, match="'Zed' is in neither"):
        interactive(["w4 w1 Ann w5\tZed"], "--constraints")


@pytest.mark.parametrize(
    "flags", ["", "--prefix-size 1", "--score-reference", "--scoring sacrebleu"]
)
def test_generate_prints_restored_text_for_all(raw, checkpoint, flags):
    output = generate(raw, checkpoint, flags)
    for kind, side in (("S", "document"), ("T", "summary"), ("H", "summary")):
        assert sorted(records(output, kind)) == list(enumerate(lines_of(raw / f"test.{side}")))


def test_generate_without_raw_text_says_what_is_missing(data, checkpoint, caplog):
    assert sorted(records(generate(data, checkpoint))) == list(
        enumerate(lines_of(data.parent / "test.tgt"))
    )
    assert "SPLIT.document" in caplog.text


def test_from_pretrained(raw, checkpoint):
    hub = TransformerPointerGenerator.from_pretrained(
        str(checkpoint.parent), checkpoint.name, str(raw), task={"_name": "pointer_generator"}
    )
    assert hub.translate(["w4 w1 McKenzie w5", "w5 w6 w1 Łódź w7"]) == ["w0 McKenzie", "w0 Łódź"]


def test_truncation_drops_no_example_and_leaves_no_lost_marker(raw, tmp_path):
    path = train(raw, tmp_path, f"{TASK} --max-source-positions 5 --max-target-positions 3", 1)
    _, _, task = checkpoint_utils.load_model_ensemble_and_task([str(path)])
    task.load_dataset("train")
    iterator = task.get_batch_iterator(
        task.dataset("train"),
        max_sentences=30,
        max_positions=(5, 3),
        required_batch_size_multiple=8,
    )
    batches = list(iterator.next_epoch_itr())
    assert sum(batch["nsentences"] for batch in batches) == 256
    rows = [
        pair
        for b in batches
        for pair in zip(b["net_input"]["src_tokens"], b["target"], strict=True)
    ]
    assert all(
        len(source) <= 5 and (target[1] in source or target[1] == 3) for source, target in rows
    )
    assert any(target[1] == 3 for _, target in rows)


def test_validation_scores_restored_text(raw, checkpoint, tmp_path, caplog):
    def scores(data, metric):
        flags = (
            f"{TASK} --finetune-from-model {checkpoint} --lr 1e-9 --log-format simple --eval-bleu "
            "--eval-rouge --encoder-normalize-before --decoder-normalize-before "
            f"--best-checkpoint-metric {metric} --maximize-best-checkpoint-metric "
            '--eval-bleu-args {"min_len":4,"max_len_b":4}'
        )
        with caplog.at_level(logging.INFO):
            best = torch.load(train(data, tmp_path / metric, flags, 1))["extra_state"]["best"]
        found = {
            name: float(value)
            for name, value in re.findall(r"\| (rouge1|bleu) ([0-9.]+)", caplog.text)
        }
        assert best == found[metric]
        return found

    wrong = shutil.copytree(raw, tmp_path / "wrong")
    write_lines(
        wrong / "valid.summary", ["w0 Other"] * 20
    )  # the ids, markers included, are the same
    right, misnamed = scores(raw, "rouge1"), scores(wrong, "bleu")
    assert right["rouge1"] > 60 and misnamed["rouge1"] < 40
    assert right["bleu"] > misnamed["bleu"]


def test_validation_mistakes(raw, data, tmp_path):
    with pytest.raises(InputError, match="--maximize-best-checkpoint-metric"):
        train(raw, tmp_path, f"{TASK} --best-checkpoint-metric rougeL")
    with pytest.raises(InputError, match=r"valid\.document"):
        train(data, tmp_path, f"{TASK} --eval-rouge")


def test_faithful_search(interactive):
    """The model always starts with `w0`, which holds a number."""
    lines = ["w4 w1 Ann w5", "w4 w1 Ann w0"]
    assert interactive(lines) == ["w0 Ann", "w0 Ann"]
    without, holding = interactive(lines, "--faithful")
    assert "w0" not in without and holding == "w0 Ann"
    with pytest.raises(InputError, match="plain beam search"):
        interactive(lines, "--faithful --sampling --beam 1")


def test_only_validation_is_thinned_out(raw, tmp_path):
    path = train(raw, tmp_path, f"{TASK} --valid-pairs 5", 1)
    _, _, task = checkpoint_utils.load_model_ensemble_and_task([str(path)])
    for split, expected in (("valid", range(0, 20, 4)), ("train", range(256))):
        task.load_dataset(split)
        batches = task.get_batch_iterator(task.dataset(split), max_sentences=3).next_epoch_itr()
        assert sorted(row for batch in batches for row in batch["id"].tolist()) == list(expected)

"""The model under fairseq's own task, criteria and commands."""

import logging
import math
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import torch

from pointer_generator_src.models.transformer import TransformerPointerGenerator

from ..fairseq_tools import SMALL, TRAINING, USER_DIR, records, run_fairseq, train
from ..files import lines_of, write_lines


@pytest.fixture
def interactive(data, checkpoint):
    def run(flags="", source=data.parent / "test.src", path=checkpoint):
        arguments = (data, "--user-dir", USER_DIR, "--path", path, "--input", source)
        return run_fairseq(
            "interactive", *arguments, f"--cpu --batch-size 8 --buffer-size 50 {flags}"
        )

    return run


def generate(data, checkpoint, flags=""):
    return run_fairseq(
        "generate",
        data,
        "--user-dir",
        USER_DIR,
        "--path",
        checkpoint,
        f"--cpu --num-workers 0 {flags}",
    )


def test_interactive_copies_the_right_markers(interactive, data):
    assert [text for _, text in records(interactive())] == lines_of(data.parent / "test.tgt")


def test_remove_bpe_may_grow_the_dictionary_between_batches(interactive):
    assert len(records(interactive("--remove-bpe sentencepiece --buffer-size 8"))) == 20


def test_generate_covers_every_example(data, checkpoint):
    expected = list(enumerate(lines_of(data.parent / "test.tgt")))
    assert sorted(records(generate(data, checkpoint))) == expected
    assert sorted(records(generate(data, checkpoint, "--score-reference"))) == expected


def test_validate_reports_a_low_loss(data, checkpoint, caplog):
    with caplog.at_level(logging.INFO):
        flags = "--task translation --batch-size 4 --cpu --num-workers 0 --log-format simple"
        run_fairseq("validate", data, "--user-dir", USER_DIR, "--path", checkpoint, flags)
    assert float(re.findall(r"nll_loss ([0-9.]+)", caplog.text)[-1]) < 0.5


def test_an_ensemble_of_two_checkpoints(interactive, checkpoint):
    assert records(interactive(path=Path(f"{checkpoint}:{checkpoint}"))) == records(interactive())


def test_alignments_count_source_words_not_columns(interactive):
    output = interactive("--print-alignment")
    for (_, text), (_, alignment) in zip(records(output), records(output, "A"), strict=True):
        assert text.split()[1] == f"<unk-{alignment.split()[1].removesuffix('-1')}>"


def test_temperature_sharpens_and_flattens(interactive):
    def entropy(temperature):
        flags = f"--sampling --beam 20 --nbest 20 --max-len-b 3 --temperature {temperature}"
        counts = Counter(text.partition(" ")[0] for _, text in records(interactive(flags)))
        return -sum(
            count / counts.total() * math.log(count / counts.total()) for count in counts.values()
        )

    assert entropy(0.1) == 0 < entropy(1) < entropy(100) - 1


def test_a_marker_that_the_source_lacks_is_never_sampled(interactive, data):
    sources = lines_of(data.parent / "test.src")
    samples = records(
        interactive("--sampling --beam 10 --nbest 10 --max-len-b 9 --temperature 100")
    )
    markers = [
        (index, word)
        for index, text in samples
        for word in text.split()
        if word.startswith("<unk-")
    ]
    assert markers and all(word in sources[index].split() for index, word in markers)


def test_repeated_bigrams_are_blocked(interactive):
    def repeats(flags):
        summaries = [
            text.split() for _, text in records(interactive(f"--min-len 12 --max-len-b 14 {flags}"))
        ]
        return sum(len(set(pairwise(words))) < len(words) - 1 for words in summaries)

    assert repeats("") > 0
    assert repeats("--no-repeat-ngram-size 2") == 0


def test_banning_unk_keeps_source_names(interactive, tmp_path):
    source = write_lines(tmp_path / "source", ["w4 w1 stranger w5", "w7 w8 w1 <unk-3> w5"])
    assert "<unk>" in records(interactive(source=source))[0][1]
    banned = records(interactive("--unkpen inf", source))
    assert "<unk>" not in banned[0][1] and banned[1][1] == "w0 <unk-3>"


def test_from_pretrained(data, checkpoint):
    hub = TransformerPointerGenerator.from_pretrained(
        str(checkpoint.parent), checkpoint.name, str(data)
    )
    assert hub.translate("w7 w8 w1 <unk-3> w5") == "w0 <unk-3>"
    assert hub.double().translate("w7 w8 w1 <unk-3> w5", print_alignment="hard") == "w0 <unk-3>"


@pytest.mark.parametrize("flags", ["", '--eval-bleu --eval-bleu-args {"max_len_b":4}'])
def test_resuming_equals_training_straight_through(data, tmp_path, flags):
    straight = torch.load(train(data, tmp_path / "straight", flags, 5))
    train(data, tmp_path / "resumed", flags, 3)
    resumed = torch.load(train(data, tmp_path / "resumed", flags, 5))
    torch.testing.assert_close(resumed["model"], straight["model"])


@pytest.mark.parametrize(
    "flags",
    ["--decoder-layerdrop 0.2 --encoder-layerdrop 0.2", "--update-freq 2 --force-generation 0.5"],
)
def test_training_options(data, tmp_path, flags):
    state = torch.load(train(data, tmp_path, flags, 6))
    assert math.isfinite(state["extra_state"]["val_loss"])


def test_validation_in_training_covers_every_example(data, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        train(data, tmp_path, "--log-format simple", 1)
    assert re.search(r"valid on 'valid' subset \| loss .* bsz 20 ", caplog.text)


def test_fine_tuning_starts_from_a_plain_transformer(data, tmp_path):
    plain = train(data, tmp_path / "plain", "--arch transformer")
    tuned = train(data, tmp_path / "tuned", f"--finetune-from-model {plain} --lr 1e-9", 1)
    before, after = torch.load(plain)["model"], torch.load(tuned)["model"]
    for key in (
        "decoder.layers.1.fc2.weight",
        "encoder.embed_tokens.weight",
        "decoder.output_projection.weight",
    ):
        torch.testing.assert_close(after[key], before[key][: len(after[key])])


def test_hydra_train(data, tmp_path, interactive):
    write_lines(
        tmp_path / "run.yaml",
        [
            f"common: {{user_dir: '{USER_DIR}', cpu: true}}",
            f"task: {{_name: translation, data: '{data}', max_source_positions: 50}}",
            "model: {_name: transformer_pointer_generator, encoder_embed_dim: 16,",
            "        encoder_layers: 1, decoder_layers: 1, encoder_ffn_embed_dim: 16}",
            "criterion: {_name: cross_entropy}",
            "optimizer: {_name: adam}",
            "lr_scheduler: {_name: fixed}",
            "optimization: {max_update: 2, lr: [0.001]}",
            "dataset: {batch_size: 4, num_workers: 0}",
            f"checkpoint: {{save_dir: '{tmp_path}'}}",
        ],
    )
    command = [
        sys.executable,
        "-m",
        "fairseq_cli.hydra_train",
        "--config-dir",
        tmp_path,
        "--config-name",
        "run",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert len(records(interactive("--max-len-b 3", path=tmp_path / "checkpoint_last.pt"))) == 20


def test_two_processes_resume_from_one_checkpoint(data, tmp_path):
    shutil.copy(train(data, tmp_path / "first"), tmp_path)
    flags = (
        f"{SMALL} {TRAINING} --max-update 4 --cpu --num-workers 0 --distributed-world-size 2 "
        "--distributed-backend gloo --ddp-backend legacy_ddp --distributed-no-spawn"
    )
    command = [
        sys.executable,
        "-m",
        "fairseq_cli.train",
        data,
        "--user-dir",
        USER_DIR,
        *flags.split(),
    ]
    command += ["--save-dir", tmp_path, "--distributed-init-method", f"file://{tmp_path}/meeting"]
    ranks = [subprocess.Popen([*command, "--distributed-rank", str(rank)]) for rank in range(2)]
    try:
        assert [rank.wait(120) for rank in reversed(ranks)] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    history = torch.load(tmp_path / "checkpoint_last.pt")["optimizer_history"]
    assert [entry["num_updates"] for entry in history] == [2, 4]

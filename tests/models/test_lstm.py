"""The LSTM against the paper's equations, written out plainly."""

import pytest
import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.decoding.search import search as our_search
from pointer_generator_src.models.exporting import export_checkpoints
from pointer_generator_src.networks.lstm import attention
from pointer_generator_src.networks.lstm.settings import LSTMSettings
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.training import PointerGeneratorCriterion

from ..fairseq_tools import USER_DIR, make_batch, records, run_fairseq
from . import plain_lstm
from .building import PAIRS, build_lstm, make_dictionary

VARIANTS = ["", "--coverage", "--coverage --share-decoder-input-output-embed"]


def unpadded(rows):
    return [row[row != 1] for row in rows]


def loss_of(model, batch):
    task = type("Task", (), {"target_dictionary": model.decoder.dictionary})
    return PointerGeneratorCriterion(task, 0, False, 0.7, average_per_example=True)(model, batch)[0]


def test_the_papers_sizes_give_its_parameter_count():
    dictionary = make_dictionary([*map(str, range(50_000 - 4)), "<unk-0>"])
    counts = [
        sum(weight.numel() for weight in build_lstm(flags, dictionary, sizes="").parameters())
        for flags in ("", "--coverage")
    ]
    gate, second_biases = 1153, 3072
    assert counts == [21_499_600 + gate + second_biases, 21_499_600 + gate + second_biases + 512]


@pytest.mark.parametrize("cached", [1, 2**18])
@pytest.mark.parametrize("flags", VARIANTS)
def test_loss_and_gradients_are_those_of_the_equations(flags, cached, monkeypatch):
    monkeypatch.setattr(attention, "_CACHED_ELEMENTS", cached)
    model = build_lstm(flags)
    batch = make_batch(model.decoder.dictionary, [*PAIRS, PAIRS[1]])
    sources, targets = unpadded(batch["net_input"]["src_tokens"]), unpadded(batch["target"])
    losses = loss_of(model, batch), plain_lstm.loss(model.network, sources, targets, 0.7)
    torch.testing.assert_close(*losses)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in losses)
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("diversity", [0, 0.3, 1])
@pytest.mark.parametrize("seed", range(3))
def test_batched_search_finds_what_the_plain_one_does(seed, diversity):
    model = build_lstm("--coverage", seed=seed)
    source = make_batch(model.decoder.dictionary, PAIRS)["net_input"]["src_tokens"]
    found = our_search(
        model.network,
        source,
        SearchOptions(beam=3, min_length=4, max_length=9, diversity=diversity),
    )
    expected = [
        plain_lstm.beam_search(model.network, row, 3, 4, 9, diversity) for row in unpadded(source)
    ]
    assert [beams[0].tokens for beams in found] == expected


@pytest.mark.parametrize("schedule", ["linear", "sigmoid", "constant"])
def test_the_sampling_rate_follows_its_schedule(schedule):
    settings = LSTMSettings(
        source_position_markers=0, scheduled_sampling=0.4, scheduled_sampling_schedule=schedule
    )
    rates = list(map(settings.sampling_rate, (0, 2500, 5000, 10_000, 99_999)))
    start = {"linear": [0, 0.1, 0.2], "sigmoid": [0, 0.018, 0.2], "constant": [0.4] * 3}
    assert rates == pytest.approx([*start[schedule], 0.4, 0.4], abs=1e-3)


@pytest.mark.parametrize("autocast", ["off", "bf16"])
def test_scheduled_sampling_replaces_the_targets_only_in_training(autocast):
    model = build_lstm(
        f"--scheduled-sampling 1 --scheduled-sampling-updates 9 --autocast {autocast}"
    )
    batch = make_batch(model.decoder.dictionary, PAIRS)
    inputs = batch["net_input"]
    other = {**inputs, "prev_output_tokens": inputs["prev_output_tokens"].clone()}
    other["prev_output_tokens"][:, 1:] = 9

    def reads_targets():
        outputs = []
        for given in (inputs, other):
            torch.manual_seed(1)
            outputs.append(model(**given)[0])
        return not torch.equal(*outputs)

    model.train().set_num_updates(0)
    assert reads_targets()
    model.set_num_updates(9)
    assert not reads_targets()
    loss_of(model, batch).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    model.eval()
    assert reads_targets()


def test_coverage_joins_a_trained_model_without_changing_it():
    plain, covered = build_lstm(), build_lstm("--coverage", seed=2)
    covered.decoder.coverage_vector.data.zero_()
    covered.load_state_dict(plain.state_dict())
    inputs = make_batch(plain.decoder.dictionary, PAIRS)["net_input"]
    torch.testing.assert_close(covered(**inputs)[0], plain(**inputs)[0])
    with pytest.raises(ValueError, match="add --coverage"):
        plain.load_state_dict(covered.state_dict())


def test_stock_commands_and_the_model_folder(data, tmp_path):
    flags = (
        "--arch lstm_pointer_generator --embed-dim 16 --hidden-size 16 --coverage --batch-size 64 "
        "--share-decoder-input-output-embed --optimizer fused_adagrad --lr 0.3 --clip-norm 2 --cpu "
        "--max-update 120 --save-interval 99 --validate-interval 99 --num-workers 0"
    )
    run_fairseq("train", data, "--user-dir", USER_DIR, "--save-dir", tmp_path, flags)
    checkpoint = tmp_path / "checkpoint_last.pt"
    output = run_fairseq("generate", data, "--user-dir", USER_DIR, "--path", checkpoint, "--cpu")
    assert len(records(output)) == 20 and records(output) == records(output, "T")
    export_checkpoints([checkpoint], data, SearchOptions()).save(tmp_path / "model")
    for precision in ("fp32", "int8", "bf16"):
        result = Summarizer.load(tmp_path / "model", precision).summarize("w4 w1 Ann w5")
        assert (result.summary, result.words[1].source) == ("w0 Ann", (6, 9))

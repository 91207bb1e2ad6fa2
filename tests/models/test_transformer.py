"""The fast paths against plain ones: batches, beams, caches, blocks and packed weights."""

from functools import partial

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss

from pointer_generator_src.networks.linear import Linear, pack_
from pointer_generator_src.networks.transformer import memory
from pointer_generator_src.networks.transformer.convolution import Convolution

from ..fairseq_tools import make_batch
from .building import PAIRS, build, build_lstm, search, tokens_of

VARIANTS = [
    "",
    "--encoder-normalize-before --decoder-normalize-before --alignment-layer 0 --alignment-heads 2",
    "--cross-self-attention --decoder-learned-pos",
    "--copy-hints --leading-bos both",
    "--read-copies --select-content --convolution-reach 2 --leading-bos source",
]
EVERY_FAMILY = [
    *(pytest.param(partial(build, flags), id=flags) for flags in VARIANTS),
    pytest.param(partial(build_lstm, "--coverage"), id="lstm"),
]


@pytest.fixture(params=["one block", "many blocks", "padded"])
def blocks(request, monkeypatch):
    monkeypatch.setenv("PGSUM_STRATEGY", "padded" if request.param == "padded" else "packed")
    monkeypatch.setattr(memory, "BLOCK_TOKENS", 7 if request.param == "many blocks" else 1024)
    monkeypatch.setattr(memory, "_USUAL_WIDTH", 1)


def batch_for(model, pairs=PAIRS, **options):
    return make_batch(model.decoder.dictionary, pairs, **options)


def gradients(model, *batches):
    model.zero_grad()
    for batch in batches:
        scores = model.get_normalized_probs(model(**batch["net_input"]), log_probs=True)
        loss, _ = label_smoothed_nll_loss(scores.flatten(0, 1), batch["target"].flatten(), 0.1, 1)
        assert loss.isfinite()
        loss.backward()
    return {
        name: value.grad.clone()
        for name, value in model.named_parameters()
        if value.grad is not None
    }


@torch.no_grad()
@pytest.mark.parametrize("left_pad", [True, False])
@pytest.mark.parametrize("make", EVERY_FAMILY)
def test_batching_and_padding_change_nothing(make, left_pad, blocks):
    model = make()
    batch = batch_for(model, left_pad=left_pad)
    together, beams = model(**batch["net_input"])[0], tokens_of(search([model], batch))
    for row, pair in enumerate(PAIRS):
        single = batch_for(model, [pair])
        alone = model(**single["net_input"])[0][0]
        torch.testing.assert_close(together[row, : len(alone)], alone, atol=1e-5, rtol=0)
        assert tokens_of(search([model], single)) == [beams[row]]


@torch.no_grad()
@pytest.mark.parametrize("make", EVERY_FAMILY)
def test_leading_target_padding_changes_nothing(make):
    model = make()
    inputs = batch_for(model, PAIRS[:1])["net_input"]
    plain = model(**inputs)[0]
    inputs["prev_output_tokens"] = torch.nn.functional.pad(
        inputs["prev_output_tokens"], (2, 0), value=1
    )
    padded = model(**inputs)[0]
    assert padded.isfinite().all()
    torch.testing.assert_close(padded[:, 2:], plain, atol=1e-5, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize("make", EVERY_FAMILY)
def test_steps_equal_teacher_forcing_under_any_reordering(make, blocks, monkeypatch):
    monkeypatch.setattr(memory, "_STEPS_AHEAD", 2)
    model = make()
    source = batch_for(model)["net_input"]["src_tokens"]
    encoded, state = model.encoder(source), {}
    tokens = torch.full((len(source), 1), 2)
    orders = [
        [0, 0, 1, 1, 2, 2, 3, 3, 4, 4],  # beams appear
        [1, 0, 2, 2, 5, 5, 7, 6, 8, 9],  # they swap and split
        [0, 1, 5, 4, 9, 9],  # documents finish
        [4, 5, 5, 0, 1, 0],  # documents swap and beams multiply
        [3, 0, 0, 1, 5],  # no pattern at all
        [4, 1],
        [0, 1],
    ]
    for order in map(torch.tensor, orders):
        stepped = model.decoder(tokens, encoded, state)[0][:, -1].exp()
        torch.testing.assert_close(
            stepped, model(source, None, tokens)[0][:, -1].exp(), atol=1e-5, rtol=0
        )
        model.decoder.reorder_incremental_state_scripting(state, order)
        encoded, source = model.encoder.reorder_encoder_out(encoded, order), source[order]
        tokens = torch.cat([tokens[order], torch.randint(4, 36, (len(order), 1))], dim=1)


def test_reordering_beams_moves_no_keys():
    model = build()
    with torch.no_grad():
        encoded = model.encoder(batch_for(model)["net_input"]["src_tokens"])
        state = model.network.decoder.start(encoded)
    order, keys = torch.arange(len(PAIRS)).repeat_interleave(3), state.blocks[0][0].keys
    state.reorder(order)
    assert state.blocks[0][0].keys is keys and len(keys) == len(PAIRS)
    assert model.encoder.reorder_encoder_out(encoded, order)["states"] is encoded["states"]
    assert len(encoded["states"]) == sum(len(source.split()) + 1 for source, _ in PAIRS)


@torch.no_grad()
def test_scoring_a_beam_gives_its_own_score():
    model = build()
    dictionary = model.decoder.dictionary
    for (source, _), beams in zip(PAIRS, search([model], batch_for(model)), strict=True):
        for beam in beams:
            inputs = batch_for(model, [(source, "")])["net_input"]
            inputs["prev_output_tokens"] = beam["tokens"].roll(1)[None]
            assert beam["tokens"][-1] == dictionary.eos()
            scores = model.get_normalized_probs(model(**inputs), log_probs=True)[0]
            mean = scores.gather(1, beam["tokens"][:, None]).mean()
            torch.testing.assert_close(mean, beam["score"])


def test_an_ensemble_with_itself_is_the_model():
    model = build()
    assert tokens_of(search([model, model], batch_for(model))) == tokens_of(
        search([model], batch_for(model))
    )


@torch.no_grad()
@pytest.mark.parametrize("activation", ["relu", "gelu", "gelu_accurate", "tanh", "linear"])
def test_packed_weights_change_nothing(activation):
    model = build(f"--activation-fn {activation}")
    inputs = batch_for(model)["net_input"]
    plain = model(**inputs)[0]
    pack_(model)
    torch.testing.assert_close(model(**inputs)[0], plain, atol=1e-5, rtol=0)


@torch.no_grad()
def test_packed_weights_never_go_stale():
    layer, other, x = Linear(8, 4), Linear(8, 4), torch.randn(3, 8)
    pack_(layer, "bf16")  # a kernel in another precision always holds a copy of the weights
    before = layer(x).float()
    layer.load_state_dict(other.state_dict())
    assert not torch.allclose(before, other(x), atol=0.05)
    torch.testing.assert_close(layer(x).float(), other(x), atol=0.05, rtol=0)
    assert layer.double()(x.double()).dtype == torch.float64


def test_two_half_batches_give_the_gradient_of_the_whole(blocks):
    model = build("--dropout 0").train()
    whole = gradients(model, batch_for(model))
    halves = gradients(model, batch_for(model, PAIRS[:2]), batch_for(model, PAIRS[2:]))
    torch.testing.assert_close(halves, whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("flag", ["--checkpoint-activations", "--offload-activations"])
@pytest.mark.parametrize("flags", VARIANTS)
def test_recomputed_activations_give_the_same_gradient(flags, flag):
    plain, saving = (
        gradients(model := build(f"{flags} {extra}").train(), batch_for(model))
        for extra in ("", flag)
    )
    torch.testing.assert_close(saving, plain)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("gate", [-100, 0, 100])
def test_gradients_stay_finite(gate, dtype):
    """PAIRS holds an empty source and an empty target."""
    model = build().train().to(dtype)
    torch.nn.init.constant_(model.decoder.project_p_gens.bias, gate)
    assert all(value.isfinite().all() for value in gradients(model, batch_for(model)).values())


@pytest.mark.parametrize("forced", [0, 0.5, 1])
def test_a_forced_gate_leaves_no_parameter_unused(forced):
    model = build(f"--force-generation {forced}").train()
    found = gradients(model, batch_for(model))
    assert found.keys() == dict(model.named_parameters()).keys()
    assert all(value.isfinite().all() for value in found.values())
    probabilities = model(**batch_for(model, PAIRS[1:2])["net_input"])[0].exp()
    assert (probabilities[..., model.decoder.dictionary.index("w19")] < 1e-9).all() == (forced == 0)


def test_layer_drop_keeps_the_pointing_layer():
    model = build("--decoder-layerdrop 1 --encoder-layerdrop 1 --alignment-layer 0").train()
    trained = {
        name.rsplit(".", 2)[0] for name in gradients(model, batch_for(model)) if ".fc1." in name
    }
    assert trained == {"decoder.layers.0"}


def test_quantization_noise_reaches_every_layer_in_training():
    model = build("--quant-noise-pq 0.5").train()
    model(**batch_for(model)["net_input"])
    noised = {
        name.split(".")[-1]
        for name, layer in model.named_modules()
        if isinstance(layer, Linear) and (layer.weight == 0).float().mean() > 0.2
    }
    assert noised == {"q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2", "quant_noise"}


def test_a_source_past_the_position_limit_is_refused():
    model = build("--max-source-positions 8")
    with pytest.raises(ValueError, match="--max-source-positions 8"):
        model(**batch_for(model)["net_input"])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("make", EVERY_FAMILY)
def test_cuda_agrees_with_the_cpu(make):
    from fairseq.utils import move_to_cuda

    model = make()
    batch = batch_for(model)
    expected, beams = gradients(model, batch), tokens_of(search([model], batch))
    for module in model.modules():  # cuDNN has no backward pass outside training
        module.training |= isinstance(module, torch.nn.LSTM)
    found = gradients(model.cuda(), move_to_cuda(batch))
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3, check_device=False)
    assert tokens_of(search([model.eval()], move_to_cuda(batch))) == beams


def test_the_convolution_is_that_of_torch_on_each_document_alone():
    torch.manual_seed(1)
    layer, x = Convolution(6, 2), torch.randn(12, 6, requires_grad=True)

    def alone(document):
        values, gates = layer.in_proj(layer.layer_norm(document)).chunk(2, dim=-1)
        mixed = torch.conv1d(values.T, layer.weight.T[:, None], padding=2, groups=6)
        return layer.out_proj(mixed.T * gates.sigmoid())

    fast, plain = (
        layer(x, [(2, 3), (1, 1), (1, 5)]),
        torch.cat([*map(alone, x.split([3, 3, 1, 5]))]),
    )
    torch.testing.assert_close(fast, plain)
    inputs = [x, *layer.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), inputs) for y in (fast, plain)))


def test_word_dropout_hides_words_in_training_alone():
    encoder, tokens = build("--word-dropout 0.25").network.encoder, torch.tensor([2, 7] * 1000)
    plain, unknown = encoder.embed(tokens), encoder.embed(torch.tensor(3))
    assert not (plain == unknown).all(1).any()
    hidden = (encoder.train().embed(tokens) == unknown).all(1).view(-1, 2).float().mean(0)
    assert hidden.tolist() == [0, pytest.approx(0.25, abs=0.05)]

"""The sparse loss against the dense distribution, written out plainly."""

import logging
import re
from types import SimpleNamespace

import pytest
import torch

from pointer_generator_src.models import family
from pointer_generator_src.pointer.loss import loss_terms
from pointer_generator_src.pointer.mixture import PointerOutput, probabilities
from pointer_generator_src.training import PointerGeneratorCriterion

from ..fairseq_tools import make_batch, train
from ..models.building import PAIRS, build


def criterion_for(model, smoothing=0.1):
    return PointerGeneratorCriterion(
        SimpleNamespace(target_dictionary=model.decoder.dictionary), smoothing, False
    )


def dense_loss(model, batch, smoothing):
    mixed = model(**batch["net_input"])[0].double()
    words, loss, correct = model.decoder.embed_tokens.num_embeddings, 0, 0
    for row, source, target in zip(
        mixed, batch["net_input"]["src_tokens"], batch["target"], strict=True
    ):
        reachable = sorted({*range(words), *source.tolist()} - {0, 1})
        for scores, token in zip(row, target[target != 1], strict=False):
            loss = loss - (1 - smoothing) * scores[token] - smoothing * scores[reachable].mean()
            correct += int(scores.argmax() == token)
    return loss, correct


@pytest.mark.parametrize("smoothing", [0, 0.1, 0.9])
@pytest.mark.parametrize(
    "flags", ["", "--share-all-embeddings --alignment-heads 2", "--force-generation 0.2"]
)
def test_loss_and_gradients_match_the_dense_computation(flags, smoothing):
    model = build(flags)
    batch = make_batch(model.decoder.dictionary, PAIRS)
    loss, size, logged = criterion_for(model, smoothing)(model, batch)
    expected, correct = dense_loss(model, batch, smoothing)
    torch.testing.assert_close(loss, expected.float())
    ours, theirs = (
        torch.autograd.grad(value, list(model.parameters())) for value in (loss, expected)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    assert (size, logged["correct"]) == (batch["ntokens"], correct)
    if "--force" in flags:
        assert float(logged["p_gen"]) / size == pytest.approx(0.2)


@pytest.mark.parametrize("seed", range(20))
def test_terms_of_random_outputs(seed):
    torch.manual_seed(seed)
    source = torch.randint(1, 9, (3, 7))  # repeats, markers from 6 on, and padding
    source[:, 0] = 2
    attention = (3 * torch.randn(3, 4, 7)).masked_fill(source[:, None] == 1, -torch.inf).softmax(-1)
    output = PointerOutput(2 * torch.randn(3, 4, 6), attention, 2 * torch.randn(3, 4, 1), source)
    target = source[:, :4].clamp(min=2)
    dense, terms = probabilities(output, 9), loss_terms(output, target, (0, 1))
    torch.testing.assert_close(terms.nll, -dense.gather(2, target[..., None])[..., 0].log())
    assert torch.equal(terms.prediction, dense.argmax(-1))
    for row, found in zip(dense[..., 2:], terms.uniform, strict=True):
        torch.testing.assert_close(found, -row[:, row[0] > 0].log().mean(-1))


@pytest.mark.parametrize(
    ("flags", "gate"),
    [
        ("", 100),
        ("", -100),
        ("--force-generation 0", 0),
        ("--force-generation 1", 0),
        ("--autocast bf16", 100),
    ],
)
def test_extremes_stay_finite(flags, gate):
    model = build(f"{flags} --attention-dropout 0.1").train()
    torch.nn.init.constant_(model.decoder.project_p_gens.bias, gate)
    batch = make_batch(model.decoder.dictionary, [*PAIRS, ("w3", "<unk-9>")])  # cannot be copied
    loss = criterion_for(model)(model, batch)[0]
    assert all(
        value.isfinite().all()
        for value in (loss, *torch.autograd.grad(loss, list(model.parameters())))
    )


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
        ),
    ],
)
def test_autocast_is_close_to_fp32_and_only_for_training(device, monkeypatch):
    monkeypatch.setattr(family, "has_bf16", lambda _: True)  # torch emulates it where it must
    exact, cast = (
        build(f"--dropout 0 {flag}").to(device).train() for flag in ("", "--autocast bf16")
    )
    batch = make_batch(exact.decoder.dictionary, PAIRS)
    batch = {
        **batch,
        "target": batch["target"].to(device),
        "net_input": {k: v.to(device) for k, v in batch["net_input"].items()},
    }
    losses = [criterion_for(model)(model, batch)[0] for model in (exact, cast)]
    assert losses[0] != losses[1] and losses[1].dtype == torch.float32
    torch.testing.assert_close(*losses, rtol=0.02, atol=0)
    gradients = [
        torch.cat([g.flatten() for g in torch.autograd.grad(loss, list(model.parameters()))])
        for loss, model in zip(losses, (exact, cast), strict=True)
    ]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98
    assert criterion_for(cast)(cast.eval(), batch)[0] == losses[0]


def test_without_fast_bf16_autocast_is_fp32(monkeypatch, caplog):
    monkeypatch.setattr(family, "has_bf16", lambda _: False)
    models = [build(f"--dropout 0 {flag}").train() for flag in ("", "--autocast bf16")]
    batch = make_batch(models[0].decoder.dictionary, PAIRS)
    exact, cast = (criterion_for(model)(model, batch)[0] for model in models)
    assert exact == cast and "no fast bf16" in caplog.text


def test_fairseq_logs_p_gen_and_accuracy(data, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        train(
            data,
            tmp_path,
            "--criterion pointer_generator --optimizer fused_adam --log-format simple",
            24,
        )
    p_gen, accuracy = map(
        float, re.findall(r"subset \| loss .* p_gen (\S+) \| accuracy (\S+)", caplog.text)[-1]
    )
    assert 0 < p_gen < 1 and 60 < accuracy <= 100


def test_selecting_content_adds_a_loss_for_each_source_token():
    model = build("--select-content")
    batch = make_batch(model.decoder.dictionary, PAIRS)
    output = model(**batch["net_input"], unmixed=True)
    expected = dense_loss(model, batch, 0.1)[0]
    rows = zip(output.selection.sigmoid(), output.source, batch["target"], strict=True)
    for chances, source, target in rows:
        for chance, token in zip(chances, source[source != 1], strict=False):
            expected = expected - 0.5 * (chance if token in target else 1 - chance).log()
    torch.testing.assert_close(criterion_for(model)(model, batch)[0], expected.float())

"""Fine-tuning through low-rank adapters."""

import pytest
import torch

from pointer_generator_src.models.adapting import add_adapters_
from pointer_generator_src.networks import low_rank
from pointer_generator_src.networks.int8 import has_int8
from pointer_generator_src.pointer.loss import loss_terms
from pointer_generator_src.text.codec import BOS, EOS, PAD
from pointer_generator_src.text.errors import InputError

from .building import build, build_lstm

SOURCE = torch.tensor([[5, 9, 7, 8, 6, EOS], [PAD, PAD, 11, 4, 5, EOS]])
FED, TARGET = torch.tensor([[EOS, 9, 7], [EOS, 4, 12]]), torch.tensor([[9, 7, EOS], [4, 12, EOS]])
FLAGS = "--dropout 0 --activation-fn gelu --encoder-layers 2 --layernorm-embedding --has-outliers"


def adapted(seed=1, frozen_layers=1):
    """Its adapters have learnt something already."""
    model = build(FLAGS, seed=seed)
    add_adapters_(model, 3, frozen_layers)
    for name, parameter in model.named_parameters():
        if name.endswith(".up"):
            parameter.data.normal_(std=0.005)
    return model


def losses(model):
    return loss_terms(model.network(SOURCE, FED), TARGET, (BOS, PAD)).nll


def gradients(model):
    model.zero_grad()
    losses(model).sum().backward()
    return {name: p.grad for name, p in model.named_parameters() if p.grad is not None}


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setattr(low_rank, "has_int8", lambda _: False)


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="no int8 here")
def test_int8_gives_nearly_the_exact_gradients(monkeypatch):
    model = adapted()
    rounded = gradients(model)
    monkeypatch.setattr(low_rank, "has_int8", lambda _: False)
    errors = [(rounded[name] - x).norm() / x.norm() for name, x in gradients(model).items()]
    assert 0 < max(errors) < 0.15


def test_all_that_may_learn_does_and_the_lowest_layers_may_not():
    model = adapted()
    learning = {name for name, p in model.named_parameters() if p.requires_grad}
    assert learning == set(gradients(model))  # DistributedDataParallel insists on that
    assert {"encoder.layers.1.fc1.adapter.up", "decoder.project_p_gens.bias"} <= learning
    assert not any(name.startswith("encoder.layers.0.") or "embed_" in name for name in learning)


def test_a_checkpoint_is_that_of_an_ordinary_model(exact):
    model, plain = adapted(), build(FLAGS, seed=2)
    plain.load_state_dict(model.state_dict())
    torch.testing.assert_close(losses(plain), losses(model))
    assert not torch.allclose(losses(plain), losses(build(FLAGS)), atol=0.01)


def test_training_resumes_with_the_same_weights_and_adapters():
    model, resumed = adapted(), adapted(seed=2)
    losses(resumed)  # its kernels now hold other weights
    resumed.load_state_dict(model.state_dict())
    torch.testing.assert_close(dict(resumed.named_parameters()), dict(model.named_parameters()))
    torch.testing.assert_close(losses(resumed), losses(model), atol=0.1, rtol=0)


def test_it_can_start_from_a_checkpoint_without_adapters(exact):
    plain, model = build(FLAGS, seed=2), adapted()
    model.load_state_dict(plain.state_dict())
    torch.testing.assert_close(losses(model), losses(plain))


def test_an_lstm_has_none():
    with pytest.raises(InputError, match="needs a Transformer"):
        add_adapters_(build_lstm(), 3, 0)

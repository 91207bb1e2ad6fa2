"""Cheap dropout has torch's statistics, and its hand-written gradients are autograd's."""

import pytest
import torch

from pointer_generator_src.networks.dropout import Dropout, draw_mask
from pointer_generator_src.networks.transformer.attention import attend


@pytest.mark.parametrize("rate", [0.01, 0.1, 0.5, 0.9])
def test_statistics(rate):
    torch.manual_seed(0)
    first, second = (Dropout(rate, "")(torch.ones(1001, 999)).flatten() for _ in range(2))
    error = 4 / len(first) ** 0.5
    assert (first == 0).float().mean() == pytest.approx(rate, abs=error / 2)
    assert first.max() == pytest.approx(1 / (1 - rate), rel=1e-3)
    for other in (second, first.roll(1), first.roll(4), first.roll(999)):
        assert abs(torch.corrcoef(torch.stack([first, other]))[0, 1]) < error


def test_it_follows_the_seed_and_the_mode():
    dropout, x = Dropout(0.5, ""), torch.randn(9, 7, requires_grad=True)
    torch.manual_seed(3)
    y = dropout(x)
    torch.manual_seed(3)
    assert torch.equal(dropout(x), y)
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], 2.0 * (y != 0))
    assert dropout.eval()(x) is x


@pytest.mark.parametrize("masked", [False, True])
def test_attention_against_the_plain_formula(masked):
    inputs = [
        torch.randn(2, 3, length, 4, dtype=torch.double, requires_grad=True) for length in (5, 6, 6)
    ]
    queries, keys, values = inputs
    bias = torch.tensor([0, 0, 0, 0, -torch.inf, 0]).double().expand(2, 1, 1, 6) if masked else None
    torch.manual_seed(1)
    ours = attend(queries, keys, values, bias, 0.25)
    torch.manual_seed(1)
    scores = queries @ keys.mT / 2 + (bias if masked else 0)
    plain = (scores.softmax(-1) * draw_mask(scores.shape, 0.25)[0] / 0.75) @ values
    torch.testing.assert_close(ours, plain)
    direction = torch.randn_like(plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, direction) for y in (ours, plain)))

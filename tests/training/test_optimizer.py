from types import SimpleNamespace

import torch

import pointer_generator_src.tasks  # noqa: F401
from pointer_generator_src.training import FusedAdagrad

from ..fairseq_tools import train

# The two place epsilon differently, which shows only on gradients that are rounding noise.
FLAGS = "--weight-decay 0.5 --clip-norm 0.1 --adam-eps 1e-30 --update-freq 2"


def weights(path):
    return {
        key: value for key, value in torch.load(path)["model"].items() if "k_proj.bias" not in key
    }


def test_it_takes_the_steps_of_fairseqs_adam_even_across_a_resume(data, tmp_path):
    stock = train(data, tmp_path / "stock", FLAGS, 5)
    train(data, tmp_path / "fused", f"{FLAGS} --optimizer fused_adam", 2)
    fused = train(data, tmp_path / "fused", f"{FLAGS} --optimizer fused_adam", 5)
    torch.testing.assert_close(weights(fused), weights(stock), atol=1e-4, rtol=0)


def test_adagrad_follows_its_equations():
    torch.manual_seed(1)
    weight = torch.nn.Parameter(torch.randn(5, 3))
    settings = SimpleNamespace(lr=[0.15], initial_accumulator=0.1, weight_decay=0.2)
    optimizer = FusedAdagrad(settings, [weight])
    expected, squares = weight.detach().clone(), torch.full((5, 3), 0.1)
    for _ in range(4):
        weight.grad = torch.randn(5, 3)
        gradient = weight.grad * 2 / max(2, weight.grad.norm()) + 0.2 * expected
        squares += gradient**2
        expected -= 0.15 * gradient / squares.sqrt()
        optimizer.clip_grad_norm(2)
        optimizer.step()
        torch.testing.assert_close(weight.detach(), expected)

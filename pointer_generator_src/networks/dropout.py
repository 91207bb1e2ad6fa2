"""Dropout that is cheap on a CPU, where torch spends more on random numbers than on the rest.

A mask takes 16 random bits for each element, so the rate is exact to 1 part in 65,536. The bits are
seeded from torch's generator, so `--seed`, resuming and activation checkpointing work as usual.
"""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

_LEVELS = 2**16


def draw_mask(shape: tuple[int, ...], rate: float) -> tuple[Tensor, float]:
    """Ones where an element is kept, as bytes, and the scale that keeps the mean unchanged."""
    count, dropped = math.prod(shape), min(round(rate * _LEVELS), _LEVELS - 1)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(math.ceil(count / 4))
    kept = words.view(np.uint16)[:count] >= dropped
    return torch.from_numpy(kept.view(np.uint8)).view(shape), _LEVELS / (_LEVELS - dropped)


def _masked(x: Tensor, mask: Tensor, scale: float) -> Tensor:
    product = mask.to(x.dtype)
    return torch.addcmul(x.new_zeros(()), x, product, value=scale, out=product)


class _Drop(torch.autograd.Function):
    """Keeps a byte for each element, where a plain product would keep a float."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, scale: float) -> Tensor:
        ctx.save_for_backward(mask)
        ctx.scale = scale
        return _masked(x, mask, scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _masked(gradient, ctx.saved_tensors[0], ctx.scale), None, None


class Dropout(nn.Module):
    def __init__(self, p: float, name: str) -> None:
        """`name` is the one that fairseq's --retain-dropout-modules knows it by."""
        super().__init__()
        self.p, self.name, self.is_retained = p, name, False

    @property
    def rate(self) -> float:
        return self.p if self.training or self.is_retained else 0.0

    def __call__(self, x: Tensor) -> Tensor:
        """A search step has dozens of idle ones, and a module's call is slow."""
        return super().__call__(x) if self.rate else x

    def forward(self, x: Tensor) -> Tensor:
        rate = self.rate
        if x.device.type != "cpu" or rate == 1:
            return F.dropout(x, rate)
        return _Drop.apply(x, *draw_mask(x.shape, rate))

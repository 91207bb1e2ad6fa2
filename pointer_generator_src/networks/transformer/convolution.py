"""A gated convolution over neighbouring tokens (Gulati et al. 2020, section 2.2, less its norm).

Attention must learn from data that neighbours matter most, and a small corpus has too little.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..linear import Linear
from .layers import Layout


def _windows(x: Tensor, size: int) -> list[Tensor]:
    """`x` without its first 0, 1, 2, ... rows, each cut to the same length."""
    return [x[start : len(x) - size + 1 + start] for start in range(size)]


class _Depthwise(torch.autograd.Function):
    """Each column of `x` [N, ..., D] convolved along N with its column of `weight` [window, D].

    On a CPU, torch's own convolution would compile a kernel for each N that it meets.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        first, *others = _windows(x, len(weight))
        mixed = first * weight[0]
        for rows, factors in zip(others, weight[1:], strict=True):
            mixed.addcmul_(rows, factors)
        return mixed

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        by_x = torch.zeros_like(x)
        for rows, factors in zip(_windows(by_x, len(weight)), weight, strict=True):
            rows.addcmul_(gradient, factors)
        return by_x, torch.stack(
            [(gradient * rows).flatten(0, -2).sum(0) for rows in _windows(x, len(weight))]
        )


class Convolution(nn.Module):
    def __init__(self, width: int, reach: int) -> None:
        """Each token sees `reach` neighbours on each side."""
        super().__init__()
        self.reach, window = reach, 2 * reach + 1
        self.layer_norm = nn.LayerNorm(width)
        self.in_proj, self.out_proj = Linear(width, 2 * width), Linear(width, width)
        self.weight = nn.Parameter(torch.empty(window, width).normal_(std=window**-0.5))

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        values, gates = self.in_proj(self.layer_norm(x)).chunk(2, dim=-1)
        weight = self.weight.to(values.dtype)
        if isinstance(layout, Tensor):
            columns = (values * (layout[:, 0, 0, :, None] == 0)).transpose(0, 1)  # [S, B, D]
            columns = F.pad(columns, (0, 0, 0, 0, self.reach, self.reach))
            mixed = _Depthwise.apply(columns, weight).transpose(0, 1)
        else:
            mixed = self._mix_packed(values, weight, layout)
        return self.out_proj(mixed * gates.sigmoid())

    def _mix_packed(self, x: Tensor, weight: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        # Zeros before and after each document keep it from seeing the others.
        lengths = [length for documents, length in runs for _ in range(documents)]
        gaps = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths)) * self.reach
        places = (torch.arange(len(x)) + gaps).to(x.device)
        spread = x.new_zeros(len(x) + self.reach * (len(lengths) + 1), x.size(1))
        spread = spread.index_copy(0, places + self.reach, x)
        return _Depthwise.apply(spread, weight).index_select(0, places)

"""Additive attention (Bahdanau, Cho and Bengio 2015) with coverage.

Its scores pass through a [B, K, S, D] tensor, the largest in the model by far. It is made a few
documents at a time, so that it stays in the processor's cache, and made again for the backward pass
instead of being kept for every step. tanh(x) is taken as 2 sigmoid(2x) - 1, as torch's tanh is
several times slower on some CPUs.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from ..strategy import is_padded

_CACHED_ELEMENTS = 2**18


def _features(
    keys: Tensor, query: Tensor, coverage: Tensor | None, slope: Tensor | None, lengths: list[int]
) -> Iterator[tuple[slice, int, Tensor]]:
    """Yields some documents, their longest length s, and sigmoid(2 x ...) as [b, K, s, D]."""
    each = query[0].numel() * keys.size(1)
    count = len(keys) if is_padded(keys.device) else max(1, _CACHED_ELEMENTS // each)
    for start in range(0, len(keys), count):
        rows = slice(start, start + count)
        length = max(lengths[rows])
        features = torch.add(2 * query[rows, :, None], keys[rows, None, :length], alpha=2)
        if coverage is not None and slope is not None:
            features.addcmul_(coverage[rows, :, :length, None], slope, value=2)
        yield rows, length, features.sigmoid_()


class AdditiveScores(torch.autograd.Function):
    """v . tanh(keys + query + slope * coverage), as [B, K, S]. Scores on padding mean nothing.

    `keys` is [B, S, D], `query` [B, K, D], `coverage` [B, K, S], and `slope` and `v` are [D].
    """

    @staticmethod
    def forward(
        ctx: Any,
        keys: Tensor,
        query: Tensor,
        coverage: Tensor | None,
        slope: Tensor | None,
        v: Tensor,
        lengths: list[int],
    ) -> Tensor:
        ctx.save_for_backward(keys, query, coverage, slope, v)
        ctx.lengths = lengths
        scores = query.new_zeros(*query.shape[:2], keys.size(1))
        for rows, length, features in _features(keys, query, coverage, slope, lengths):
            scores[rows, :, :length] = features @ v
        return 2 * scores - v.sum()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        keys, query, coverage, slope, v = ctx.saved_tensors
        by_keys, by_query, by_v = (
            torch.empty_like(keys),
            torch.empty_like(query),
            torch.zeros_like(v),
        )
        by_coverage, by_slope = torch.zeros_like(gradient), torch.zeros_like(v)
        for rows, length, features in _features(keys, query, coverage, slope, ctx.lengths):
            by_score = gradient[rows, :, :length]
            by_v += 2 * by_score.flatten() @ features.flatten(0, 2) - by_score.sum()
            inner = torch.ops.aten.sigmoid_backward(by_score[..., None] * (4 * v), features)
            by_keys[rows, :length] = inner[:, 0] if inner.size(1) == 1 else inner.sum(1)
            by_keys[rows, length:] = 0
            by_query[rows] = inner.sum(2)
            if slope is not None:
                by_coverage[rows, :, :length] = inner @ slope
                by_slope += coverage[rows, :, :length].flatten() @ inner.flatten(0, 2)
        covered = (None, None) if slope is None else (by_coverage, by_slope)
        return by_keys, by_query, *covered, by_v, None


class _Gathered(torch.autograd.Function):
    """Stands between the values and every step's `_Weigh`, and takes their gradient at once."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, steps: list[tuple[Tensor, Tensor]]) -> Tensor:
        ctx.steps = steps
        return values.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        weights, gradients = (torch.cat(parts, dim=1) for parts in zip(*ctx.steps, strict=True))
        ctx.steps.clear()
        return weights.mT @ gradients, None


class _Weigh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, link: Tensor, steps: list) -> Tensor:
        ctx.save_for_backward(weights, values)
        ctx.steps = steps
        return weights @ values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor, None]:
        weights, values = ctx.saved_tensors
        ctx.steps.append((weights, gradient))
        return gradient @ values.mT, None, gradient.new_zeros(()), None


class Reader:
    """`weights @ values` for many steps. Autograd would add up a [B, S, D] gradient for each."""

    def __init__(self, values: Tensor) -> None:
        self.steps: list[tuple[Tensor, Tensor]] = []
        self.values, self.link = values.detach(), _Gathered.apply(values, self.steps)

    def __call__(self, weights: Tensor) -> Tensor:
        return _Weigh.apply(weights, self.values, self.link, self.steps)

"""Dropout that is cheap on a CPU, where torch spends more on random numbers than on the rest.

A mask takes 16 random bits for each element, so the rate is exact to 1 part in 65,536. The bits are
seeded from torch's generator, so `--seed`, resuming and activation checkpointing work as usual.
"""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.modules import FairseqDropout
from torch import Tensor

_LEVELS = 2**16
_MANY_KEYS = 2**15


def draw_mask(shape: tuple[int, ...], rate: float) -> tuple[Tensor, float]:
    """Ones where an element is kept, as bytes, and the scale that keeps the mean unchanged."""
    count, dropped = math.prod(shape), min(round(rate * _LEVELS), _LEVELS - 1)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-count // 4))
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


def _attention_weights(queries: Tensor, keys: Tensor, bias: Tensor | None) -> Tensor:
    scores = queries @ keys.mT
    if bias is not None:
        scores += bias
    return scores.softmax(-1)


class _DroppedAttention(torch.autograd.Function):
    """Keeps only the mask, and computes the weights again for the backward pass."""

    @staticmethod
    def forward(
        ctx: Any,
        queries: Tensor,
        keys: Tensor,
        values: Tensor,
        bias: Tensor | None,
        mask: Tensor,
        scale: float,
    ) -> Tensor:
        ctx.save_for_backward(queries, keys, values, bias, mask)
        ctx.scale = scale
        weights = _attention_weights(queries * queries.size(-1) ** -0.5, keys, bias)
        return (weights.mul_(mask.to(weights.dtype)) @ values).mul_(scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, values, bias, mask = ctx.saved_tensors
        shrink = queries.size(-1) ** -0.5
        queries, gradient = queries * shrink, gradient * ctx.scale
        weights = _attention_weights(queries, keys, bias)
        dropped = mask.to(weights.dtype).mul_(weights)
        by_value = dropped.mT @ gradient
        # Through a softmax p, a gradient g becomes p * g - p * sum(p * g).
        by_score = (gradient @ values.mT).mul_(dropped)
        by_score.addcmul_(weights, by_score.sum(-1, keepdim=True), value=-1)
        return (by_score @ keys).mul_(shrink), by_score.mT @ queries, by_value, None, None, None


class Dropout(FairseqDropout):
    @property
    def rate(self) -> float:
        return self.p if self.training or self.apply_during_inference else 0.0

    def forward(self, x: Tensor) -> Tensor:
        rate = self.rate
        if not rate:
            return x
        if x.device.type != "cpu" or rate == 1:
            return F.dropout(x, rate)
        return _Drop.apply(x, *draw_mask(x.shape, rate))

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        """Scaled dot-product attention with this dropout on its weights."""
        rate = self.rate
        if not rate and queries.is_cpu and queries.itemsize == 2:
            # In bf16, torch's fused CPU kernel has half the speed of plain products, once they are
            # large enough to repay their set-up. Its backward pass is seven times slower.
            if not queries.requires_grad and keys.numel() >= _MANY_KEYS:
                return _attention_weights(queries * queries.size(-1) ** -0.5, keys, bias) @ values
            with torch.autocast("cpu", enabled=False):
                return F.scaled_dot_product_attention(
                    queries.float(),
                    keys.float(),
                    values.float(),
                    bias if bias is None else bias.float(),
                ).to(queries.dtype)
        if rate in (0, 1) or queries.device.type != "cpu":
            return F.scaled_dot_product_attention(queries, keys, values, bias, rate)
        # With dropout, torch's CPU attention leaves its fused kernel and keeps three float tensors.
        mask, scale = draw_mask((*queries.shape[:-1], keys.size(-2)), rate)
        return _DroppedAttention.apply(queries, keys, values, bias, mask, scale)

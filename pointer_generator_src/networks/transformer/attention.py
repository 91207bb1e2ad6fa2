"""Scaled dot-product attention, by the fastest way for the device, the type and the dropout."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..dropout import draw_mask
from .halves import MOST_QUERIES, attend_to_halves

_MANY_KEYS = 2**15
# Not cuDNN, which torch prefers on recent GPUs: it builds a plan for each new shape.
_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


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


def attend(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    bias: Tensor | None,
    rate: float,
    is_causal: bool = False,
) -> Tensor:
    """`bias` is added to the scores, and `rate` is that of the dropout on the weights."""
    if is_causal or not queries.is_cpu:
        with sdpa_kernel(_BACKENDS):
            return F.scaled_dot_product_attention(queries, keys, values, bias, rate, is_causal)
    if keys.dtype != queries.dtype and bias is not None:  # a source that is stored in fp16
        if queries.size(2) <= MOST_QUERIES and not rate and not torch.is_grad_enabled():
            return attend_to_halves(queries, keys, values, bias)
        keys, values, bias = keys.float(), values.float(), bias.float()
    if 0 < rate < 1:
        # With dropout, torch's CPU attention leaves its fused kernel and keeps three float tensors.
        mask, scale = draw_mask((*queries.shape[:-1], keys.size(-2)), rate)
        return _DroppedAttention.apply(queries, keys, values, bias, mask, scale)
    if rate or queries.itemsize != 2:
        return F.scaled_dot_product_attention(queries, keys, values, bias, rate)
    # In bf16, torch's fused CPU kernel has half the speed of plain products, once they are large
    # enough to repay their set-up. Its backward pass is seven times slower.
    if not queries.requires_grad and keys.numel() >= _MANY_KEYS:
        return _attention_weights(queries * queries.size(-1) ** -0.5, keys, bias) @ values
    with torch.autocast("cpu", enabled=False):
        inputs = (x if x is None else x.float() for x in (queries, keys, values, bias))
        return F.scaled_dot_product_attention(*inputs).to(queries.dtype)  # type: ignore[arg-type]

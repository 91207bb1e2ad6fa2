"""The terms of the loss, without the dense distribution over words and markers.

Copying changes the probability only of the at most S ids in the source. So sums over the whole
vocabulary come from the plain softmax, corrected at those ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .mixture import PointerOutput

_FORCED_GATE = 23.0  # stands in for the infinite logit of --force-generation 0 or 1
_LEAST_ATTENTION = 1e-30


@dataclass(frozen=True)
class LossTerms:
    """Each is [B, T]."""

    nll: Tensor  # -log P(target)
    uniform: Tensor  # the mean of -log P over the ids that this document can produce
    prediction: Tensor  # the most probable id


class _LookUp(torch.autograd.Function):
    """From logits [B, T, V]: the log-softmax at `ids`, its sum, its maximum and where that is.

    Left to autograd, this would take five more tensors of that size, and a pass over each.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, ids: Tensor) -> tuple[Tensor, ...]:
        scores = logits.log_softmax(-1, dtype=torch.float32)
        best, where = scores.max(-1)
        ctx.save_for_backward(scores, ids)
        ctx.mark_non_differentiable(best, where)
        return scores.gather(2, ids), scores.sum(-1), best, where

    @staticmethod
    def backward(ctx: Any, by_found: Tensor, by_sum: Tensor, *_: Tensor) -> tuple[Tensor, None]:
        scores, ids = ctx.saved_tensors
        by_sum = by_sum[..., None]
        total = by_found.sum(-1, keepdim=True) + by_sum * scores.size(-1)
        gradient = scores.exp()
        torch.addcmul(by_sum, gradient, total, value=-1, out=gradient)
        return gradient.scatter_add_(2, ids, by_found), None


def first_positions(source: Tensor) -> Tensor:
    """For each position of `source` [B, S], the first position that holds the same id."""
    ordered, order = source.sort(dim=1, stable=True)
    return order.gather(1, torch.searchsorted(ordered, source))


def loss_terms(output: PointerOutput, target: Tensor, never: Sequence[int]) -> LossTerms:
    """`target` is [B, T]. The ids in `never`, such as padding, get no share of the smoothing."""
    source, words = output.source.contiguous(), output.logits.size(-1)
    gate = output.gate.float().nan_to_num(torch.nan, _FORCED_GATE, -_FORCED_GATE)
    generating, copying = F.logsigmoid(gate), F.logsigmoid(-gate)  # [B, T, 1]

    # One column for each source position, then one for the target.
    first = first_positions(source)
    attention = output.attention.float()
    pooled = torch.zeros_like(attention).scatter_add(
        2, first[:, None].expand_as(attention), attention
    )
    on_target = (attention * (source[:, None] == target[..., None])).sum(-1, keepdim=True)
    ids = torch.cat(
        [source[:, None].expand_as(attention), target[..., None]], dim=2
    )  # [B, T, S + 1]
    excluded = torch.cat([source.new_full((1,), index) for index in never])  # no copy from the host
    looked_up = torch.cat([ids.clamp(max=words - 1), excluded.expand(*target.shape, -1)], dim=2)
    found, summed, best_generated, best_word = _LookUp.apply(output.logits, looked_up)
    found, outside = found.split([ids.size(2), len(never)], dim=2)
    is_word = ids < words
    generated = generating + found
    copied = copying + torch.cat([pooled, on_target], dim=2).clamp(min=_LEAST_ATTENTION).log()
    mixed = torch.where(is_word, torch.logaddexp(generated, copied), copied)

    columns = torch.arange(source.size(1), device=source.device)
    distinct = ((first == columns) & (source[..., None] != excluded).all(-1))[:, None]  # [B, 1, S]
    gain = ((mixed - generated * is_word)[..., :-1] * distinct).sum(-1)
    count = words - len(never)
    total = summed - outside.sum(-1) + count * generating[..., 0] + gain
    reachable = count + (distinct & (source >= words)[:, None]).sum(-1)

    with torch.no_grad():
        best_mixed, best_column = mixed[..., :-1].masked_fill(~distinct, -torch.inf).max(-1)
        copies = best_mixed >= best_generated + generating[..., 0]
        prediction = torch.where(copies, source.gather(1, best_column), best_word)
    return LossTerms(-mixed[..., -1], -total / reachable, prediction)

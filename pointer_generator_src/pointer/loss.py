"""The terms of the loss, without the dense distribution over words and markers.

Copying changes the probability only of the at most S ids in the source. So sums over the whole
vocabulary come from the plain softmax, corrected at those ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass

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


def _first_positions(source: Tensor) -> Tensor:
    """For each position of `source` [B, S], the first position that holds the same id."""
    ordered, order = source.sort(dim=1, stable=True)
    return order.gather(1, torch.searchsorted(ordered, source))


def loss_terms(output: PointerOutput, target: Tensor, never: Sequence[int]) -> LossTerms:
    """`target` is [B, T]. The ids in `never`, such as padding, get no share of the smoothing."""
    source, words = output.source.contiguous(), output.logits.size(-1)
    gate = output.gate.float().nan_to_num(torch.nan, _FORCED_GATE, -_FORCED_GATE)
    generating, copying = F.logsigmoid(gate), F.logsigmoid(-gate)  # [B, T, 1]
    vocabulary = output.logits.log_softmax(-1, dtype=torch.float32)  # [B, T, V]

    # One column for each source position, then one for the target.
    first = _first_positions(source)
    attention = output.attention.float()
    pooled = torch.zeros_like(attention).scatter_add(
        2, first[:, None].expand_as(attention), attention
    )
    on_target = (attention * (source[:, None] == target[..., None])).sum(-1, keepdim=True)
    ids = torch.cat(
        [source[:, None].expand_as(attention), target[..., None]], dim=2
    )  # [B, T, S + 1]
    excluded = source.new_tensor(never)
    looked_up = torch.cat([ids.clamp(max=words - 1), excluded.expand(*target.shape, -1)], dim=2)
    found, outside = vocabulary.gather(2, looked_up).split([ids.size(2), len(never)], dim=2)
    is_word = ids < words
    generated = generating + found
    copied = copying + torch.cat([pooled, on_target], dim=2).clamp(min=_LEAST_ATTENTION).log()
    mixed = torch.where(is_word, torch.logaddexp(generated, copied), copied)

    columns = torch.arange(source.size(1), device=source.device)
    distinct = ((first == columns) & (source[..., None] != excluded).all(-1))[:, None]  # [B, 1, S]
    gain = ((mixed - generated * is_word)[..., :-1] * distinct).sum(-1)
    count = words - len(never)
    total = vocabulary.sum(-1) - outside.sum(-1) + count * generating[..., 0] + gain
    reachable = count + (distinct & (source >= words)[:, None]).sum(-1)

    with torch.no_grad():
        best_generated, best_word = vocabulary.max(-1)
        best_mixed, best_column = mixed[..., :-1].masked_fill(~distinct, -torch.inf).max(-1)
        copies = best_mixed >= best_generated + generating[..., 0]
        prediction = torch.where(copies, source.gather(1, best_column), best_word)
    return LossTerms(-mixed[..., -1], -total / reachable, prediction)

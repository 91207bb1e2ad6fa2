"""The mixture of generating and copying (See, Liu and Manning 2017, section 2.2).

    P(w) = g * P_vocabulary(w) + (1 - g) * (attention on the source positions that hold w)

Shapes: B documents, T target positions, S source positions, V words, M markers. Everything here
is computed in fp32, whatever the network's precision.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

PROBABILITY_FLOOR = 1e-10  # keeps logs finite; fairseq's example has the same value


@dataclass(frozen=True)
class PointerOutput:
    """What every decoder produces. During search, T runs over each document's beams."""

    logits: Tensor  # [B, T, V]
    attention: Tensor  # [B, T, S], zero on padding
    gate: Tensor  # [B, T, 1], the logit of g
    source: Tensor  # [B, S], padded on the right, so that column N is source position N
    queries: Tensor | None = None  # [B, T, h, D / H], of any heads that find source sentences
    copies: bool = True  # false if the gate is forced to generate
    selection: Tensor | None = None  # [B, S], for the loss alone; see selection.py

    def select(
        self, documents: slice = slice(None), positions: slice = slice(None)
    ) -> "PointerOutput":
        logits, attention, gate = (
            x[documents, positions] for x in (self.logits, self.attention, self.gate)
        )
        queries = None if self.queries is None else self.queries[documents, positions]
        return PointerOutput(logits, attention, gate, self.source[documents], queries, self.copies)


def force_gate(gate: Tensor, forced: float | None) -> Tensor:
    """The gate's logit, or that of --force-generation if it is given."""
    # The layer stays in the graph, because DistributedDataParallel rejects unused parameters.
    return gate if forced is None else gate * 0 + gate.new_full((), forced).logit()


def probabilities(output: PointerOutput, size: int) -> Tensor:
    """The distribution over all `size` = V + M ids, as [B, T, V + M]."""
    gate = output.gate.float()
    generated = output.logits.softmax(-1, dtype=torch.float32)
    words = generated.size(-1)
    if not output.copies and words == size and not torch.is_grad_enabled():
        return generated
    copied = output.attention.float() * (-gate).sigmoid()
    if torch.is_grad_enabled():
        extended = F.pad(generated * gate.sigmoid(), (0, size - words))
    else:  # the same in one pass
        extended = generated.new_empty(*generated.shape[:-1], size)
        torch.mul(generated, gate.sigmoid(), out=extended[..., :words])
        extended[..., words:] = 0
    return extended.scatter_add_(-1, output.source[:, None].expand_as(copied), copied)


def log_probabilities(output: PointerOutput, size: int) -> Tensor:
    """Finite everywhere, as a loss needs."""
    return probabilities(output, size).clamp(min=PROBABILITY_FLOOR).log()


def search_probabilities(output: PointerOutput, size: int) -> Tensor:
    """Zero only for a marker that the source lacks, so that no search can pick it."""
    mixed = probabilities(output, size)
    mixed[..., : output.logits.size(-1)].clamp_(min=PROBABILITY_FLOOR)
    return mixed


def search_log_probabilities(output: PointerOutput, size: int) -> Tensor:
    return search_probabilities(output, size).log_()


def copy_shares(
    output: PointerOutput, rows: Tensor, tokens: Tensor, log_probability: Tensor
) -> Tensor:
    """Provenance: the share of each token's probability that came from each source position.

    `tokens` [B, N] were chosen at `rows` [B, N] of the T axis, with `log_probability` [B, N].
    The result is [B, N, S], and what its rows lack to sum to one was generated.
    """
    documents = torch.arange(len(rows), device=rows.device)[:, None]
    copied = output.attention[documents, rows] * (-output.gate[documents, rows].float()).sigmoid()
    holds_token = output.source[:, None] == tokens[..., None]
    return copied * holds_token / log_probability.exp().clamp(min=PROBABILITY_FLOOR)[..., None]

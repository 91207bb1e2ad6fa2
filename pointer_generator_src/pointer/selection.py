"""Content selection (Gehrmann, Deng and Rush 2018): which source words belong in the summary.

The pointer learns from one word at each step. This loss has something to say about every source
word, which counts when data is scarce.
"""

import torch.nn.functional as F
from torch import Tensor


def selection_loss(logits: Tensor, source: Tensor, target: Tensor, pad: int) -> Tensor:
    """`logits` [B, S] say whether `target` [B, T] holds each token of `source`. Returns [B]."""
    is_held = (source[:, :, None] == target[:, None]).any(-1)
    losses = F.binary_cross_entropy_with_logits(logits, is_held.float(), reduction="none")
    return (losses * (source != pad)).sum(1)

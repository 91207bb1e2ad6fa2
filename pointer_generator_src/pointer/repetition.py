"""Blocking of repeated n-grams."""

import math

import torch
from torch import Tensor


def block_repeats_(scores: Tensor, history: Tensor, size: int) -> Tensor:
    """Ban each id that would repeat an n-gram: `scores` [R, V], `history` [R, T] for R beams."""
    length = history.size(1)
    if not 0 < size <= length:
        return scores
    ngrams = history.unfold(1, size, 1)  # [R, T - n + 1, n]
    repeats = (ngrams[..., :-1] == history[:, None, length - size + 1 :]).all(-1)
    penalty = torch.where(repeats, -math.inf, 0.0).to(scores)
    return scores.scatter_add_(1, ngrams[..., -1], penalty)

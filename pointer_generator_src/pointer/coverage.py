"""The coverage loss (See, Liu and Manning 2017, section 2.3)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def coverage_loss(attention: Tensor) -> Tensor:
    """From the pointer's attention [B, T, S], how much of each step's was given before: [B, T]."""
    attention = attention.float()
    earlier = F.pad(attention[:, :-1].cumsum(1), (0, 0, 1, 0))
    return torch.minimum(attention, earlier).sum(-1)

"""`--jump-penalty`: a cost for each token that does not go on as the source does.

A small model's grammar fails where it jumps from one place in the source to another. With a cost,
it jumps only when it is sure. All pauses, such as commas and full stops, count as one token, and so
do a summary's start and end. It is therefore free to start or end where a clause does.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..text.codec import EOS, PAD
from .candidates import Extensions


def following_ids(source: Tensor, last: Tensor, pauses: Sequence[int]) -> Tensor:
    """The ids that follow each beam's `last` token [B, K] in `source` [B, S].

    The result is [B, K, any], with padding in the places that it does not need.
    """
    ends = source.new_tensor([EOS, *pauses])
    source = source.masked_fill(source == EOS, PAD)  # it may have been cut inside a sentence
    source, last = (ids.masked_fill(torch.isin(ids, ends), EOS) for ids in (source, last))
    before = F.pad(source, (1, -1), value=EOS)
    following = torch.where(before[:, None] == last[..., None], source[:, None], PAD)
    can_pause = (following == EOS).any(-1, keepdim=True) | (last[..., None] == EOS)
    return torch.cat([following, torch.where(can_pause, ends, PAD)], dim=2)


def charge_jumps_(mixed: Tensor, totals: Tensor, following: Tensor, penalty: float) -> Tensor:
    """Every beam pays, and `following` gets it back in `mixed`. Returns the new `totals`."""
    mixed.scatter_(2, following, mixed.gather(2, following) * math.exp(penalty))
    return totals - penalty


def with_true_scores(extensions: Extensions, following: Tensor, penalty: float) -> Extensions:
    """The penalty stays in the totals alone, as sources are traced from the tokens' own scores."""
    documents = torch.arange(len(following), device=following.device)[:, None]
    went_on = (following[documents, extensions.parents] == extensions.tokens[..., None]).any(-1)
    return extensions._replace(scores=extensions.scores - penalty * went_on)

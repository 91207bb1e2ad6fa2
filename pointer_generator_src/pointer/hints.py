"""Copy hints: what the summary so far says about where to point next.

A network can learn to go on with a phrase, and not to copy a word twice, but that takes much data.
It is harder still with markers, as all unknown words look alike once they have been written.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_STARTING_WEIGHTS = (2.0, 1.0, 0.5, -2.0)


class CopyHints(nn.Linear):
    """Four facts about each source position, weighted by the decoder's state.

    They say whether it lies one, two or three places after the token just written, and whether its
    own token has been written before.
    """

    def __init__(self, width: int) -> None:
        super().__init__(width, len(_STARTING_WEIGHTS))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        self.bias.data = torch.tensor(_STARTING_WEIGHTS)

    def scores(
        self, x: Tensor, tokens: Tensor, source: Tensor, written: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`x` [B, K * T, D] follows `tokens` [B, K, T], with -1 for those that are not text.

        The last of `written` [B, K, any, S] marks the source's tokens that came before these.
        Returns scores [B, K * T, S] to add to the pointer's, and such marks after each token.
        """
        same = tokens[..., None] == source[:, None, None]  # [B, K, T, S]
        so_far = written[:, :, -1:] | (same if same.size(2) == 1 else same.cummax(2).values)
        *after, again = self(x).float().unsqueeze(-1).unbind(2)
        width, before = source.size(1), F.pad(same.flatten(1, 2), (len(after), 0)).float()
        scores = again * so_far.flatten(1, 2)
        for start, weight in enumerate(reversed(after)):
            scores = scores.addcmul(weight, before[..., start : start + width])
        return scores, so_far

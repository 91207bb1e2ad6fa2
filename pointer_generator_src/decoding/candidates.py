"""Choosing the extensions of a search's beams that go on or end."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..text.codec import EOS, PAD
from ..text.faithful import Guard, Place

_ENOUGH = 500  # past so many extensions, a narrower beam is better than looking on


def best_extensions(totals: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """For beams with `totals` [B, K] and next-token `scores` [B, K, V + M], best first.

    Returns each extension's beam, token and total, as [B, count].
    """
    scores, tokens = scores.topk(min(count, scores.size(2)), sorted=False)  # for each beam
    extended = (scores + totals[..., None]).flatten(1)
    extended, best = extended.topk(min(count, extended.size(1)))
    return best // scores.size(2), tokens.flatten(1).gather(1, best), extended


class GuardedBeams:
    """One document's beams in faithful mode.

    It gives what masking every forbidden token would, but looks only at the few best extensions.
    """

    def __init__(self, guard: Guard, beam: int) -> None:
        self.guard, self.beam, self.places = guard, beam, [Place()]
        self.stuck_at: Place | None = None  # where the best beam was, if none could go on

    def take(
        self, parents: list[int], tokens: list[int], totals: list[float], more: bool
    ) -> list[int] | None:
        """The allowed extensions' beams and tokens in turn, or None if it needs `more` to see."""
        taken: list[int] = []
        places: list[Place] = []
        for parent, token, total in zip(parents, tokens, totals, strict=True):
            if total == -math.inf or len(places) == self.beam:
                break
            place = self.guard.advance(self.places[parent], token)
            if place is not None:
                taken += parent, token
                if token != EOS:
                    places.append(place)
        else:
            if more and len(places) < self.beam and (len(tokens) < _ENOUGH or not taken):
                return None
        self.stuck_at = self.places[0] if self.places and not taken else None
        self.places = places
        # Padding is never allowed, so it fills the row with extensions of no probability.
        return taken + [0, PAD] * (2 * self.beam - len(taken) // 2)


def faithful_extensions(
    totals: Tensor, scores: Tensor, guarded: Sequence[GuardedBeams]
) -> tuple[Tensor, Tensor]:
    """Like `best_extensions` with a count of 2K, among those that each document allows."""
    taken: list[list[int] | None] = [None] * len(guarded)
    rows, count, size = list(range(len(guarded))), 2 * guarded[0].beam, scores[0].numel()
    while rows:
        part = (totals, scores) if len(rows) == len(guarded) else (totals[rows], scores[rows])
        ranked = (found.tolist() for found in best_extensions(*part, count))
        for row, *extensions in zip(rows, *ranked, strict=True):
            taken[row] = guarded[row].take(*extensions, more=count < size)
        rows, count = [row for row in rows if taken[row] is None], count * 8
    pairs = torch.tensor(taken, device=scores.device)
    return pairs[:, 0::2], pairs[:, 1::2]

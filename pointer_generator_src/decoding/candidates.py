"""Choosing the extensions of a search's beams that go on or end."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..networks.strategy import fetch, is_padded, upload
from ..text.codec import EOS, PAD
from ..text.faithful import Guard, Place
from .lengths import LengthRule

_WIDENING = 8  # each further look for allowed extensions takes so many times more
_ENOUGH = 500  # past so many extensions, a narrower beam is better than looking on


class Extensions(NamedTuple):
    """Beams with a token added, best first. Each is [B, N]."""

    parents: np.ndarray
    tokens: np.ndarray
    scores: np.ndarray  # the token's log-probability
    totals: np.ndarray  # the beam's total with it, less any penalty
    favourites: np.ndarray  # [B, K] or [B, 0]; see `Choices`


class Choices(NamedTuple):
    """What a step offers to K beams of each of B documents."""

    mixed: Tensor  # [B, K, V + M], the probabilities that the options allow
    totals: np.ndarray  # [B, K]
    # At a length limit, which allows only the end, [B, K] has each beam's best token. Else [B, 0].
    favourites: Tensor

    def select(self, rows: list[int]) -> "Choices":
        return Choices(self.mixed[rows], self.totals[rows], self.favourites[rows])


Row = tuple[int, int, float, float]  # one of the extensions


def top_values(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`x.topk(count)`, whose CPU kernel is slow, on only the groups that have the best maxima."""
    size = x.size(-1)
    members = math.isqrt(size // count)
    if members < 8 or not x.is_cpu:
        return x.topk(min(count, size))
    groups = size // members
    maxima = x[..., : members * groups].unflatten(-1, (members, groups)).amax(-2)
    best = maxima.topk(count, sorted=False).indices
    places = (best[..., None] + torch.arange(0, members * groups, groups)).flatten(-2)
    rest = torch.arange(members * groups, size).expand(*x.shape[:-1], -1)
    places = torch.cat([places, rest], dim=-1)
    values, order = x.gather(-1, places).topk(count)
    return values, places.gather(-1, order)


def best_extensions(choices: Choices, count: int, diversity: float) -> Extensions:
    """A beam's child of rank r, from 0, loses r x `diversity` (Li, Monroe and Jurafsky 2016)."""
    best, tokens = top_values(choices.mixed, count)  # for each beam
    scores = best.clamp_(min=0).log_()
    extended = scores + upload(choices.totals, scores.device)[..., None]
    if diversity:
        extended -= diversity * torch.arange(scores.size(2), device=scores.device)
    extended, order = extended.flatten(1).topk(min(count, extended[0].numel()))
    tokens, chosen = (x.flatten(1).gather(1, order) for x in (tokens, scores))
    found = fetch(order // scores.size(2), tokens, chosen, extended, choices.favourites)
    return _as_extensions(*found)


def _as_extensions(parents: np.ndarray, tokens: np.ndarray, *rest: np.ndarray) -> Extensions:
    scores, totals, favourites = rest
    return Extensions(
        parents.astype(int), tokens.astype(int), scores, totals, favourites.astype(int)
    )


class Checks(NamedTuple):
    """The rules about text that one document's search must keep, and who follows that text."""

    guard: Guard | None = None
    length: LengthRule | None = None
    show: Callable[[Sequence[int]], None] | None = None  # is told the best beam at each step


class GuardedBeams:
    """One document's beams under its `Checks`.

    It gives what masking every forbidden token would, but looks only at the few best extensions.
    """

    def __init__(self, checks: Checks, beam: int) -> None:
        self.checks, self.beam, self.places = checks, beam, [Place()]
        self._written: list[tuple[int, ...]] = [()]
        self.stuck_at: Place | None = None  # where the best beam was, if none could go on
        self.refused: dict[
            int, int
        ] = {}  # beams that have reached their length, and the next token

    def close(self) -> None:
        """From now on it takes nothing."""
        self.places = []

    def take(self, ranked: list[Row], more: bool) -> list[Row] | None:
        """The allowed extensions, or None if it needs `more` to see."""
        guard, length, show = self.checks
        taken: list[Row] = []
        going_on: list[tuple[Place, tuple[int, ...]]] = []
        self.refused = {}
        for parent, token, score, total in ranked:
            is_over = len(self.refused) == len(self.places)
            if total == -math.inf or len(going_on) == self.beam or is_over:
                break
            place = guard.advance(self.places[parent], token) if guard else self.places[parent]
            if place is None or parent in self.refused:
                continue
            written = (*self._written[parent], token) if length or show else ()
            if token != EOS and length and length.is_passed(written):
                self.refused[parent], token = token, EOS
                if any(row[:2] == (parent, EOS) for row in taken):
                    continue
            taken.append((parent, token, score, total))
            if token != EOS:
                going_on.append((place, written))
        else:
            if more and len(going_on) < self.beam and (len(ranked) < _ENOUGH or not taken):
                return None
        self.stuck_at = self.places[0] if self.places and not taken else None
        self.places, self._written = [p for p, _ in going_on], [w for _, w in going_on]
        if show and taken and taken[0][1] != EOS:
            show(self._written[0])
        return taken + [(0, PAD, -math.inf, -math.inf)] * (2 * self.beam - len(taken))


def guarded_extensions(
    choices: Choices, guarded: Sequence[GuardedBeams], diversity: float
) -> Extensions:
    """Like `best_extensions` with a count of 2K, among those that each document allows."""
    taken: list[list[Row] | None] = [None] * len(guarded)
    rows, size = list(range(len(guarded))), choices.mixed[0].numel()
    # Where each look costs a wait, the first is wide enough to make a second rare.
    count = 2 * guarded[0].beam * (_WIDENING if is_padded(choices.mixed.device) else 1)
    first = ranked = best_extensions(choices, count, diversity)
    while True:
        for row, *columns in zip(rows, *(x.tolist() for x in ranked[:4]), strict=True):
            taken[row] = guarded[row].take(list(zip(*columns, strict=True)), more=count < size)
        rows, count = [row for row in rows if taken[row] is None], count * _WIDENING
        if not rows:
            table = np.array(taken, np.float32).transpose(2, 0, 1)  # [4, B, 2K]
            return _as_extensions(*table, first.favourites)
        ranked = best_extensions(choices.select(rows), count, diversity)

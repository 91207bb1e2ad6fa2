"""The hypotheses of a search, live and finished."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..text.codec import EOS


@dataclass(frozen=True)
class Hypothesis:
    """The lists have an entry for each token, the end token included."""

    score: float
    tokens: list[int]
    log_probabilities: list[float]
    copied: list[float]  # the share of the token's probability that came from copying
    positions: list[int]  # the source position that gave the most of it

    def without_last(self, count: int) -> "Hypothesis":
        """For one that has no end token: it gets one in place of `count` tokens."""
        end = len(self.tokens) - count
        return Hypothesis(
            self.score,
            [*self.tokens[:end], EOS],
            [*self.log_probabilities[:end], 0.0],
            [*self.copied[:end], 0.0],
            [*self.positions[:end], 0],
        )


@dataclass(frozen=True)
class Beams:
    """K hypotheses of T tokens for each of B documents."""

    totals: Tensor  # [B, K], summed log-probabilities
    tokens: Tensor  # [B, K, T]
    notes: Tensor  # [B, K, T, 3]: the last three lists of `Hypothesis`

    @classmethod
    def empty(cls, documents: int, device: torch.device) -> "Beams":
        zeros = torch.zeros(documents, 1, device=device)
        return cls(
            zeros, zeros.new_zeros(documents, 1, 0).long(), zeros.new_zeros(documents, 1, 0, 3)
        )

    def pick(self, documents: Tensor, beams: Tensor) -> "Beams":
        """Keep `documents` [b], and of each its `beams` [b, k]."""
        index = documents[:, None], beams
        return Beams(self.totals[index], self.tokens[index], self.notes[index])

    def extend(self, tokens: Tensor, scores: Tensor, totals: Tensor, shares: Tensor) -> "Beams":
        """Add `tokens` [B, K] with their log-probabilities and their copy shares [B, K, S]."""
        notes = torch.stack([scores, shares.sum(-1), shares.argmax(-1).float()], dim=-1)
        return Beams(
            totals,
            torch.cat([self.tokens, tokens[..., None]], dim=2),
            torch.cat([self.notes, notes[:, :, None]], dim=2),
        )

    def finish(self, document: int, beam: int, length_penalty: float) -> Hypothesis:
        tokens = self.tokens[document, beam].tolist()
        scores, copied, positions = self.notes[document, beam].T.tolist()
        score = float(self.totals[document, beam]) / max(1, len(tokens)) ** length_penalty
        return Hypothesis(score, tokens, scores, copied, list(map(int, positions)))


class Finished:
    """One document's finished hypotheses, best first, and the rule for when to stop."""

    def __init__(self, limit: int, beam: int, nbest: int, length_penalty: float) -> None:
        self.limit, self.beam, self.nbest, self.length_penalty = limit, beam, nbest, length_penalty
        self.hypotheses: list[Hypothesis] = []

    def add(self, hypothesis: Hypothesis) -> None:
        if len(self.hypotheses) < self.beam:
            self.hypotheses.append(hypothesis)
            self.hypotheses.sort(key=lambda kept: -kept.score)

    def is_done(self, length: int, best_live_total: float) -> bool:
        """fairseq stops at K hypotheses. We also stop once no live beam can still win."""
        if length > self.limit or len(self.hypotheses) == self.beam:
            return True
        if len(self.hypotheses) < self.nbest:
            return False
        kindest = max((length + 1) ** self.length_penalty, (self.limit + 1) ** self.length_penalty)
        return self.hypotheses[self.nbest - 1].score >= best_live_total / kindest

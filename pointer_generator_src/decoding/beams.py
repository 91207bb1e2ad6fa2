"""The hypotheses of a search, live and finished."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..options import SearchOptions
from ..text.codec import EOS


@dataclass(frozen=True)
class Hypothesis:
    """The lists have an entry for each token, the end token included."""

    score: float
    tokens: list[int]
    log_probabilities: list[float]
    copied: list[float]  # the share of the token's probability that came from copying
    positions: list[int]  # the source position that gave the most of it
    following: int = EOS  # the token that the model liked best in the end token's place
    stopped: bool = False  # by the length limit, or for want of any allowed token
    cut: bool = False  # it ends inside a sentence

    def first(self, count: int) -> "Hypothesis":
        """Its first `count` tokens, and an end token."""
        return replace(
            self,
            tokens=[*self.tokens[:count], EOS],
            log_probabilities=[*self.log_probabilities[:count], 0.0],
            copied=[*self.copied[:count], 0.0],
            positions=[*self.positions[:count], 0],
        )


@dataclass(frozen=True)
class Beams:
    """K hypotheses of T tokens for each of B documents."""

    totals: Tensor  # [B, K], summed log-probabilities
    tokens: Tensor  # [B, K, T]
    notes: Tensor  # [B, K, T, 3]: the three lists of figures in `Hypothesis`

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

    def hypothesis(self, document: int, beam: int) -> Hypothesis:
        """Its score is still the plain total."""
        tokens = self.tokens[document, beam].tolist()
        scores, copied, positions = self.notes[document, beam].T.tolist()
        total = float(self.totals[document, beam])
        return Hypothesis(total, tokens, scores, copied, list(map(int, positions)))


class Finished:
    """One document's finished hypotheses, best first, and the rule for when to stop."""

    def __init__(self, shortest: int, limit: int, options: SearchOptions, leading: int) -> None:
        """`leading` counts the tokens that the model itself puts before a summary."""
        self.shortest, self.limit, self.options = shortest, limit, options
        self._leading = 0 if options.stopping == "fairseq" else leading
        self.hypotheses: list[Hypothesis] = []

    def _divisor(self, length: int) -> float:
        return max(1, length + self._leading) ** self.options.length_penalty

    def add(self, hypothesis: Hypothesis) -> None:
        """fairseq keeps the first K, and transformers the best K."""
        beam = self.options.beam
        if len(self.hypotheses) < beam or self.options.stopping != "fairseq":
            score = hypothesis.score / self._divisor(len(hypothesis.tokens))
            found = [*self.hypotheses, replace(hypothesis, score=score)]
            self.hypotheses = sorted(found, key=lambda kept: -kept.score)[:beam]

    def is_done(self, length: int, best_live_total: float) -> bool:
        """Besides the rule that the options name, it stops once no live beam can still win."""
        options = self.options
        if length > self.limit:
            return True
        if len(self.hypotheses) == options.beam:
            if options.stopping in ("fairseq", "early") or options.beam == 1:
                return True
            estimate = best_live_total / self._divisor(length)
            if options.stopping == "estimate" and self.hypotheses[-1].score >= estimate:
                return True
        if len(self.hypotheses) < options.nbest:
            return False
        kindest = max(self._divisor(length + 1), self._divisor(self.limit + 1))
        return self.hypotheses[options.nbest - 1].score >= best_live_total / kindest

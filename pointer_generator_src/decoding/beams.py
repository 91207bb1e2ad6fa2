"""The hypotheses of a search, live and finished.

They are kept on the host, where the rules about text need them. So a step fetches its few best
extensions from the device, and nothing more when a hypothesis ends.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..options import SearchOptions
from ..text.codec import EOS
from .trail import Trail


@dataclass(frozen=True)
class Hypothesis:
    """The lists have an entry for each token, the end token included."""

    score: float
    tokens: list[int]
    log_probabilities: list[float]
    rows: list[int]  # where each token was chosen, in the `trail`
    trail: Trail | None = None
    document: int = 0  # in the trail
    following: int = EOS  # the token that the model liked best in the end token's place
    stopped: bool = False  # by the length limit, or for want of any allowed token
    cut: bool = False  # it ends inside a sentence

    def first(self, count: int) -> "Hypothesis":
        """Its first `count` tokens, and an end token."""
        return replace(
            self,
            tokens=[*self.tokens[:count], EOS],
            log_probabilities=[*self.log_probabilities[:count], 0.0],
            rows=[*self.rows[:count], 0],
        )


@dataclass(frozen=True)
class Beams:
    """K hypotheses of T tokens for each of B documents."""

    totals: np.ndarray  # [B, K], summed log-probabilities
    tokens: np.ndarray  # [B, K, T]
    scores: np.ndarray  # [B, K, T], each token's log-probability
    rows: np.ndarray  # [B, K, T], in the search's `Trail`

    @classmethod
    def empty(cls, documents: int) -> "Beams":
        scores, ids = (np.zeros((documents, 1, 0), kind) for kind in (np.float32, np.int64))
        return cls(np.zeros((documents, 1), np.float32), ids, scores, ids)

    @property
    def length(self) -> int:
        return self.tokens.shape[2]

    def pick(self, documents: np.ndarray, beams: np.ndarray) -> "Beams":
        """Keep `documents` [b], and of each its `beams` [b, k]."""
        index = documents[:, None], beams
        return Beams(*(x[index] for x in vars(self).values()))

    def extend(self, totals: np.ndarray, *added: np.ndarray) -> "Beams":
        """Add tokens, their scores and their rows, each [B, K]."""
        pairs = zip((self.tokens, self.scores, self.rows), added, strict=True)
        return Beams(totals, *(np.concatenate([old, new[..., None]], 2) for old, new in pairs))

    def hypothesis(self, document: int, beam: int) -> Hypothesis:
        """Its score is still the plain total."""
        return Hypothesis(*(x[document, beam].tolist() for x in vars(self).values()))


class Finished:
    """One document's finished hypotheses, best first, and the rule for when to stop."""

    def __init__(self, shortest: int, limit: int, options: SearchOptions, leading: int) -> None:
        """`leading` counts the tokens that the model itself puts before a summary."""
        self.shortest, self.limit, self.options = shortest, limit, options
        self._leading = 0 if options.stopping == "fairseq" else leading
        self.hypotheses: list[Hypothesis] = []
        self.met_dead_end = False  # before the limit, faithful mode allowed no token
        self.is_closed = False  # its search has ended, though its row may stay in the batch

    def _divisor(self, length: int) -> float:
        return max(1, length + self._leading) ** self.options.length_penalty

    def add(self, hypothesis: Hypothesis) -> None:
        """fairseq keeps the first K, and transformers the best K."""
        beam = self.options.beam
        if len(self.hypotheses) < beam or self.options.stopping != "fairseq":
            score = hypothesis.score / self._divisor(len(hypothesis.tokens))
            found = [*self.hypotheses, replace(hypothesis, score=score)]
            self.hypotheses = sorted(found, key=lambda kept: -kept.score)[:beam]

    def is_at_limit(self, length: int) -> bool:
        """Whether a beam that has written `length` tokens must end."""
        return length >= self.limit and not self.is_closed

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

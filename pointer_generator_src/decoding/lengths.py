"""Ending a search's hypotheses at a length: in sentences and words, or at its limit of tokens."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from ..text.codec import EOS, Codec, Source
from ..text.endings import Budget, end_within
from ..text.units import sentence_spans
from .beams import Hypothesis

_ANY_WORD = "A"  # stands for a next token that has no text of its own
_NEAR_A_SENTENCE_END = re.compile(r"[.!?。！？؟।].{1,24}$")


class LengthRule:
    """Only the next token shows that a sentence has ended, so it is that token which is refused."""

    def __init__(self, budget: Budget, source: Source, codec: Codec) -> None:
        self._budget, self._source, self._codec = budget, source, codec

    def is_passed(self, ids: Sequence[int]) -> bool:
        text = self._codec.decode(ids, self._source)
        if self._budget.after(text, 0).most_words < 0:
            return True
        finished = sentence_spans(text)[:-1] if _NEAR_A_SENTENCE_END.search(text[-25:]) else []
        return (
            bool(finished) and self._budget.after(text[: finished[-1][1]], len(finished)).is_spent
        )


def end_well(hypotheses: list[Hypothesis], source: Source, codec: Codec) -> list[Hypothesis]:
    """Those that had to be `cut`, for want of a whole sentence, come last."""
    return sorted(shorten_all(hypotheses, source, codec), key=lambda hypothesis: hypothesis.cut)


def shorten_all(hypotheses: list[Hypothesis], source: Source, codec: Codec) -> list[Hypothesis]:
    """If any was stopped, the others may have won only by giving up early, so all are checked."""
    if not any(hypothesis.stopped for hypothesis in hypotheses):
        return hypotheses
    return [_shorten(hypothesis, source, codec) for hypothesis in hypotheses]


def _shorten(hypothesis: Hypothesis, source: Source, codec: Codec) -> Hypothesis:
    if hypothesis.following == EOS:
        return hypothesis
    tokenizer = codec.tokenizer
    *restored, following = codec.restore([*hypothesis.tokens[:-1], hypothesis.following], source)
    places = [place for place, token in enumerate(restored) if token is not None]
    tokens = [token for token in restored if token is not None]
    text = tokenizer.join(tokens)

    # The token that the model would have gone on with tells "£2." from "£2.4".
    is_spaced = following is not None and bool(tokens) and tokenizer.spaced(tokens[-1], following)
    next_text = tokenizer.join([following]) if following else ""
    ending = end_within(text + " " * is_spaced + (next_text or _ANY_WORD), len(text))

    ends = [end for _, end in tokenizer.locate(text, tokens)]
    kept = places[bisect_left(ends, ending.offset)] + 1 if ending.offset else 0
    return replace(hypothesis.first(kept), cut=ending.cut)

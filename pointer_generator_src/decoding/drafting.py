"""Drafting by copying: greedy search reads several tokens in one step.

A summary often goes on as its source does. So the decoder reads the token that was chosen together
with a draft: the tokens that follow the same words in the source. For as long as the search then
chooses the draft's tokens, their outputs are ready. The search itself decides as it always does.
"""

from collections import defaultdict
from typing import Any

from torch import Tensor

from ..networks.base import PointerDecoder
from ..pointer.mixture import PointerOutput

# By how many of the last tokens match the source. A longer match is more likely to go on.
_DRAFT_TOKENS = (0, 1, 3, 3, 5)


class Drafter:
    """Stands in for `decoder.step` while a search has a single hypothesis of a single document."""

    def __init__(self, decoder: PointerDecoder, state: Any, written: list[int], limit: int) -> None:
        """`written` has been read already, and no more than `limit` tokens will be."""
        self._decoder, self._state, self._written, self._limit = decoder, state, written, limit
        self._source: list[int] = state.source[0].tolist()
        self._places = defaultdict(list)
        for place, token in enumerate(self._source):
            self._places[token].append(place)
        self._ready: list[tuple[int, PointerOutput]] = []  # the draft, and what follows each token
        self._last: PointerOutput | None = None

    def step(self, tokens: Tensor) -> PointerOutput:
        token = int(tokens)
        self._written.append(token)
        if not self._ready or self._ready[0][0] != token:
            if self._ready:
                self._state.rewind(len(self._ready))
            fed = [token, *self._draft()]
            output = self._decoder.step(tokens.new_tensor([fed]), self._state)
            self._ready = [(x, output.select(positions=slice(i, i + 1))) for i, x in enumerate(fed)]
        _, self._last = self._ready.pop(0)
        return self._last

    def _matched(self, place: int) -> int:
        """How many of the last tokens stand in the source up to `place`."""
        most = min(len(_DRAFT_TOKENS) - 1, place + 1, len(self._written))
        differing = (n for n in range(most) if self._source[place - n] != self._written[-1 - n])
        return next(differing, most)

    def _draft(self) -> list[int]:
        """From the longest match, and among equals from the one where the model looked most."""
        places = self._places.get(self._written[-1])
        if not places or self._last is None:
            return []
        looks = self._last.attention[0, 0, places].tolist()
        matched, _, place = max(zip(map(self._matched, places), looks, places, strict=True))
        count = min(_DRAFT_TOKENS[matched], self._limit - len(self._written))
        return self._source[place + 1 : place + 1 + max(0, count)]

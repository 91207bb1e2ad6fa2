"""What a search saw at each step. Sources are read from it later, and only for a chosen summary."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..pointer.mixture import PointerOutput, copy_shares
from ..text.codec import PAD


def head_attention(queries: Tensor, keys: Tensor, length: int, skipped: int) -> Tensor:
    """From queries [T, h, D / H] and keys [h, S, D / H], each head's attention [h, T, length - 1].

    It leaves out the end token, and the `skipped` ones that the model itself puts before a source.
    """
    scores = queries.float().transpose(0, 1) @ keys[:, : skipped + length].float().mT
    return (scores * queries.size(-1) ** -0.5).softmax(-1)[..., skipped:-1]


class Trail:
    """Each beam at each step has a row."""

    def __init__(self, source: Tensor, keys: list[Tensor], skipped: int) -> None:
        self._source, self._keys, self._skipped = source, keys, skipped
        self._steps: list[list[Tensor]] = []
        self._rows = 0

    def add(self, output: PointerOutput) -> np.ndarray:
        """Returns the row of each of the step's beams, [B, K]."""
        kept = [output.attention, output.gate, output.queries]
        self._steps.append([x.flatten(0, 1) for x in kept if x is not None])
        first, shape = self._rows, output.gate.shape[:2]
        self._rows += shape.numel()
        return np.arange(first, self._rows).reshape(shape)

    @cached_property
    def _joined(self) -> list[Tensor]:
        steps, self._steps = self._steps, []
        return [torch.cat(parts) for parts in zip(*steps, strict=True)]

    def attention(self, document: int, rows: list[int]) -> tuple[Tensor, Tensor]:
        """Over the document's tokens, for finding sentences and for finding words: each [T, S]."""
        attention, _, *queries = self._joined
        length = int((self._source[document] != PAD).sum())
        pointing = attention[rows, : length - 1].float()
        if not queries:
            return pointing, pointing
        heads = head_attention(queries[0][rows], self._keys[document], length, self._skipped)
        return heads.mean(0), pointing

    def copies(
        self, document: int, rows: list[int], tokens: list[int], log_probabilities: list[float]
    ) -> tuple[list[float], list[int]]:
        """For each token, the share that was copied, and the position that gave the most of it."""
        attention, gate, *_ = (x[None] for x in self._joined)
        output = PointerOutput(gate, attention, gate, self._source[document, None])  # no logits
        inputs = (torch.tensor([x], device=gate.device) for x in (rows, tokens, log_probabilities))
        shares = copy_shares(output, *inputs)[0]
        return shares.sum(-1).tolist(), shares.argmax(-1).tolist()

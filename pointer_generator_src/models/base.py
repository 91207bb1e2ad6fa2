"""What joins a pointer-generator network to fairseq's stock generator and to our search.

A family implements `PointerEncoder.encode`, `PointerDecoder.start` and `PointerDecoder.step`.
Rows are beams: R = B documents x K beams, with each document's beams side by side.
"""

from typing import Any, Protocol, TypedDict

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from ..pointer.mixture import PointerOutput, log_probabilities, search_log_probabilities
from ..pointer.repetition import block_repeats_

DecoderOutput = tuple[Tensor, dict[str, Any]]
_STATE = "pointer_generator"


class EncoderOutput(TypedDict):
    src_tokens: list[Tensor]  # one [B, S], as given; fairseq's convention is a list
    states: Tensor  # [N, D], the N tokens that are not padding, document after document
    rows: Tensor  # [R], the document of each beam


class DecoderState(Protocol):
    def reorder(self, order: Tensor) -> None:
        """Make row r continue what was row `order[r]`. Beams may multiply or drop out."""


def group_rows(documents: Tensor) -> tuple[Tensor, int]:
    """From each row's document, the documents in order and the number of beams that each has."""
    distinct, counts = documents.unique_consecutive(return_counts=True)
    if bool((counts == counts[0]).all()):
        return distinct, int(counts[0])
    return documents, 1


def pad_right(source: Tensor, pad: int) -> Tensor:
    """Move each row's tokens to its start."""
    return source.gather(1, (source == pad).byte().argsort(dim=1, stable=True))


class PointerEncoder(FairseqEncoder):
    def __init__(self, dictionary: Dictionary) -> None:
        super().__init__(dictionary)

    def encode(self, source: Tensor) -> Tensor:
        """From ids [B, S], padded on either side, to `EncoderOutput.states`."""
        raise NotImplementedError

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor | None = None, **_: Any
    ) -> EncoderOutput:
        rows = torch.arange(len(src_tokens), device=src_tokens.device)
        return {"src_tokens": [src_tokens], "states": self.encode(src_tokens), "rows": rows}

    def reorder_encoder_out(self, encoder_out: EncoderOutput, new_order: Tensor) -> EncoderOutput:
        """Copies no state: all beams of a document read the same one."""
        return {**encoder_out, "rows": encoder_out["rows"][new_order]}


class PointerDecoder(FairseqIncrementalDecoder):
    def __init__(self, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.size = len(dictionary)  # V + M; with --remove-bpe, fairseq adds words while it prints
        self.need_attention = True
        self.no_repeat_ngram_size = 0
        self.leading_tokens: list[int] = []  # what it reads by itself before a summary's first word

    def start(self, encoded: EncoderOutput) -> DecoderState:
        """A state with one beam for each document, before any target token."""
        raise NotImplementedError

    def step(self, tokens: Tensor, state: Any) -> PointerOutput:
        """Read `tokens` [R, T] into `state` and predict after each, as [B, K * T, ...]."""
        raise NotImplementedError

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOutput,
        incremental_state: dict[str, Any] | None = None,
        **_: Any,
    ) -> DecoderOutput:
        """Log-probabilities [R, T, V + M]; with `incremental_state`, for the last token only."""
        searching = incremental_state is not None
        tokens = prev_output_tokens[:, -1:] if searching else prev_output_tokens
        state = incremental_state.get(_STATE) if incremental_state else None
        if state is None:
            state = self.start(encoder_out)
            state.reorder(encoder_out["rows"])
        if incremental_state is not None:
            incremental_state[_STATE] = state

        output = self.step(tokens, state)
        mix = search_log_probabilities if searching else log_probabilities
        scores = mix(output, self.size).view(*tokens.shape, -1)
        extra: dict[str, Any] = {"attn": [None]}
        if self.need_attention or not searching:
            attention = output.attention.view(*tokens.shape, -1)  # [R, T, S]
            extra["attn"] = [self._by_column(attention, encoder_out)]
        if searching:
            extra["history"] = prev_output_tokens[:, 1:]
        return scores, extra

    def _by_column(self, attention: Tensor, encoded: EncoderOutput) -> Tensor:
        """Lay attention over source positions out like `src_tokens`, whose padding may lead."""
        real = (encoded["src_tokens"][0] != self.dictionary.pad())[
            encoded["rows"], None
        ]  # [R, 1, S]
        positions = (real.cumsum(-1) - 1).clamp(min=0)
        return attention.gather(-1, positions.expand_as(attention)) * real

    def get_normalized_probs(
        self, net_output: DecoderOutput, log_probs: bool, sample: Any = None
    ) -> Tensor:
        # The generator has divided our log-probabilities by the temperature, so normalize again.
        scores, extra = net_output
        scores = scores.log_softmax(-1)
        if extra and "history" in extra:
            # fairseq's own blocker does nothing without its CUDA extension.
            block_repeats_(scores[:, -1], extra["history"], self.no_repeat_ngram_size)
        return scores if log_probs else scores.exp()

    def reorder_incremental_state(
        self, incremental_state: dict[str, Any], new_order: Tensor
    ) -> None:
        if _STATE in incremental_state:
            incremental_state[_STATE].reorder(new_order)

    # fairseq's version would walk every submodule at each step.
    reorder_incremental_state_scripting = reorder_incremental_state

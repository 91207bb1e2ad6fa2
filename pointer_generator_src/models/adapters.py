"""A network's encoder and decoder in the forms that fairseq's generator calls."""

from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor, nn

from ..pointer.mixture import log_probabilities, search_log_probabilities
from ..pointer.repetition import block_repeats_
from ..text.codec import PAD

DecoderOutput = tuple[Tensor, dict[str, Any]]
_STATE = "pointer_generator"


class Adapter(nn.Module):
    """It holds a plain module's parts as its own, so that they keep their names in checkpoints."""

    core: Any
    position_limit: int

    def adopt(self, core: nn.Module, position_limit: int = 0) -> None:
        self.__dict__.update(core=core, position_limit=position_limit)  # `core` is not a submodule
        for name, part in [*core.named_parameters(recurse=False), *core.named_children()]:
            setattr(self, name, part)

    def train(self, mode: bool = True) -> "Adapter":
        self.core.training = mode
        return super().train(mode)


class EncoderAdapter(Adapter, FairseqEncoder):
    def max_positions(self) -> int:
        return self.position_limit

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, **_: Any) -> dict[str, Any]:
        """`rows` has the document of each beam."""
        rows = torch.arange(len(src_tokens), device=src_tokens.device)
        return {**self.core(src_tokens), "src_tokens": [src_tokens], "rows": rows}

    def reorder_encoder_out(self, encoder_out: dict[str, Any], new_order: Tensor) -> dict[str, Any]:
        """Copies no state: all beams of a document read the same one."""
        return {**encoder_out, "rows": encoder_out["rows"][new_order]}


class DecoderAdapter(Adapter, FairseqIncrementalDecoder):
    dictionary: Dictionary
    need_attention, no_repeat_ngram_size = True, 0

    def max_positions(self) -> int:
        return self.position_limit

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: dict[str, Any],
        incremental_state: dict[str, Any] | None = None,
        **_: Any,
    ) -> DecoderOutput:
        """Log-probabilities [R, T, V + M]; with `incremental_state`, for the last token only."""
        searching = incremental_state is not None
        tokens = prev_output_tokens[:, -1:] if searching else prev_output_tokens
        memory = {} if incremental_state is None else incremental_state
        if _STATE not in memory:
            memory[_STATE] = self.core.start(encoder_out)
            memory[_STATE].reorder(encoder_out["rows"])

        output = self.core.step(tokens, memory[_STATE])
        mix = search_log_probabilities if searching else log_probabilities
        extra: dict[str, Any] = {"attn": [None]}
        if self.need_attention or not searching:
            extra["attn"] = [_by_column(output.attention.view(*tokens.shape, -1), encoder_out)]
        if searching:
            extra["history"] = prev_output_tokens[:, 1:]
        return mix(output, self.core.size).view(*tokens.shape, -1), extra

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

    def reorder_incremental_state(self, incremental_state: dict[str, Any], order: Tensor) -> None:
        if _STATE in incremental_state:
            incremental_state[_STATE].reorder(order)

    # fairseq's version would walk every submodule at each step.
    reorder_incremental_state_scripting = reorder_incremental_state


def _by_column(attention: Tensor, encoder_out: dict[str, Any]) -> Tensor:
    """Lay `attention` [R, T, S] out like `src_tokens`, whose padding may lead."""
    real = (encoder_out["src_tokens"][0] != PAD)[encoder_out["rows"], None]  # [R, 1, S]
    positions = (real.cumsum(-1) - 1).clamp(min=0)
    return attention.gather(-1, positions.expand_as(attention)) * real

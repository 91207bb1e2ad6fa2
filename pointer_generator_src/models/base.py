"""What joins a pointer-generator network to fairseq's trainer and stock generator.

A family implements `PointerEncoder.encode`, `PointerDecoder.start` and `PointerDecoder.step`.
Rows are beams: R = B documents x K beams, with each document's beams side by side.
"""

from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any, Protocol, TypedDict

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from omegaconf import DictConfig
from torch import Tensor

from ..pointer.mixture import PointerOutput, log_probabilities, search_log_probabilities
from ..pointer.repetition import block_repeats_
from .allocator import reuse_freed_memory
from .hardware import has_bf16
from .linear import pack_

DecoderOutput = tuple[Tensor, dict[str, Any]]
_STATE = "pointer_generator"
AUTOCASTS = ("off", "bf16", "auto")


class EncoderOutput(TypedDict):
    src_tokens: list[Tensor]  # one [B, S], as given; fairseq's convention is a list
    states: Tensor  # [N, D], the N tokens that are not padding, document after document
    rows: Tensor  # [R], the document of each beam


class DecoderState(Protocol):
    def reorder(self, order: Tensor) -> None:
        """Make row r continue what was row `order[r]`. Beams may multiply or drop out."""


def make_training_safe(args: Any) -> None:
    """For architecture functions: deal with the options of fairseq-train that break runs."""
    if getattr(args, "bf16", False) and not hasattr(args, "_name"):  # on a command line
        raise ValueError("to fairseq, --bf16 means a TPU; use --autocast bf16")
    if hasattr(args, "required_batch_size_multiple"):
        # Recent fairseq drops the last batch unless its size is such a multiple. Our encoders pack
        # tokens, so the number of documents in a batch does not affect their speed.
        args.required_batch_size_multiple = 1
        # Sending the checkpoint from rank 0 instead fails under torch's safe loading.
        args.load_checkpoint_on_all_dp_ranks = True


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


class PointerModel(FairseqEncoderDecoderModel):
    encoder: PointerEncoder
    decoder: PointerDecoder
    autocast = "off"

    @property
    def has_pointer(self) -> bool:
        return True

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--autocast",
            choices=AUTOCASTS,
            help="train with bf16 products and fp32 weights; auto does so where bf16 is fast (off)",
        )

    def configure_training(self, args: Any) -> None:
        reuse_freed_memory()
        self.autocast = getattr(args, "autocast", "off")
        if self.autocast not in AUTOCASTS:
            raise ValueError(f"--autocast {self.autocast} is not one of {', '.join(AUTOCASTS)}")

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        unmixed: bool = False,
        **_: Any,
    ) -> DecoderOutput | PointerOutput:
        """Teacher forcing. With `unmixed`, return the parts that our criterion needs."""
        device = src_tokens.device
        with torch.autocast(device.type, torch.bfloat16) if self._casts(device) else nullcontext():
            encoded = self.encoder(src_tokens)
            if unmixed:
                return self.decoder.step(prev_output_tokens, self.decoder.start(encoded))
            return self.decoder(prev_output_tokens, encoded)

    def _casts(self, device: torch.device) -> bool:
        if not self.training or self.decoder.embed_tokens.weight.dtype != torch.float32:
            return False  # validation is exact, and --fp16 has its own casting
        return self.autocast == "bf16" or (self.autocast == "auto" and has_bf16(device))

    def set_num_updates(self, num_updates: int) -> None:
        """fairseq's version walks every submodule at each update, and none of ours counts them."""

    def set_attention_dtype(self, dtype: torch.dtype | None) -> None:
        """Keep keys and values in `dtype`, or with None in whatever type the products give."""

    def prepare_for_inference_(self, cfg: DictConfig) -> None:
        """Called by fairseq-generate, fairseq-interactive and `from_pretrained`."""
        super().prepare_for_inference_(cfg)
        # Attention makes the generator keep a history for each beam, so return it only on request.
        # `from_pretrained` has no --path, and its callers can ask for alignments at any time.
        self.decoder.need_attention = bool(
            cfg.generation.print_alignment or not cfg.common_eval.path
        )
        self.decoder.no_repeat_ngram_size = cfg.generation.no_repeat_ngram_size
        # With any other value, recent fairseq silently drops the last batch's documents.
        cfg.dataset.required_batch_size_multiple = 1
        pack_(self)

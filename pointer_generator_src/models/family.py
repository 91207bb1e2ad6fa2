"""What every family of models shares: flags, building, teacher forcing and precision."""

import logging
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any, ClassVar

import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.tasks import FairseqTask
from omegaconf import DictConfig
from torch import Tensor

from ..pointer.mixture import PointerOutput
from .allocator import reuse_freed_memory
from .base import DecoderOutput, PointerDecoder, PointerEncoder
from .dictionary import count_markers, require_joined, stamp_dictionary
from .hardware import has_bf16
from .linear import pack_
from .settings import writable

logger = logging.getLogger(__name__)

AUTOCASTS = ("off", "bf16", "auto")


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


class PointerModel(FairseqEncoderDecoderModel):
    """A family's constructor takes its settings and the dictionary."""

    family: ClassVar[str]  # its name in fairseq and in model folders
    Settings: ClassVar[Any]  # a dataclass with `from_args`, `from_dict` and `as_flags`
    settings: Any
    encoder: PointerEncoder
    decoder: PointerDecoder
    autocast = "off"

    @property
    def has_pointer(self) -> bool:
        return self.settings.force_generation != 1

    @property
    def int8_suits(self) -> bool:
        """Whether `--precision auto` may choose int8."""
        return True

    @property
    def width(self) -> int:
        """The size of its typical matrix, which decides batch sizes and the automatic precision."""
        raise NotImplementedError

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--source-position-markers",
            type=int,
            metavar="N",
            help="how many <unk-N> markers end the dictionary (counted if left out)",
        )
        add(
            "--trust-marker-count",
            action="store_true",
            default=False,
            help="keep a --source-position-markers that disagrees with the dictionary, "
            "to continue from a checkpoint that was trained so",
        )
        add(
            "--force-generation",
            type=float,
            metavar="P",
            default=None,
            help="fix p_gen instead of predicting it: 1 only generates, 0 only copies",
        )
        add(
            "--autocast",
            choices=AUTOCASTS,
            help="train with bf16 products and fp32 weights, where the hardware has bf16 (off)",
        )

    @classmethod
    def complete_arguments(cls, args: Any, task: FairseqTask) -> None:
        """Write what we derive into `args`, which checkpoints store and the example can read."""
        for name in ("max_source_positions", "max_target_positions"):
            if getattr(args, name, None) is None:
                setattr(args, name, getattr(getattr(task, "cfg", None), name, 1024))

        # Arguments of a training run that lack our flag come from a checkpoint of the example,
        # which accepted any count.
        trust = getattr(args, "trust_marker_count", hasattr(args, "save_dir"))
        stated = getattr(args, "source_position_markers", None)
        args.source_position_markers = count_markers(task.target_dictionary, stated, trust)
        stamp_dictionary(args, task.target_dictionary)

    @classmethod
    def build_model(cls, args: Any, task: FairseqTask) -> "PointerModel":
        dictionary = task.target_dictionary
        require_joined(task.source_dictionary, dictionary)
        with writable(args):
            cls.complete_arguments(args, task)
        reuse_freed_memory()
        model = cls(cls.Settings.from_args(args), dictionary)
        model.autocast = getattr(args, "autocast", "off")
        if model.autocast not in AUTOCASTS:
            raise ValueError(f"--autocast {model.autocast} is not one of {', '.join(AUTOCASTS)}")

        words = model.encoder.embed_tokens.num_embeddings
        if words < len(dictionary):
            logger.info(
                f"dictionary indices from {words} to {len(dictionary) - 1} "
                f"will be mapped to {dictionary.unk()} (unk)"
            )
        else:
            logger.info("the dictionary has no position markers, so no index is mapped to unk")
        return model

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
        if self.autocast == "bf16" and not has_bf16(device):  # emulating it takes many times longer
            logger.warning(f"this {device.type} has no fast bf16, so training uses fp32")
            self.autocast = "off"
        return self.autocast != "off" and has_bf16(device)

    def set_num_updates(self, num_updates: int) -> None:
        """fairseq's version walks every submodule at each update."""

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

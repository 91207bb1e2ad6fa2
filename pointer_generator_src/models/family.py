"""What every family of models shares: flags, building, and bf16 in training."""

import logging
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any, ClassVar

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.tasks import FairseqTask
from omegaconf import DictConfig, open_dict
from torch import Tensor

from ..networks.allocator import reuse_freed_memory
from ..networks.base import Network
from ..networks.dropout import Dropout
from ..networks.hardware import has_bf16
from ..networks.int8 import has_int8
from ..networks.linear import pack_
from ..pointer.mixture import PointerOutput
from ..text.declaring import add_flags, declared
from .adapters import DecoderAdapter, DecoderOutput, EncoderAdapter
from .dictionary import count_markers, require_joined, stamp_dictionary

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
    """It has the weights of its `network`, which our search and model folders use directly."""

    Network: ClassVar[Any]
    network: Network
    autocast = "off"
    has_adapters = False

    def __init__(self, network: Network, dictionary: Dictionary) -> None:
        super().__init__(EncoderAdapter(dictionary), DecoderAdapter(dictionary))
        self.__dict__.update(network=network, settings=network.settings)  # not as a submodule
        self.encoder.adopt(network.encoder, network.settings.max_source_positions)
        self.decoder.adopt(network.decoder, network.settings.max_target_positions)

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add_flags(parser, declared(cls.Network.Settings))
        add = parser.add_argument
        add(
            "--source-position-markers", type=int, metavar="N", help="the <unk-N> markers (counted)"
        )
        add(
            "--trust-marker-count",
            action="store_true",
            default=False,
            help="keep a --source-position-markers that disagrees with the dictionary, "
            "to continue from a checkpoint that was trained so",
        )
        add("--autocast", choices=AUTOCASTS, help="train in bf16 where the hardware has it (off)")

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
        with open_dict(args) if isinstance(args, DictConfig) else nullcontext():
            cls.complete_arguments(args, task)
        reuse_freed_memory()
        model = cls(cls.Network(cls.Network.Settings.from_flags(args), len(dictionary)), dictionary)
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
            if unmixed:
                return self.network(src_tokens, prev_output_tokens)
            return self.decoder(prev_output_tokens, self.encoder(src_tokens))

    def _casts(self, device: torch.device) -> bool:
        if not self.training or self.decoder.embed_tokens.weight.dtype != torch.float32:
            return False  # validation is exact, and --fp16 has its own casting
        if self.has_adapters and has_int8(device):
            return False  # its large products are in int8 already
        if self.autocast == "bf16" and not has_bf16(device):  # emulating it takes many times longer
            logger.warning(f"this {device.type} has no fast bf16, so training uses fp32")
            self.autocast = "off"
        return self.autocast != "off" and has_bf16(device)

    def set_num_updates(self, num_updates: int) -> None:
        """fairseq's version walks every submodule at each update."""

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
        retained = cfg.generation.retain_dropout_modules
        for module in self.modules():
            if isinstance(module, Dropout) and cfg.generation.retain_dropout:
                module.is_retained = retained is None or module.name in retained
        pack_(self)

"""`transformer_pointer_generator` and its architectures, as fairseq sees them."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY, register_model, register_model_architecture
from fairseq.models.transformer import TransformerModel
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..checkpoints import upgrade_weights
from ..dictionary import (
    build_embedding,
    load_word_vectors,
)
from ..family import PointerModel, make_training_safe
from .decoder import Decoder
from .encoder import Encoder
from .layers import Attention
from .settings import LEADING_BOS, TransformerSettings

NAME = "transformer_pointer_generator"
SUFFIXES = (
    "",
    "_iwslt_de_en",
    "_wmt_en_de",
    "_vaswani_wmt_en_de_big",
    "_vaswani_wmt_en_fr_big",
    "_wmt_en_de_big",
    "_wmt_en_de_big_t2t",
)


@register_model(NAME)
class TransformerPointerGenerator(PointerModel):
    family, Settings = NAME, TransformerSettings

    def __init__(self, settings: TransformerSettings, dictionary: Dictionary) -> None:
        markers = settings.source_position_markers
        source = target = build_embedding(dictionary, markers, settings.encoder.embed_dim)
        if not settings.share_all_embeddings:
            target = build_embedding(dictionary, markers, settings.decoder.embed_dim)
        super().__init__(
            Encoder(settings, dictionary, source), Decoder(settings, dictionary, target)
        )
        self.settings = settings

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        TransformerModel.add_args(parser)
        add = parser.add_argument
        add("--alignment-heads", type=int, metavar="N", help="point with the first N heads (1)")
        add(
            "--alignment-layer",
            type=int,
            metavar="I",
            help="the decoder layer that points: 0 is the lowest, -1 the top (-1)",
        )
        add(
            "--copy-hints",
            action="store_true",
            default=False,
            help="tell the pointer what follows the last word in the source, and what is written",
        )
        add(
            "--leading-bos",
            choices=LEADING_BOS,
            help="have the model itself put <s> before the source, or both sides, as BART needs",
        )

    @classmethod
    def complete_arguments(cls, args: Any, task: FairseqTask) -> None:
        ARCH_CONFIG_REGISTRY[NAME](args)
        super().complete_arguments(args, task)
        if args.encoder_layers_to_keep or args.decoder_layers_to_keep:
            _prune(args)

    @classmethod
    def build_model(cls, args: Any, task: FairseqTask) -> PointerModel:
        model = super().build_model(args, task)
        if args.share_all_embeddings and args.decoder_embed_path not in (
            None,
            args.encoder_embed_path,
        ):
            raise ValueError("with --share-all-embeddings, give only --encoder-embed-path")
        for side, path in (
            (model.encoder, args.encoder_embed_path),
            (model.decoder, args.decoder_embed_path),
        ):
            if path:
                load_word_vectors(side.embed_tokens, task.target_dictionary, path)
        return model

    @property
    def width(self) -> int:
        return self.settings.decoder.embed_dim

    @property
    def int8_suits(self) -> bool:
        """Not BART, whose summaries it makes clearly worse."""
        return not self.settings.source_bos

    def set_attention_dtype(self, dtype: torch.dtype | None) -> None:
        for module in self.modules():
            if isinstance(module, Attention):
                module.dtype = dtype

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        upgrade_weights(state_dict, self.state_dict(), self.decoder.size)


def _prune(args: Any) -> None:
    """Size the model for --*-layers-to-keep. fairseq needs both sides to have it."""
    for side in ("encoder", "decoder"):
        chosen = getattr(args, f"{side}_layers_to_keep") or range(getattr(args, f"{side}_layers"))
        kept = sorted(map(int, chosen.split(",") if isinstance(chosen, str) else chosen))
        if side == "decoder" and len(kept) != args.decoder_layers:
            pointing = args.alignment_layer % args.decoder_layers
            if pointing not in kept:
                raise ValueError(
                    f"--decoder-layers-to-keep must keep layer {pointing}, which points"
                )
            args.alignment_layer = kept.index(pointing)
        setattr(args, f"{side}_layers", len(kept))
        setattr(args, f"{side}_layers_to_keep", ",".join(map(str, kept)))


def _architecture(suffix: str) -> Callable[[Any], None]:
    def apply_defaults(args: Any) -> None:
        ARCH_CONFIG_REGISTRY["transformer" + suffix](args)
        args.alignment_layer = getattr(args, "alignment_layer", -1)
        args.alignment_heads = getattr(args, "alignment_heads", 1)
        args.force_generation = getattr(args, "force_generation", None)
        make_training_safe(args)

    return apply_defaults


for _suffix in SUFFIXES:
    register_model_architecture(NAME, NAME + _suffix)(_architecture(_suffix))

"""`transformer_pointer_generator` and its architectures, as fairseq sees them."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import torch
from fairseq.models import ARCH_CONFIG_REGISTRY, register_model, register_model_architecture
from fairseq.models.transformer import TransformerModel
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..networks.transformer.network import TransformerNetwork
from ..networks.transformer.settings import SIDES
from ..text.errors import flag
from .checkpoints import upgrade_weights
from .dictionary import load_word_vectors
from .extras import add_training_extras_, prune_layers
from .family import PointerModel, make_training_safe

NAME = TransformerNetwork.family
# fairseq's example crashes with each of these, or hands the work to another attention library.
_UNSUPPORTED = (
    *("adaptive_softmax_cutoff", "base_layers", "quant_noise_scalar"),
    *("decoder_xformers_att_config", "encoder_xformers_att_config"),
)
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
    Network = TransformerNetwork

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        TransformerModel.add_args(parser)

    @classmethod
    def complete_arguments(cls, args: Any, task: FairseqTask) -> None:
        for side in (side for side in SIDES if getattr(args, side, None)):
            raise ValueError(f"model.{side} is not read; use flat names such as {side}_layers")
        ARCH_CONFIG_REGISTRY[NAME](args)
        for name in (name for name in _UNSUPPORTED if getattr(args, name, None)):
            raise ValueError(f"{flag(name)} does not work with a pointer; leave it out")
        if int(args.decoder_output_dim) != args.decoder_embed_dim:
            raise ValueError("--decoder-output-dim must equal --decoder-embed-dim; leave it out")
        args.activation_dropout = args.activation_dropout or getattr(args, "relu_dropout", 0.0)
        if not hasattr(args, "has_outliers"):  # in a checkpoint of release 0.2, only BART has <s>
            args.has_outliers = getattr(args, "leading_bos", "none") != "none"
        super().complete_arguments(args, task)
        if args.encoder_layers_to_keep or args.decoder_layers_to_keep:
            prune_layers(args)

    @classmethod
    def build_model(cls, args: Any, task: FairseqTask) -> PointerModel:
        model = super().build_model(args, task)
        paths = args.encoder_embed_path, args.decoder_embed_path
        if args.share_all_embeddings and paths[1] not in (None, paths[0]):
            raise ValueError("with --share-all-embeddings, give only --encoder-embed-path")
        for side, path in zip((model.encoder, model.decoder), paths, strict=True):
            side.register_buffer("version", torch.tensor([3.0]))  # below 3, fairseq drops a norm
            if path:
                load_word_vectors(side.embed_tokens, task.target_dictionary, path)
        add_training_extras_(model.network)
        return model

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        upgrade_weights(state_dict, self.state_dict(), self.network.decoder.size)


def _architecture(suffix: str) -> Callable[[Any], None]:
    def apply_defaults(args: Any) -> None:
        ARCH_CONFIG_REGISTRY["transformer" + suffix](args)
        make_training_safe(args)

    return apply_defaults


for _suffix in SUFFIXES:
    register_model_architecture(NAME, NAME + _suffix)(_architecture(_suffix))

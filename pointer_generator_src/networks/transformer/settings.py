"""The Transformer's settings. Those without a help have their flags from fairseq."""

from dataclasses import MISSING, asdict, dataclass
from typing import Any

from ...text.declaring import check_options, from_flags, option, require_range
from ...text.errors import InputError, flag
from ..base import Settings
from ..kernels import ACTIVATIONS

SIDES = ("encoder", "decoder")


@dataclass(frozen=True)
class StackSettings:
    """The encoder's or the decoder's own flags, without their prefix."""

    embed_dim: int = option(MISSING, low=1)
    ffn_embed_dim: int = option(MISSING, low=1)
    layers: int = option(MISSING, low=1)
    attention_heads: int = option(MISSING, low=1)
    normalize_before: bool = False
    learned_pos: bool = False
    layerdrop: float = option(0.0, low=0, high=1)


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(Settings):
    encoder: StackSettings
    decoder: StackSettings
    alignment_layer: int = option(-1, "the decoder layer that points: 0 is the lowest, -1 the top")
    alignment_heads: int = option(1, "point with the first N heads")
    copy_hints: bool = option(
        False, "tell the pointer what follows the last word, and what is used"
    )
    read_copies: bool = option(
        False, "give the decoder the encoder's state of a word that it copied"
    )
    select_content: bool = option(False, "rate each source word, and point less at the low ones")
    convolution_reach: int = option(0, "encoder layers also convolve N tokens on each side", 0)
    word_dropout: float = option(0.0, "the share of words that training reads as unknown", 0, 1)
    leading_bos: str = option(
        "none", "where the model itself puts <s>, as BART needs", choices=("none", "source", "both")
    )
    evidence_heads: str = ""  # those that find a source sentence, as in "7:2 3:6" (layer:head)
    activation_fn: str = option("relu", choices=tuple(ACTIVATIONS))
    dropout: float = option(0.1, low=0, high=1)
    attention_dropout: float = option(0.0, low=0, high=1)
    activation_dropout: float = option(0.0, low=0, high=1)
    share_all_embeddings: bool = False
    share_decoder_input_output_embed: bool = False
    no_token_positional_embeddings: bool = False
    no_scale_embedding: bool = False
    layernorm_embedding: bool = False
    no_decoder_final_norm: bool = False
    cross_self_attention: bool = False
    checkpoint_activations: bool = False
    offload_activations: bool = False
    adaptive_input: bool = False
    quant_noise_pq: float = 0.0
    quant_noise_pq_block_size: int = 8

    @classmethod
    def from_flags(cls, args: Any) -> "TransformerSettings":
        stacks = {side: from_flags(StackSettings, args, f"{side}_") for side in SIDES}
        return from_flags(cls, args, **stacks)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "TransformerSettings":
        stacks: dict[str, Any] = {side: StackSettings(**values[side]) for side in SIDES}
        return cls(**values | stacks)

    def as_flags(self) -> dict[str, Any]:
        values = asdict(self)
        for side in SIDES:
            values |= {f"{side}_{name}": value for name, value in values.pop(side).items()}
        return values | {"decoder_output_dim": self.decoder.embed_dim}

    def __post_init__(self) -> None:
        super().__post_init__()
        for side, stack in zip(SIDES, (self.encoder, self.decoder), strict=True):
            check_options(stack, f"{side}_")
            if stack.embed_dim % stack.attention_heads:
                raise InputError(
                    f"--{side}-embed-dim {stack.embed_dim} must be a multiple of "
                    f"--{side}-attention-heads {stack.attention_heads}"
                )
        layers = self.decoder.layers
        require_range("alignment_layer", self.alignment_layer, -layers, layers - 1)
        require_range("alignment_heads", self.alignment_heads, 1, self.decoder.attention_heads)
        for name in ("share_all_embeddings", "cross_self_attention"):
            if getattr(self, name) and self.encoder.embed_dim != self.decoder.embed_dim:
                raise InputError(
                    f"{flag(name)} needs equal --encoder-embed-dim and --decoder-embed-dim"
                )

    @property
    def pointing_layer(self) -> int:
        return self.alignment_layer % self.decoder.layers

    @property
    def source_bos(self) -> bool:
        return self.leading_bos != "none"

    @property
    def target_bos(self) -> bool:
        return self.leading_bos == "both"

"""The Transformer's settings: read from fairseq's flat arguments, and checked."""

from dataclasses import asdict, dataclass
from typing import Any

from ...text.errors import flag
from ..kernels import ACTIVATIONS
from ..settings import read_flags, require_range

# fairseq's example crashes with each of these, or hands the work to another attention library.
_UNSUPPORTED = (
    "adaptive_softmax_cutoff",
    "base_layers",
    "decoder_xformers_att_config",
    "encoder_xformers_att_config",
    "quant_noise_scalar",
)
LEADING_BOS = ("none", "source", "both")


@dataclass(frozen=True)
class StackSettings:
    """The encoder's or the decoder's own flags, without their prefix."""

    embed_dim: int
    ffn_embed_dim: int
    layers: int
    attention_heads: int
    normalize_before: bool = False
    learned_pos: bool = False
    layerdrop: float = 0.0

    def check(self, side: str) -> None:
        for name in ("embed_dim", "ffn_embed_dim", "layers", "attention_heads"):
            require_range(f"{side}_{name}", getattr(self, name), 1, 2**20)
        require_range(f"{side}_layerdrop", self.layerdrop, 0, 1)
        if self.embed_dim % self.attention_heads:
            raise ValueError(
                f"--{side}-embed-dim {self.embed_dim} must be a multiple of "
                f"--{side}-attention-heads {self.attention_heads}"
            )


@dataclass(frozen=True)
class TransformerSettings:
    """Each field is the flag of that name."""

    encoder: StackSettings
    decoder: StackSettings
    source_position_markers: int
    alignment_layer: int = -1
    alignment_heads: int = 1
    force_generation: float | None = None
    max_source_positions: int = 1024
    max_target_positions: int = 1024
    activation_fn: str = "relu"
    dropout: float = 0.1
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0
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
    copy_hints: bool = False
    leading_bos: str = "none"

    @classmethod
    def from_args(cls, args: Any) -> "TransformerSettings":
        for name in _UNSUPPORTED:
            if getattr(args, name, None):
                raise ValueError(f"{flag(name)} does not work with a pointer; leave it out")
        if int(args.decoder_output_dim) != args.decoder_embed_dim:
            raise ValueError("--decoder-output-dim must equal --decoder-embed-dim; leave it out")
        values = read_flags(cls, args)
        for side in ("encoder", "decoder"):
            if side in values:
                raise ValueError(f"model.{side} is not read; use flat names such as {side}_layers")
            values[side] = StackSettings(**read_flags(StackSettings, args, f"{side}_"))
        values["activation_dropout"] = args.activation_dropout or getattr(args, "relu_dropout", 0.0)
        return cls(**values)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "TransformerSettings":
        """The inverse of `dataclasses.asdict`."""
        stacks = {side: StackSettings(**values[side]) for side in ("encoder", "decoder")}
        return cls(**{**values, **stacks})

    def __post_init__(self) -> None:
        self.encoder.check("encoder")
        self.decoder.check("decoder")
        layers = self.decoder.layers
        require_range("alignment_layer", self.alignment_layer, -layers, layers - 1)
        require_range("alignment_heads", self.alignment_heads, 1, self.decoder.attention_heads)
        for name in ("force_generation", "dropout", "attention_dropout", "activation_dropout"):
            require_range(name, getattr(self, name) or 0, 0, 1)
        if self.activation_fn not in ACTIVATIONS:
            raise ValueError(
                f"--activation-fn {self.activation_fn} is not one of {list(ACTIVATIONS)}"
            )
        if self.leading_bos not in LEADING_BOS:
            raise ValueError(f"--leading-bos {self.leading_bos} is not one of {LEADING_BOS}")
        for name in ("share_all_embeddings", "cross_self_attention"):
            if getattr(self, name) and self.encoder.embed_dim != self.decoder.embed_dim:
                raise ValueError(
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

    def as_flags(self) -> dict[str, Any]:
        """The inverse of `from_args`."""
        values = asdict(self)
        for side in ("encoder", "decoder"):
            values |= {f"{side}_{name}": value for name, value in values.pop(side).items()}
        return values | {"decoder_output_dim": self.decoder.embed_dim}

"""The parts that the encoder and the decoder share."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.modules import SinusoidalPositionalEmbedding
from fairseq.modules.quant_noise import quant_noise
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ...pointer.embedding import Embedding
from ..dropout import Dropout
from ..linear import Joint, Linear
from .settings import StackSettings, TransformerSettings


def build_linear(
    settings: TransformerSettings, inputs: int, outputs: int, **options: Any
) -> Linear:
    layer = Linear(inputs, outputs, **options)
    return quant_noise(layer, settings.quant_noise_pq, settings.quant_noise_pq_block_size)


def join(parts: list[Tensor]) -> Tensor:
    """`torch.cat` without its copy of a single part."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)


class Attention(nn.Module):
    """Multi-head attention in pieces, so that callers decide how keys and values are kept."""

    def __init__(
        self, settings: TransformerSettings, stack: StackSettings, source_width: int | None = None
    ) -> None:
        """With `source_width` this is cross-attention."""
        super().__init__()
        width, self.heads = stack.embed_dim, stack.attention_heads
        key_width = source_width or width
        self.dtype: torch.dtype | None = None  # if set, attention runs in it
        self.k_proj = build_linear(settings, key_width, width)
        self.v_proj = build_linear(settings, key_width, width)
        self.q_proj = build_linear(settings, width, width)
        self.out_proj = build_linear(settings, width, width)
        self.joint = Joint(*([] if source_width else [self.q_proj]), self.k_proj, self.v_proj)
        self.dropout = Dropout(settings.attention_dropout, "MultiheadAttention")
        for layer in (self.k_proj, self.v_proj, self.q_proj):
            nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(0.5) if key_width == width else 1)
        nn.init.xavier_uniform_(self.out_proj.weight)
        nn.init.zeros_(self.out_proj.bias)

    def project(self, x: Tensor) -> Tensor:
        """[..., D] to [..., 3, H, D / H]: queries, keys, values. Cross-attention has no queries."""
        joint = self.joint(x).unflatten(-1, (len(self.joint.members), self.heads, -1))
        return joint if self.dtype is None else joint.to(self.dtype)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """Inputs are split into heads, and `mask` is added to the scores."""
        context = self.dropout.attend(queries, keys, values, mask)
        return context.transpose(1, 2).flatten(2)  # [B, H, T, D / H] -> [B, T, D]


class Layer(nn.Module):
    """Residual connections and the feed-forward block. Subclasses put attention before it."""

    def __init__(self, settings: TransformerSettings, stack: StackSettings, name: str) -> None:
        super().__init__()
        self.normalize_before = stack.normalize_before
        self.dropout = Dropout(settings.dropout, name)  # --retain-dropout-modules has names
        self.activation_dropout = Dropout(settings.activation_dropout, name)
        self.self_attn = Attention(settings, stack)
        self.self_attn_layer_norm = nn.LayerNorm(stack.embed_dim)

    def add_feed_forward(self, settings: TransformerSettings, stack: StackSettings) -> None:
        width, hidden = stack.embed_dim, stack.ffn_embed_dim
        self.fc1 = build_linear(settings, width, hidden, activation=settings.activation_fn)
        self.fc2 = build_linear(settings, hidden, width)
        self.final_layer_norm = nn.LayerNorm(width)

    def enter(self, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        return norm(x) if self.normalize_before else x

    def leave(self, x: Tensor, update: Tensor, norm: nn.LayerNorm) -> Tensor:
        x = x + self.dropout(update)
        return x if self.normalize_before else norm(x)

    def feed_forward(self, x: Tensor) -> Tensor:
        hidden = self.fc1(self.enter(x, self.final_layer_norm))
        return self.leave(x, self.fc2(self.activation_dropout(hidden)), self.final_layer_norm)


class Sinusoids(nn.Module):
    """Fixed position vectors, looked up like learned ones."""

    weight: Tensor

    def __init__(self, rows: int, width: int, pad: int) -> None:
        super().__init__()
        table = SinusoidalPositionalEmbedding.get_embedding(rows, width, pad)
        self.register_buffer("weight", table, persistent=False)

    def forward(self, positions: Tensor) -> Tensor:
        return F.embedding(positions, self.weight)


class Stack(nn.Module):
    """What surrounds the layers: embeddings below, layer drop and checkpointing between."""

    dictionary: Any

    def add_embeddings(
        self,
        settings: TransformerSettings,
        stack: StackSettings,
        embedding: Embedding,
        positions: int,
        bos: bool,
    ) -> None:
        """With `bos`, the stack adds a token that `positions` does not count."""
        self.settings, self.layerdrop, self.position_limit = settings, stack.layerdrop, positions
        width, self.pad = stack.embed_dim, embedding.padding_idx or 0
        self.register_buffer("version", torch.tensor([3.0]))  # below 3, fairseq drops the last norm
        self.embed_scale = 1.0 if settings.no_scale_embedding else math.sqrt(width)
        self.embed_tokens = embedding
        self.embed_positions: nn.Module | None = None
        if not settings.no_token_positional_embeddings:
            rows = self.pad + 1 + positions + bos  # fairseq counts from after the padding id
            if stack.learned_pos:
                self.embed_positions = Embedding(rows, width, self.pad, unk=self.pad)
            else:
                self.embed_positions = Sinusoids(rows, width, self.pad)
        self.layernorm_embedding = (
            nn.LayerNorm(width) if settings.layernorm_embedding else nn.Identity()
        )
        self.quant_noise: nn.Module = nn.Identity()
        if settings.quant_noise_pq and not settings.adaptive_input:
            self.quant_noise = build_linear(settings, width, width, bias=False)

    def add_positions(self, x: Tensor, counts: Tensor) -> Tensor:
        """`counts` numbers the tokens of each sequence from 1, and is 0 on padding."""
        if self.embed_positions is not None:
            x = x + self.embed_positions(counts + self.pad)
        return self.layernorm_embedding(x)

    def max_positions(self) -> int:
        return self.position_limit

    def skips_layer(self) -> bool:
        return self.training and self.layerdrop > 0 and float(torch.rand(())) < self.layerdrop

    def run_layer(self, layer: Callable[..., Any], *inputs: Any) -> Any:
        offload = self.settings.offload_activations
        if not (torch.is_grad_enabled() and (offload or self.settings.checkpoint_activations)):
            return layer(*inputs)
        with torch.autograd.graph.save_on_cpu() if offload else nullcontext():
            return checkpoint(layer, *inputs, use_reentrant=False)

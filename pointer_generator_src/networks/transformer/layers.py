"""The parts that the encoder and the decoder share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...text.codec import PAD, UNK
from ..dropout import Dropout
from ..linear import Joint, Linear
from .attention import attend
from .settings import StackSettings, TransformerSettings

# Where the documents lie in an encoder's tensor. If that is [N, D], a list has (documents, length)
# for each run of neighbours of equal length. If it is [B, S, D], a bias [B, 1, 1, S] hides padding.
Layout = list[tuple[int, int]] | Tensor


def join(parts: list[Tensor]) -> Tensor:
    """`torch.cat` without its copy of a single part."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def as_bias(seen: Tensor) -> Tensor:
    """What to add to scores so that attention goes only where `seen` is true."""
    return torch.where(seen, 0.0, -torch.inf)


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
        self.stores_halves = False  # whether a source's keys and values are kept in fp16
        self.k_proj = Linear(key_width, width)
        self.v_proj = Linear(key_width, width)
        self.q_proj = Linear(width, width)
        self.out_proj = Linear(width, width)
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
        self,
        queries: Tensor,
        keys: Tensor,
        values: Tensor,
        mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        """Inputs are split into heads, and `mask` is added to the scores."""
        context = attend(queries, keys, values, mask, self.dropout.rate, is_causal)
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
        self.fc1 = Linear(width, hidden, activation=settings.activation_fn)
        self.fc2 = Linear(hidden, width)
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

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        half = width // 2  # sines, then cosines, with wavelengths from 1 to 10,000
        rates = (torch.arange(half).float() * -(math.log(10_000) / (half - 1))).exp()
        angles = torch.arange(rows).float()[:, None] * rates
        table = F.pad(torch.cat([angles.sin(), angles.cos()], dim=1), (0, width % 2))
        table[PAD] = 0
        self.register_buffer("weight", table, persistent=False)

    def forward(self, positions: Tensor) -> Tensor:
        return F.embedding(positions, self.weight)


class Stack(nn.Module):
    """The embeddings below the layers."""

    def __init__(
        self, settings: TransformerSettings, stack: StackSettings, embedding: Embedding, rows: int
    ) -> None:
        """It has vectors for `rows` positions."""
        super().__init__()
        self.settings, width = settings, stack.embed_dim
        self.embed_scale = 1.0 if settings.no_scale_embedding else math.sqrt(width)
        self.embed_tokens = embedding
        self.embed_positions: nn.Module | None = None
        if not settings.no_token_positional_embeddings:
            rows += PAD + 1  # fairseq counts from after the padding id
            self.embed_positions = (
                Embedding(rows, width, PAD, PAD) if stack.learned_pos else Sinusoids(rows, width)
            )
        self.layernorm_embedding = (
            nn.LayerNorm(width) if settings.layernorm_embedding else nn.Identity()
        )
        # A model that fairseq trains with quantization noise has one more matrix.
        has_matrix = settings.quant_noise_pq and not settings.adaptive_input
        self.quant_noise = Linear(width, width, bias=False) if has_matrix else nn.Identity()

    def embed(self, tokens: Tensor) -> Tensor:
        """Word dropout teaches a model to copy, and to guess a word's role from its context."""
        if self.training and self.settings.word_dropout:
            dropped = torch.rand(tokens.shape, device=tokens.device) < self.settings.word_dropout
            tokens = tokens.masked_fill(dropped & (tokens > UNK), UNK)
        return self.embed_scale * self.embed_tokens(tokens)

    def add_positions(self, x: Tensor, counts: Tensor) -> Tensor:
        """`counts` numbers the tokens of each sequence from 1, and is 0 on padding."""
        if self.embed_positions is not None:
            x = x + self.embed_positions(counts + PAD)
        return self.layernorm_embedding(x)

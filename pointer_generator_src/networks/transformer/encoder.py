"""The encoder. It reads a batch packed, as its N real tokens end to end, or padded."""

from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...text.codec import BOS, PAD
from ..base import Encoded, pad_right
from ..dropout import Dropout
from ..strategy import is_padded
from .convolution import Convolution
from .layers import Layer, Layout, Stack, as_bias, join
from .memory import plan_blocks
from .settings import TransformerSettings


class EncoderLayer(Layer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.encoder, "TransformerEncoderLayerBase")
        self.add_feed_forward(settings, settings.encoder)
        reach = settings.convolution_reach
        self.convolution = Convolution(settings.encoder.embed_dim, reach) if reach else None

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        if self.convolution is not None:
            x = x + self.dropout(self.convolution(x, layout))
        projected = self.self_attn.project(self.enter(x, self.self_attn_layer_norm))
        if isinstance(layout, Tensor):
            context = self._attend(projected, layout.to(projected.dtype))
        else:
            parts = projected.split([documents * length for documents, length in layout])
            runs = (part.unflatten(0, run) for run, part in zip(layout, parts, strict=True))
            context = join([self._attend(run).flatten(0, 1) for run in runs])
        x = self.leave(x, self.self_attn.out_proj(context), self.self_attn_layer_norm)
        return self.feed_forward(x)

    def _attend(self, projected: Tensor, bias: Tensor | None = None) -> Tensor:
        """[b, s, 3, H, D / H] -> three of [b, H, s, D / H] -> [b, s, D]"""
        queries, keys, values = projected.transpose(1, 3).unbind(2)
        return self.self_attn.attend(queries, keys, values, bias)


class Encoder(Stack):
    def __init__(self, settings: TransformerSettings, embedding: Embedding) -> None:
        stack, positions = settings.encoder, settings.max_source_positions
        super().__init__(settings, stack, embedding, positions + settings.source_bos)
        self.dropout = Dropout(settings.dropout, "TransformerPointerGeneratorEncoder")
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(stack.layers))
        self.layer_norm = nn.LayerNorm(stack.embed_dim) if stack.normalize_before else nn.Identity()

    def forward(self, source: Tensor) -> Encoded:
        source, limit = pad_right(source), self.settings.max_source_positions
        if source.size(1) > limit and (longest := int((source != PAD).sum(1).max())) > limit:
            raise ValueError(
                f"a source of {longest} tokens is longer than --max-source-positions {limit}; "
                "truncate it"
            )
        read = F.pad(source, (int(self.settings.source_bos), 0), value=BOS)
        real = read != PAD
        counts = real.cumsum(1) * real
        if is_padded(source.device):
            states = self._encode(read, counts, as_bias(real)[:, None, None])
            return {"source": source, "states": states}
        blocks = plan_blocks(real.sum(1).tolist(), self.settings.encoder.embed_dim)
        sizes = [sum(block) for block in blocks]
        runs = ([(len(list(run)), length) for length, run in groupby(block)] for block in blocks)
        parts = map(self._encode, read[real].split(sizes), counts[real].split(sizes), runs)
        return {"source": source, "states": torch.cat(list(parts))}

    def _encode(self, tokens: Tensor, counts: Tensor, layout: Layout) -> Tensor:
        x = self.add_positions(self.embed(tokens), counts)
        x = self.quant_noise(self.dropout(x))
        for layer in self.layers:
            x = layer(x, layout)
        return self.layer_norm(x)

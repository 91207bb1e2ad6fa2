"""The encoder. It works on the N real tokens of a batch laid end to end, never on padding."""

from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...text.codec import BOS, PAD
from ..base import Encoded, pad_right
from ..dropout import Dropout
from .convolution import Convolution
from .layers import Layer, Stack, join
from .memory import plan_blocks
from .settings import TransformerSettings


class EncoderLayer(Layer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.encoder, "TransformerEncoderLayerBase")
        self.add_feed_forward(settings, settings.encoder)
        reach = settings.convolution_reach
        self.convolution = Convolution(settings.encoder.embed_dim, reach) if reach else None

    def forward(self, x: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """`x` is [N, D]; each of `runs` is (documents, length) for neighbours of equal length."""
        if self.convolution is not None:
            x = x + self.dropout(self.convolution(x, runs))
        attention = self.self_attn
        projected = attention.project(self.enter(x, self.self_attn_layer_norm))
        parts = projected.split([documents * length for documents, length in runs])
        contexts = [
            # [b * s, 3, H, D / H] -> three of [b, H, s, D / H] -> [b * s, D]
            attention.attend(*part.unflatten(0, run).transpose(1, 3).unbind(2)).flatten(0, 1)
            for run, part in zip(runs, parts, strict=True)
        ]
        x = self.leave(x, attention.out_proj(join(contexts)), self.self_attn_layer_norm)
        return self.feed_forward(x)


class Encoder(Stack):
    def __init__(self, settings: TransformerSettings, embedding: Embedding) -> None:
        stack, positions = settings.encoder, settings.max_source_positions
        super().__init__(settings, stack, embedding, positions + settings.source_bos)
        self.dropout = Dropout(settings.dropout, "TransformerPointerGeneratorEncoder")
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(stack.layers))
        self.layer_norm = nn.LayerNorm(stack.embed_dim) if stack.normalize_before else nn.Identity()

    def forward(self, source: Tensor) -> Encoded:
        if (longest := int((source != PAD).sum(1).max())) > self.settings.max_source_positions:
            raise ValueError(
                f"a source of {longest} tokens is longer than --max-source-positions "
                f"{self.settings.max_source_positions}; truncate it"
            )
        read = F.pad(source, (int(self.settings.source_bos), 0), value=BOS)
        real = read != PAD
        lengths = real.sum(1).tolist()
        blocks = plan_blocks(lengths, source.device, self.settings.encoder.embed_dim)
        sizes = [sum(block) for block in blocks]
        tokens, counts = read[real].split(sizes), real.cumsum(1)[real].split(sizes)
        states = torch.cat(list(map(self._encode_block, tokens, counts, blocks)))
        return {"source": pad_right(source), "states": states}

    def _encode_block(self, tokens: Tensor, counts: Tensor, lengths: list[int]) -> Tensor:
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        x = self.add_positions(self.embed(tokens), counts)
        x = self.quant_noise(self.dropout(x))
        for layer in self.layers:
            x = layer(x, runs)
        return self.layer_norm(x)

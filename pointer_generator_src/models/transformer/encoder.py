"""The encoder. It works on the N real tokens of a batch laid end to end, never on padding."""

from itertools import groupby

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ..base import PointerEncoder
from ..dropout import Dropout
from .layers import Layer, Stack, join
from .memory import plan_blocks
from .settings import TransformerSettings


class EncoderLayer(Layer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.encoder, "TransformerEncoderLayerBase")
        self.add_feed_forward(settings, settings.encoder)

    def forward(self, x: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """`x` is [N, D]; each of `runs` is (documents, length) for neighbours of equal length."""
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


class Encoder(Stack, PointerEncoder):
    def __init__(
        self, settings: TransformerSettings, dictionary: Dictionary, embedding: Embedding
    ) -> None:
        PointerEncoder.__init__(self, dictionary)
        stack = settings.encoder
        self.add_embeddings(
            settings, stack, embedding, settings.max_source_positions, settings.source_bos
        )
        self.dropout = Dropout(settings.dropout, "TransformerPointerGeneratorEncoder")
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(stack.layers))
        self.layer_norm = nn.LayerNorm(stack.embed_dim) if stack.normalize_before else nn.Identity()

    def encode(self, source: Tensor) -> Tensor:
        if (longest := int((source != self.pad).sum(1).max())) > self.position_limit:
            raise ValueError(
                f"a source of {longest} tokens is longer than --max-source-positions "
                f"{self.position_limit}; truncate it"
            )
        if self.settings.source_bos:
            source = F.pad(source, (1, 0), value=self.dictionary.bos())
        real = source != self.pad
        lengths = real.sum(1).tolist()
        blocks = plan_blocks(lengths, source.device)
        sizes = [sum(block) for block in blocks]
        tokens, counts = source[real].split(sizes), real.cumsum(1)[real].split(sizes)
        return torch.cat(
            [self._encode_block(*parts) for parts in zip(tokens, counts, blocks, strict=True)]
        )

    def _encode_block(self, tokens: Tensor, counts: Tensor, lengths: list[int]) -> Tensor:
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        x = self.add_positions(self.embed_scale * self.embed_tokens(tokens), counts)
        x = self.quant_noise(self.dropout(x))
        for layer in self.layers:
            if not self.skips_layer():
                x = self.run_layer(layer, x, runs)
        return self.layer_norm(x)

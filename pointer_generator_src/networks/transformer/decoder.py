"""The decoder. Teacher forcing is one long step, and search is many short ones."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...pointer.hints import CopyHints
from ...pointer.mixture import PointerOutput, force_gate
from ...text.codec import BOS, EOS, PAD, UNK
from ..base import Encoded, PointerDecoder
from ..dropout import Dropout
from ..linear import Linear
from ..strategy import is_padded
from .layers import Attention, Layer, Stack, as_bias, join
from .memory import SourceBlock, TargetCache, TransformerState, plan_blocks
from .settings import TransformerSettings

_Reading = tuple[Tensor, Tensor, list[Tensor]]


class DecoderLayer(Layer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.decoder, "TransformerDecoderLayerBase")
        self.encoder_attn = Attention(settings, settings.decoder, settings.encoder.embed_dim)
        self.encoder_attn_layer_norm = nn.LayerNorm(settings.decoder.embed_dim)
        self.add_feed_forward(settings, settings.decoder)

    def read_source(self, states: Tensor, real: Tensor) -> SourceBlock:
        block = SourceBlock.of(self.encoder_attn.project(states), real)
        return block.halved() if self.encoder_attn.stores_halves else block

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None,
        used: int,
        cache: TargetCache,
        blocks: list[SourceBlock],
    ) -> tuple[Tensor, Tensor]:
        """`x` is [B, K * T, D]. Also returns its queries of the source, [B, H, K * T, D / H].

        The `cache` has `used` entries so far. Without a `mask`, each token sees those up to itself.
        """
        attention = self.self_attn
        projected = attention.project(self.enter(x, self.self_attn_layer_norm))
        query, key, value = projected.transpose(1, 3).unbind(2)  # each [B, H, K * T, D / H]
        if mask is None:
            cache.entries = [key, value]
            context = attention.attend(query, key, value, is_causal=True)
        else:
            keys, values = cache.write(used, mask.size(3), key, value)
            context = attention.attend(query, keys, values, mask.to(query.dtype))
        x = self.leave(x, attention.out_proj(context), self.self_attn_layer_norm)

        attention = self.encoder_attn
        query = attention.q_proj(self.enter(x, self.encoder_attn_layer_norm)).to(key.dtype)
        query = query.unflatten(-1, (attention.heads, -1)).transpose(1, 2)
        parts = query.split([len(block) for block in blocks])
        contexts = [
            attention.attend(part, block.keys, block.values, block.bias)
            for part, block in zip(parts, blocks, strict=True)
        ]
        x = self.leave(x, attention.out_proj(join(contexts)), self.encoder_attn_layer_norm)
        return self.feed_forward(x), query


def _packed_blocks(states: Tensor, real: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Each block's part of `states` [N, D], and its part of `real` [B, S]."""
    plan = plan_blocks(real.sum(1).tolist(), states.size(-1))
    parts = states.split([sum(block) for block in plan]), real.split(list(map(len, plan)))
    return [(own, rows[:, : max(block)]) for own, rows, block in zip(*parts, plan, strict=True)]


class Decoder(Stack, PointerDecoder):
    can_rewind = True

    def __init__(self, settings: TransformerSettings, embedding: Embedding) -> None:
        stack, width = settings.decoder, settings.decoder.embed_dim
        self.position_limit = settings.max_target_positions + settings.target_bos
        super().__init__(settings, stack, embedding, self.position_limit)
        self.size = embedding.num_embeddings + settings.source_position_markers
        self.dropout = Dropout(settings.dropout, "TransformerPointerGeneratorDecoder")
        self.layers: Any = nn.ModuleList(DecoderLayer(settings) for _ in range(stack.layers))
        final_norm = stack.normalize_before and not settings.no_decoder_final_norm
        self.layer_norm = nn.LayerNorm(width) if final_norm else nn.Identity()
        self.output_projection = Linear(width, embedding.num_embeddings, bias=False)
        if settings.share_all_embeddings or settings.share_decoder_input_output_embed:
            self.output_projection.weight = embedding.weight
        else:
            nn.init.normal_(self.output_projection.weight, std=width**-0.5)
        self.project_p_gens = nn.Linear(2 * width, 1)
        nn.init.zeros_(self.project_p_gens.bias)
        self.hints = CopyHints(width) if settings.copy_hints else None
        source_width = settings.encoder.embed_dim
        self.copy_proj = Linear(source_width, width) if settings.read_copies else None
        self.selector = nn.Linear(source_width, 1) if settings.select_content else None
        self.leading_tokens = (BOS,) if settings.target_bos else ()

    @property
    def evidence_heads(self) -> list[tuple[int, int]]:
        pairs = (name.split(":") for name in self.settings.evidence_heads.split())
        return [(int(layer), int(head)) for layer, head in pairs]

    def evidence_keys(self, state: TransformerState) -> list[Tensor]:
        keys: list[Tensor] = []
        heads = self.evidence_heads
        for block in range(len(state.blocks[0])) if heads else ():
            keys += torch.stack([state.blocks[layer][block].keys[:, h] for layer, h in heads], 1)
        return keys

    def start(self, encoded: Encoded) -> TransformerState:
        source, states = encoded["source"], encoded["states"]
        real = F.pad(source != PAD, (int(self.settings.source_bos), 0), value=True)
        parts = [(states, real)] if states.dim() == 3 else _packed_blocks(states, real)
        blocks = [[layer.read_source(*part) for part in parts] for layer in self.layers]
        state = TransformerState(source, blocks, [TargetCache() for _ in blocks], real[:, None, :0])
        if self.copy_proj is not None:
            state.encoded = self._by_document(states, real)
        if self.selector is not None:
            state.selection = self._by_document(self.selector(states), real)[..., 0].float()
        if self.settings.cross_self_attention:  # the source is the start of every beam's past
            projected = (layer.self_attn.project(states) for layer in self.layers)
            pasts = [SourceBlock.of(entries[..., 1:, :, :], real) for entries in projected]
            state.caches = [TargetCache(past.keys, past.values) for past in pasts]
            state.visible, state.used = real[:, None], real.size(1)
        return state

    def _by_document(self, rows: Tensor, real: Tensor) -> Tensor:
        """From a row for each of the encoder's states, [B, S, any] in the columns of the source."""
        if rows.dim() == 2:
            rows = rows.new_zeros(*real.shape, rows.size(-1)).index_put((real,), rows)
        return rows[:, int(self.settings.source_bos) :]

    def step(self, tokens: Tensor, state: TransformerState) -> PointerOutput:
        tokens = tokens.unflatten(0, (len(state.source), -1))  # [B, K, T]
        if self.settings.target_bos and not state.length:
            # BART reads the start token and then <s>, and what follows <s> is the first word.
            first = (tokens != PAD).cumsum(2) == 1
            tokens = tokens.masked_fill(first & (tokens != PAD), BOS)
        if self.training and not state.used and tokens.size(1) == 1 and is_padded(tokens.device):
            embedded, x, queries = self._read_causally(tokens, state)
        else:
            if self.settings.target_bos and not state.length:
                self._read(torch.full_like(tokens[..., :1], EOS), state)
            embedded, x, queries = self._read(tokens, state)
        hints = x.new_zeros(len(x), 1, 1).expand(-1, 1, state.source.size(1))
        if self.hints is not None:
            text = tokens.masked_fill(tokens <= UNK, -1)
            hints, state.written = self.hints.scores(x, text, state.source, state.written)
        if state.selection is not None:
            hints = hints + F.logsigmoid(state.selection)[:, None]
        attention = self._point(queries[self.settings.pointing_layer], hints, state)
        watched = [
            queries[layer][:, head] for layer, head in self.evidence_heads if not self.training
        ]
        return PointerOutput(
            self.output_projection(x),
            attention,
            self._gate(embedded, x),
            state.source,
            torch.stack(watched, 2) if watched else None,
            copies=self.settings.force_generation != 1,
            selection=state.selection,
        )

    def _read_causally(self, tokens: Tensor, state: TransformerState) -> _Reading:
        """Like `_read` for whole targets [B, 1, T], with no mask to rule out flash attention.

        Padding is read last, where no real token sees it.
        """
        lead = int(self.settings.target_bos)
        fed = F.pad(tokens, (lead, 0), value=EOS)
        order = (fed == PAD).byte().argsort(dim=2, stable=True)
        embedded, x, queries = self._read(fed.gather(2, order), state, is_causal=True)
        back = order[:, 0].argsort(dim=1)[:, lead:, None]  # [B, T, 1]
        embedded, x = (each.take_along_dim(back, 1) for each in (embedded, x))
        pointing = self.settings.pointing_layer  # training needs no other layer's queries
        queries[pointing] = queries[pointing].take_along_dim(back[:, None], 2)
        return embedded, x, queries

    def _read(self, tokens: Tensor, state: TransformerState, is_causal: bool = False) -> _Reading:
        """The embeddings, the top layer's output, and each layer's queries of the source."""
        real = tokens != PAD
        counts = (state.length + real.cumsum(2)) * real
        used, seen = state.used, state.advance(real)
        mask = None if is_causal else as_bias(seen)
        if state.length > self.position_limit:
            limit = self.settings.max_target_positions
            raise ValueError(f"a target is longer than --max-target-positions {limit}")

        embedded = self.embed(tokens.flatten(1))  # [B, K * T, D]
        x = self.quant_noise(embedded)
        if self.copy_proj is not None:
            x = x + self.copy_proj(state.states_of(tokens.flatten(1)))
        x = self.dropout(self.add_positions(x, counts.flatten(1)))
        queries = []
        for layer, cache, blocks in zip(self.layers, state.caches, state.blocks, strict=True):
            x, query = layer(x, mask, used, cache, blocks)
            queries.append(query)
        return embedded, self.layer_norm(x), queries

    def _point(self, queries: Tensor, hints: Tensor, state: TransformerState) -> Tensor:
        """The mean attention of the pointing heads, in fp32 and without dropout: [B, K * T, S]."""
        heads, width = self.settings.alignment_heads, state.source.size(1)
        blocks, first = state.blocks[self.settings.pointing_layer], int(self.settings.source_bos)
        rows = []
        with torch.autocast(queries[0].device.type, enabled=False):
            sizes = [len(block) for block in blocks]
            parts = zip(queries.split(sizes), blocks, hints[:, None].split(sizes), strict=True)
            for query, block, hint in parts:
                scaled = query[:, :heads].float() * query.size(-1) ** -0.5
                scores = scaled @ block.keys[:, :heads].float().mT  # [b, heads, K * T, s]
                scores = (scores + block.bias)[..., first:]
                weights = (scores + hint[..., : scores.size(-1)]).softmax(-1).mean(1)
                rows.append(F.pad(weights, (0, width - weights.size(-1))))
        return join(rows)

    def _gate(self, embedded: Tensor, x: Tensor) -> Tensor:
        gate = self.project_p_gens(torch.cat([embedded, x], dim=-1)).float()
        return force_gate(gate, self.settings.force_generation)

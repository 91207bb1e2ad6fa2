"""The loop that LSTM decoders share.

Only the recurrence runs step by step. The source is projected once before it, and the gate and the
vocabulary are computed for all steps after it.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...pointer.mixture import PointerOutput, probabilities
from ...text.codec import PAD
from ..base import DecoderState, Encoded, Network, PointerDecoder, build_embedding, pick_beams
from ..dropout import Dropout
from ..strategy import is_padded, upload
from .attention import Reader
from .encoder import Encoder
from .settings import RecurrentSettings


@dataclass
class LSTMState(DecoderState):
    # For each document:
    source: Tensor  # [B, S]
    keys: Tensor  # [B, S, ...]
    values: Tensor  # [B, S, ...]
    # For each beam:
    hidden: Tensor  # [B, K, D]
    cell: Tensor  # [B, K, D]
    fed: Tensor  # [B, K, ...], what the last step hands to the next one's input
    coverage: Tensor  # [B, K, S], the sum of earlier attention

    @property
    def beams(self) -> int:
        return self.hidden.size(1)

    def of_beams(self) -> tuple[Tensor, ...]:
        return self.hidden, self.cell, self.fed, self.coverage

    def remember(self, lstm: nn.LSTMCell, x: Tensor) -> None:
        memory = lstm(x.flatten(0, 1), (self.hidden.flatten(0, 1), self.cell.flatten(0, 1)))
        self.hidden, self.cell = (part.view_as(self.hidden) for part in memory)

    def follow(self, documents: list[int], parents: Tensor) -> None:
        own = self.of_beams()
        if documents != list(range(len(self.source))):
            index = upload(documents, parents.device)
            self.source, self.keys, self.values = (
                x.index_select(0, index) for x in (self.source, self.keys, self.values)
            )
            own = tuple(x[index] for x in own)
        self.hidden, self.cell, self.fed, self.coverage = (pick_beams(x, parents) for x in own)


class RecurrentDecoder(PointerDecoder):
    """A subclass has the layers, and the three methods that are left open here."""

    fed_width: int

    def __init__(self, settings: RecurrentSettings, embedding: Embedding) -> None:
        super().__init__()
        self.size = embedding.num_embeddings + settings.source_position_markers
        self.settings, self.embed_tokens, self.sampling_rate = settings, embedding, 0.0
        self.dropout = Dropout(settings.dropout, "LSTMDecoder")

    def _keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _advance(
        self, embedded: Tensor, state: LSTMState, padding: Tensor, lengths: list[int], read: Reader
    ) -> tuple[Tensor, Tensor]:
        """One step. Returns the features that `_predict` reads and the attention: [B, K, ...]."""
        raise NotImplementedError

    def _predict(self, features: Tensor, attention: Tensor, source: Tensor) -> PointerOutput:
        raise NotImplementedError

    def start(self, encoded: Encoded) -> LSTMState:
        source, states = encoded["source"], encoded["states"]
        real = (source != PAD).nonzero(as_tuple=True)
        keys, values = (
            states.new_zeros(*source.shape, x.size(1)).index_put_(real, x.to(states))
            for x in self._keys_and_values(states)
        )
        hidden, cell = (x[:, None].to(states) for x in (encoded["hidden"], encoded["cell"]))
        fed, coverage = (
            states.new_zeros(len(source), 1, size) for size in (self.fed_width, source.size(1))
        )
        return LSTMState(source, keys, values, hidden, cell, fed, coverage)

    def step(self, tokens: Tensor, state: LSTMState) -> PointerOutput:
        tokens = tokens.unflatten(0, (len(state.source), -1))  # [B, K, T]
        padding = (state.source == PAD)[:, None]
        # A row keeps its state on padding, which matters only where a token follows.
        waits = ((tokens == PAD) & ((tokens != PAD).cumsum(2) == 0))[..., None]
        if is_padded(tokens.device) and tokens.size(2) == 1:  # a search step waits for no result
            lengths, waiting = [state.source.size(1)] * len(tokens), [True]
        else:
            lengths, waiting = (~padding[:, 0]).sum(1).tolist(), waits.any(0).any(0)[:, 0].tolist()
        read = Reader(state.values)

        steps: list[tuple[Tensor, Tensor]] = []
        for index, embedded in enumerate(self.dropout(self.embed_tokens(tokens)).unbind(2)):
            if steps and self.training and self.sampling_rate:
                embedded = self._sample(embedded, *steps[-1], state.source)
            before = state.of_beams()
            with torch.autocast(tokens.device.type, enabled=False):
                steps.append(self._advance(embedded, state, padding, lengths, read))
            if waiting[index]:
                state.hidden, state.cell, state.fed, state.coverage = (
                    torch.where(waits[:, :, index], old, new)
                    for old, new in zip(before, state.of_beams(), strict=True)
                )
        features, attention = (torch.stack(x, 2).flatten(1, 2) for x in zip(*steps, strict=True))
        return self._predict(features, attention, state.source)

    def _sample(
        self, embedded: Tensor, features: Tensor, attention: Tensor, source: Tensor
    ) -> Tensor:
        """Scheduled sampling (Bengio et al. 2015): some rows get a word that the model drew."""
        rows = (torch.rand(len(source), device=source.device) < self.sampling_rate).nonzero()[:, 0]
        if not len(rows):
            return embedded
        # Without this, autocast would keep its gradient-free copies of the weights for later.
        with torch.no_grad(), torch.autocast(source.device.type, enabled=False):
            output = self._predict(features[rows], attention[rows], source[rows])
            drawn = probabilities(output, self.size).flatten(0, 1).multinomial(1)
        own = self.dropout(self.embed_tokens(drawn.view(len(rows), -1)))
        return embedded.index_put((rows,), own)


class RecurrentNetwork(Network):
    Decoder: ClassVar[type[RecurrentDecoder]]

    def __init__(self, settings: RecurrentSettings, size: int) -> None:
        super().__init__()
        embedding = build_embedding(size - settings.source_position_markers, settings.embed_dim)
        self.settings, self.width = settings, settings.hidden_size
        self.encoder, self.decoder = Encoder(settings, embedding), self.Decoder(settings, embedding)

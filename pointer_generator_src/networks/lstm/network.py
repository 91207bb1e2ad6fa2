"""The network and its decoder (See, Liu and Manning 2017, sections 2.1 to 2.3)."""

import torch
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...pointer.mixture import PointerOutput, force_gate
from ..linear import Linear
from .attention import AdditiveScores, Reader
from .recurrence import LSTMState, RecurrentDecoder, RecurrentNetwork
from .settings import LSTMSettings


class Decoder(RecurrentDecoder):
    def __init__(self, settings: LSTMSettings, embedding: Embedding) -> None:
        super().__init__(settings, embedding)
        narrow, width = settings.embed_dim, settings.hidden_size
        self.fed_width = 2 * width  # the context
        self.input_projection = nn.Linear(narrow + 2 * width, narrow)
        self.lstm = nn.LSTMCell(narrow, width)
        self.key_projection = Linear(2 * width, 2 * width, bias=False)
        self.query_projection = nn.Linear(2 * width, 2 * width)
        self.score_vector = nn.Parameter(torch.randn(2 * width) * (2 * width) ** -0.5)
        # At zero, adding coverage to a trained model changes nothing until it is learnt.
        self.coverage_vector = nn.Parameter(torch.zeros(2 * width)) if settings.coverage else None
        self.project_p_gens = nn.Linear(4 * width + narrow, 1)
        top = narrow if settings.share_decoder_input_output_embed else width
        self.top_projection = Linear(3 * width, top)
        self.output_projection = Linear(top, embedding.num_embeddings)
        if settings.share_decoder_input_output_embed:
            self.output_projection.weight = embedding.weight

    def _keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.key_projection(states), states

    def _advance(
        self, embedded: Tensor, state: LSTMState, padding: Tensor, lengths: list[int], read: Reader
    ) -> tuple[Tensor, Tensor]:
        """The features are [h; context; c; x]."""
        x = self.input_projection(torch.cat([embedded, state.fed], dim=2))
        state.remember(self.lstm, x)
        query = self.query_projection(torch.cat([state.cell, state.hidden], dim=2))
        coverage = None if self.coverage_vector is None else state.coverage
        scores = AdditiveScores.apply(
            state.keys, query, coverage, self.coverage_vector, self.score_vector, lengths
        )
        attention = scores.masked_fill(padding, -torch.inf).softmax(-1)
        state.fed, state.coverage = read(attention), state.coverage + attention
        return torch.cat([state.hidden, state.fed, state.cell, x], dim=2), attention

    def _predict(self, features: Tensor, attention: Tensor, source: Tensor) -> PointerOutput:
        top = self.top_projection(self.dropout(features[..., : 3 * self.settings.hidden_size]))
        gate = force_gate(self.project_p_gens(features).float(), self.settings.force_generation)
        return PointerOutput(self.output_projection(top), attention, gate, source)


class LSTMNetwork(RecurrentNetwork):
    family, Settings, Decoder = "lstm_pointer_generator", LSTMSettings, Decoder

"""The rewriter, which is the paper's abstractor (section 2.2), made of the LSTM's parts."""

import torch
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...pointer.mixture import PointerOutput, force_gate
from ..linear import Linear
from ..lstm.attention import Reader
from ..lstm.recurrence import LSTMState, RecurrentDecoder, RecurrentNetwork
from ..lstm.settings import RecurrentSettings


class Decoder(RecurrentDecoder):
    def __init__(self, settings: RecurrentSettings, embedding: Embedding) -> None:
        super().__init__(settings, embedding)
        narrow, width = settings.embed_dim, settings.hidden_size
        self.fed_width = narrow  # the output vector
        self.lstm = nn.LSTMCell(2 * narrow, width)
        self.key_projection = Linear(2 * width, width, bias=False)
        self.query_projection = Linear(width, width, bias=False)
        self.top_projection = nn.Sequential(
            Linear(2 * width, width), nn.Tanh(), Linear(width, narrow, bias=False)
        )
        self.project_p_copy = nn.Linear(2 * width + 2 * narrow, 1)
        self.output_projection = Linear(narrow, embedding.num_embeddings, bias=False)
        self.output_projection.weight = embedding.weight

    def _keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        projected = self.key_projection(states)
        return projected, projected

    def _advance(
        self, embedded: Tensor, state: LSTMState, padding: Tensor, lengths: list[int], read: Reader
    ) -> tuple[Tensor, Tensor]:
        """The features are [the output vector; h; context; x]."""
        x = torch.cat([embedded, state.fed], dim=2)
        state.remember(self.lstm, x)
        scores = self.query_projection(state.hidden).to(state.keys) @ state.keys.mT
        attention = scores.masked_fill(padding, -torch.inf).softmax(-1)
        seen = torch.cat([state.hidden, read(attention)], dim=2)
        state.fed = self.top_projection(seen)
        return torch.cat([state.fed, seen, x], dim=2), attention

    def _predict(self, features: Tensor, attention: Tensor, source: Tensor) -> PointerOutput:
        top, rest = features.tensor_split([self.fed_width], dim=2)
        gate = force_gate(-self.project_p_copy(rest).float(), self.settings.force_generation)
        return PointerOutput(self.output_projection(self.dropout(top)), attention, gate, source)


class RewriterNetwork(RecurrentNetwork):
    family, Settings, Decoder = "rewriter_pointer_generator", RecurrentSettings, Decoder

"""The decoder (See, Liu and Manning 2017, sections 2.1 to 2.3).

Only the recurrence runs step by step. The source is projected once before it, and the gate and the
vocabulary are computed for all steps after it.
"""

from dataclasses import dataclass

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ...pointer.mixture import PointerOutput, force_gate, probabilities
from ..base import PointerDecoder, group_rows, pad_right
from ..dropout import Dropout
from ..linear import Linear
from .attention import AdditiveScores, Reader
from .encoder import LSTMEncoderOutput
from .settings import LSTMSettings


@dataclass
class LSTMState:
    # For each document:
    source: Tensor  # [B, S]
    keys: Tensor  # [B, S, 2D]
    values: Tensor  # [B, S, 2D]
    # For each beam:
    hidden: Tensor  # [B, K, D]
    cell: Tensor  # [B, K, D]
    context: Tensor  # [B, K, 2D]
    coverage: Tensor  # [B, K, S], the sum of earlier attention

    def beams(self) -> tuple[Tensor, ...]:
        return self.hidden, self.cell, self.context, self.coverage

    def reorder(self, order: Tensor) -> None:
        documents, beams = group_rows(order // self.hidden.size(1))
        self.hidden, self.cell, self.context, self.coverage = (
            x.flatten(0, 1)[order].unflatten(0, (len(documents), beams)) for x in self.beams()
        )
        if documents.tolist() != list(range(len(self.source))):
            self.source, self.keys, self.values = (
                x.index_select(0, documents) for x in (self.source, self.keys, self.values)
            )


class Decoder(PointerDecoder):
    def __init__(
        self, settings: LSTMSettings, dictionary: Dictionary, embedding: Embedding
    ) -> None:
        super().__init__(dictionary)
        self.settings, self.embed_tokens, self.sampling_rate = settings, embedding, 0.0
        narrow, width = settings.embed_dim, settings.hidden_size
        self.dropout = Dropout(settings.dropout, "LSTMDecoder")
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

    def max_positions(self) -> int:
        return self.settings.max_target_positions

    def start(self, encoded: LSTMEncoderOutput) -> LSTMState:  # type: ignore[override]
        source, states = (
            pad_right(encoded["src_tokens"][0], self.dictionary.pad()),
            encoded["states"],
        )
        blank = states.new_zeros(*source.shape, states.size(1))
        real = (source != self.dictionary.pad()).nonzero(as_tuple=True)
        keys, values = (
            blank.index_put(real, x.to(blank)) for x in (self.key_projection(states), states)
        )
        hidden, cell = (x[:, None].to(blank) for x in (encoded["hidden"], encoded["cell"]))
        return LSTMState(source, keys, values, hidden, cell, blank[:, :1], blank[:, None, :, 0])

    def step(self, tokens: Tensor, state: LSTMState) -> PointerOutput:
        tokens = tokens.unflatten(0, (len(state.source), -1))  # [B, K, T]
        pad = self.dictionary.pad()
        padding = (state.source == pad)[:, None]
        lengths, read = (~padding[:, 0]).sum(1).tolist(), Reader(state.values)
        # A row keeps its state on padding, which matters only where a token follows.
        waits = ((tokens == pad) & ((tokens != pad).cumsum(2) == 0))[..., None]
        waiting = waits.any(0).any(0)[:, 0].tolist()

        steps: list[tuple[Tensor, Tensor]] = []
        for index, embedded in enumerate(self.dropout(self.embed_tokens(tokens)).unbind(2)):
            if steps and self.training and self.sampling_rate:
                embedded = self._sample(embedded, *steps[-1], state.source)
            before = state.beams()
            with torch.autocast(tokens.device.type, enabled=False):
                steps.append(self._advance(embedded, state, padding, lengths, read))
            if waiting[index]:
                state.hidden, state.cell, state.context, state.coverage = (
                    torch.where(waits[:, :, index], old, new)
                    for old, new in zip(before, state.beams(), strict=True)
                )
        features, attention = (torch.stack(x, 2).flatten(1, 2) for x in zip(*steps, strict=True))
        return self._predict(features, attention, state.source)

    def _advance(
        self, embedded: Tensor, state: LSTMState, padding: Tensor, lengths: list[int], read: Reader
    ) -> tuple[Tensor, Tensor]:
        """One step. Returns [h; context; c; x] and the attention, each [B, K, ...]."""
        x = self.input_projection(torch.cat([embedded, state.context], dim=2))
        memory = self.lstm(x.flatten(0, 1), (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        state.hidden, state.cell = (part.view_as(state.hidden) for part in memory)
        query = self.query_projection(torch.cat([state.cell, state.hidden], dim=2))
        coverage = None if self.coverage_vector is None else state.coverage
        scores = AdditiveScores.apply(
            state.keys, query, coverage, self.coverage_vector, self.score_vector, lengths
        )
        attention = scores.masked_fill(padding, -torch.inf).softmax(-1)
        state.context, state.coverage = read(attention), state.coverage + attention
        return torch.cat([state.hidden, state.context, state.cell, x], dim=2), attention

    def _predict(self, features: Tensor, attention: Tensor, source: Tensor) -> PointerOutput:
        top = self.top_projection(self.dropout(features[..., : 3 * self.settings.hidden_size]))
        gate = force_gate(self.project_p_gens(features).float(), self.settings.force_generation)
        return PointerOutput(self.output_projection(top), attention, gate, source)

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

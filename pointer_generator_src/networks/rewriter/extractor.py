"""The extractor: a pointer over sentences (section 2.1.2), and its critic (section 3.2)."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...text.declaring import check_options, option
from ..base import build_embedding
from ..linear import Linear
from ..lstm.attention import AdditiveScores
from .reading import DocumentEncoder, Documents

STOP = -1  # among the indices of sentences


@dataclass(frozen=True)
class ExtractorSettings:
    embed_dim: int = option(128, "the width of the embedding", 1)
    filters: int = option(100, "for each of the three convolutions", 1)
    hidden_size: int = option(256, "the width of each LSTM", 1)
    learned_stop: bool = option(False, "add the stop and the critic")
    usual_sentences: int = option(3, "how many it picks without a learned stop", 1)
    most_sentences: int = option(10, "how many it picks at most with one", 1)

    def __post_init__(self) -> None:
        check_options(self)


@dataclass(frozen=True)
class Picks:
    """Each is [B, T]. Once a row has stopped, it goes on stopping, with probability one."""

    sentences: Tensor
    log_probabilities: Tensor
    best: Tensor  # the likeliest choice at each step
    values: Tensor | None  # the return that the critic expects from each step on

    def as_lists(self) -> list[list[int]]:
        return [[index for index in row if index != STOP] for row in self.sentences.tolist()]


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = Linear(2 * width, width, bias=False)
        self.query = nn.Linear(width, width, bias=False)
        self.vector = nn.Parameter(torch.randn(width) * width**-0.5)

    def forward(self, keys: Tensor, query: Tensor, lengths: list[int]) -> Tensor:
        query = self.query(query)[:, None]
        return AdditiveScores.apply(keys, query, None, None, self.vector, lengths)[:, 0]


class _Walk(nn.Module):
    """An LSTM that reads the chosen sentences, and after each takes a glimpse of the document."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(4 * width) * 0.01)  # the first input, h and c
        self.lstm, self.glimpse = nn.LSTMCell(2 * width, width), _Attention(width)

    def start(self, memory: Tensor) -> dict[str, Any]:
        width = self.lstm.hidden_size
        x, *state = self.first.expand(len(memory), -1).split([2 * width, width, width], dim=1)
        return {"keys": self.glimpse.keys(memory), "input": x, "lstm": state}

    def forward(self, state: dict[str, Any], padding: Tensor, lengths: list[int]) -> Tensor:
        state["lstm"] = self.lstm(state["input"], state["lstm"])
        scores = self.glimpse(state["keys"], state["lstm"][0], lengths)
        return (scores.masked_fill(padding, -torch.inf).softmax(1)[:, None] @ state["keys"])[:, 0]


class SentenceExtractor(nn.Module):
    def __init__(self, settings: ExtractorSettings, words: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.hidden_size
        embedding = build_embedding(words, settings.embed_dim)
        self.encoder = DocumentEncoder(embedding, settings.filters, width)
        self.actor, self.pointer = _Walk(width), _Attention(width)
        if settings.learned_stop:
            self.stop = nn.Parameter(torch.zeros(2 * width))
            self.critic, self.value = _Walk(width), nn.Linear(2 * width, 1)

    def forward(
        self,
        documents: Documents,
        labels: Tensor | None = None,
        count: int = 0,
        judged: bool = False,
    ) -> Picks:
        """Follow `labels` [B, T], or else choose: at random in training, otherwise the likeliest.

        With a `count`, it takes that many sentences, and stops only if a document has no more.
        With `judged`, the critic follows along.
        """
        if labels is not None:
            count = labels.size(1)
        elif not (count or self.settings.learned_stop):
            count = self.settings.usual_sentences
        memory, counts = self.encoder(documents), documents["counts"]
        lengths, rows = counts.tolist(), torch.arange(len(memory), device=memory.device)
        padding = torch.arange(memory.size(1), device=memory.device) >= counts[:, None]
        # The stop takes the last column, which STOP indexes.
        keys = F.pad(self.pointer.keys(memory), (0, 0, 0, 1))
        if not count:
            keys[:, STOP] = self.pointer.keys(self.stop[None])
        closed, widths = F.pad(padding, (0, 1)), [keys.size(1)] * len(keys)
        walks = [self.actor, self.critic] if judged else [self.actor]
        states = [walk.start(memory) for walk in walks]

        steps = []
        for step in range(count or self.settings.most_sentences + 1):
            glimpses = [walk(s, padding, lengths) for walk, s in zip(walks, states, strict=True)]
            closed = closed | (not count and step == self.settings.most_sentences)
            closed[:, STOP] = ~closed[:, :STOP].all(1) & bool(count or not step)
            scores = self.pointer(keys, glimpses[0], widths).masked_fill(closed, -torch.inf)
            scores = scores.log_softmax(1)
            best = chosen = scores.argmax(1)
            if labels is not None:
                chosen = labels[:, step] % scores.size(1)
            elif self.training:
                chosen = scores.exp().multinomial(1)[:, 0]
            stopped = chosen == memory.size(1)
            taken = scores[rows, chosen].masked_fill(closed[rows, chosen], 0)  # past the labels
            chosen, best = (x.masked_fill(x == memory.size(1), STOP) for x in (chosen, best))
            steps.append([chosen, taken, best])
            if judged:  # a return depends most on the step, which h knows and a glimpse may not
                steps[-1].append(
                    self.value(torch.cat([glimpses[1], states[1]["lstm"][0]], 1))[:, 0]
                )
            if labels is None and bool(stopped.all()):
                break
            closed = closed | stopped[:, None]
            closed[rows, chosen] = True
            for state in states:
                state["input"] = memory[rows, chosen]
        sentences, taken, best, *values = (torch.stack(x, 1) for x in zip(*steps, strict=True))
        return Picks(sentences, taken, best, values[0] if values else None)

"""The extractor's view of documents: a vector for each sentence (section 2.1.1)."""

from collections.abc import Sequence
from itertools import chain
from typing import TypedDict

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...pointer.embedding import Embedding
from ..linear import Linear
from ..lstm.encoder import run_both_ways

WINDOWS = (3, 4, 5)
_TOKENS_AT_ONCE = {"cpu": 2048, "cuda": 2**16}


class Documents(TypedDict):
    """Nothing is padded, and neither a sentence nor a document is empty."""

    tokens: Tensor  # the ids of all sentences, end to end
    lengths: Tensor  # the tokens in each sentence
    counts: Tensor  # [B], the sentences in each document


def pack_documents(
    documents: Sequence[Sequence[list[int]]], device: torch.device | None = None
) -> Documents:
    sentences = list(chain.from_iterable(documents))
    tokens = np.fromiter(chain.from_iterable(sentences), np.int64)
    return {
        "tokens": torch.as_tensor(tokens, device=device),
        "lengths": torch.tensor(list(map(len, sentences)), device=device),
        "counts": torch.tensor(list(map(len, documents)), device=device),
    }


class DocumentEncoder(nn.Module):
    def __init__(self, embedding: Embedding, filters: int, width: int) -> None:
        super().__init__()
        self.embed_tokens = embedding
        self.convolutions = nn.ModuleList(
            Linear(window * embedding.embedding_dim, filters) for window in WINDOWS
        )
        self.rightward = nn.LSTM(len(WINDOWS) * filters, width, batch_first=True)
        self.leftward = nn.LSTM(len(WINDOWS) * filters, width, batch_first=True)

    def forward(self, documents: Documents) -> Tensor:
        """[B, S, 2D] for S sentences, padded on the right."""
        tokens, lengths, counts = documents["tokens"], documents["lengths"], documents["counts"]
        stretch = (lengths.cumsum(0) - 1) // _TOKENS_AT_ONCE["cpu" if tokens.is_cpu else "cuda"]
        groups = lengths.split(stretch.unique_consecutive(return_counts=True)[1].tolist())
        parts = tokens.split([int(group.sum()) for group in groups])
        vectors = torch.cat(list(map(self._convolve, parts, groups)))
        real = torch.arange(int(counts.max()), device=counts.device) < counts[:, None]
        x = vectors.new_zeros(*real.shape, vectors.size(1)).index_put_((real,), vectors)
        return run_both_ways(self.rightward, self.leftward, x, counts)[0]

    def _convolve(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """A window starts at every token, and holds zeros past its sentence's end."""
        places, ends = torch.arange(len(tokens), device=tokens.device), lengths.cumsum(0)
        ahead = places[:, None] + torch.arange(max(WINDOWS), device=tokens.device)
        outside = ahead >= ends.repeat_interleave(lengths)[:, None]
        x = F.pad(self.embed_tokens(tokens), (0, 0, 0, 1))
        windows = x.index_select(0, ahead.masked_fill(outside, len(tokens)).flatten())
        windows = windows.view(len(tokens), -1)  # [N, 5E]
        found = torch.cat(
            [layer(windows[:, : layer.in_features]) for layer in self.convolutions], 1
        )
        return F.embedding_bag(places, found, ends - lengths, mode="max").relu()

"""A search step's attention over a source whose keys and values are stored in fp16.

With a few queries, attention spends its time in reading memory. A CPU without bf16 has no fast
matrix product of 16-bit numbers, but `embedding_bag` adds up weighted fp16 rows in fp32. A query's
scores are such a sum of the rows of the transposed keys, and its context is one of the values.
"""

from functools import lru_cache

import torch
from torch import Tensor

MOST_QUERIES = 8  # with more, converting to fp32 for a matrix product is faster


@lru_cache(32)
def _bags(tables: int, sums: int, rows: int) -> tuple[Tensor, Tensor]:
    """The indices and offsets for `sums` sums over all the `rows` of each of the stacked tables."""
    indices = torch.arange(tables * rows, dtype=torch.int32).view(tables, 1, rows)
    offsets = torch.arange(0, tables * sums * rows + 1, rows, dtype=torch.int32)
    return indices.expand(tables, sums, rows).flatten(), offsets


def _product(weights: Tensor, tables: Tensor) -> Tensor:
    """`weights @ tables`, for [b, H, T, rows] and contiguous [b, H, rows, width]."""
    documents, heads, sums, rows = weights.shape
    indices, offsets = _bags(documents * heads, sums, rows)
    found = torch.embedding_bag(
        tables.flatten(0, 2),
        indices,
        offsets,
        per_sample_weights=weights.flatten(),
        include_last_offset=True,
    )
    return found[0].view(documents, heads, sums, -1)


def attend_to_halves(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """`keys.mT` and `values` are contiguous."""
    scores = _product((queries * queries.size(-1) ** -0.5).half(), keys.mT)
    return _product(scores.add_(bias).softmax(-1), values)

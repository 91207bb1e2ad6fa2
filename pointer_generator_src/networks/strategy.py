"""How the same layers and the same search lay out their work, to suit a device.

`packed`, for a CPU, where arithmetic is what costs: documents lie end to end without padding, and
one that is finished leaves its batch at once.

`padded`, for a GPU, where each call and each wait for a result is what costs: a batch is one
rectangle, with one attention call a layer, and a search keeps its shapes from step to step.
"""

import os
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..text.errors import InputError

STRATEGIES, VARIABLE = ("packed", "padded"), "PGSUM_STRATEGY"


def is_padded(device: torch.device) -> bool:
    chosen = os.environ.get(VARIABLE)
    if chosen and chosen not in STRATEGIES:
        raise InputError(f"{VARIABLE}={chosen} is not one of {', '.join(STRATEGIES)}")
    return chosen == "padded" if chosen else device.type != "cpu"


def upload(values: Any, device: torch.device) -> Tensor:
    """An array or a list as a tensor. `torch.tensor` would first wait for a GPU's earlier work."""
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def fetch(*tables: Tensor) -> list[np.ndarray]:
    """Tensors [B, any] as fp32 arrays, for one wait. Whole numbers below 2**24 stay exact."""
    joined = torch.cat([table.float() for table in tables], dim=1).numpy(force=True)
    ends = list(accumulate(table.size(1) for table in tables))
    return [joined[:, start:end] for start, end in pairwise([0, *ends])]


def is_out_of_memory(error: BaseException) -> bool:
    """cuBLAS, cuDNN and the CPU's allocator each say it in words of their own."""
    signs = ("out of memory", "ALLOC_FAILED", "can't allocate memory")
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)

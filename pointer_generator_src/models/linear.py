"""A linear layer whose matrix product can be swapped for a faster one once training is over."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .allocator import reuse_freed_memory
from .kernels import ACTIVATIONS, Kernel, packed_kernel


class Linear(nn.Linear):
    """`nn.Linear` followed by an activation, which a kernel may fuse into the product."""

    def __init__(
        self, inputs: int, outputs: int, bias: bool = True, activation: str = "linear"
    ) -> None:
        super().__init__(inputs, outputs, bias)
        self.activation = activation
        self.kernel: Kernel | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.kernel is not None and not torch.is_grad_enabled():
            return self.kernel(x)
        return ACTIVATIONS[self.activation](F.linear(x, self.weight, self.bias))

    # A kernel holds its own copy of the weights, which moving, casting or loading would outdate.
    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "Linear":
        self.kernel = None
        return super()._apply(fn, recurse)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self.kernel = None
        super()._load_from_state_dict(*args, **kwargs)


def pack_(model: nn.Module) -> None:
    """Give each linear layer the fastest kernel that keeps its precision."""
    reuse_freed_memory()
    for layer in model.modules():
        if isinstance(layer, Linear):
            layer.kernel = packed_kernel(layer.weight, layer.bias, layer.activation)

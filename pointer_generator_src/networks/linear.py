"""Linear layers whose matrix product is swapped for a faster one once training is over."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .allocator import reuse_freed_memory
from .kernels import ACTIVATIONS, Kernel, build_kernel, trainable_linear


class Product(nn.Module):
    """An affine map and its activation. Given a precision, it builds a kernel at its next use."""

    activation = "linear"
    precision: str | None = None
    kernel: Kernel | None = None

    def weights(self) -> tuple[Tensor, Tensor | None]:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        if self.precision is None or torch.is_grad_enabled():
            return ACTIVATIONS[self.activation](trainable_linear(x, *self.weights()))
        kernel = self.kernel
        if kernel is None:
            kernel = self.kernel = build_kernel(*self.weights(), self.activation, self.precision)
        return kernel(x)

    # A kernel holds its own copy of the weights, which moving, casting or loading would outdate.
    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "Product":
        self.kernel = None
        return super()._apply(fn, recurse)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self.kernel = None
        super()._load_from_state_dict(*args, **kwargs)


class Linear(Product, nn.Linear):
    def __init__(
        self, inputs: int, outputs: int, bias: bool = True, activation: str = "linear"
    ) -> None:
        super().__init__(inputs, outputs, bias)
        self.activation = activation

    def weights(self) -> tuple[Tensor, Tensor | None]:
        return self.weight, self.bias


class Joint(Product):
    """Several layers on one input as one product, their outputs side by side. It owns none."""

    def __init__(self, *members: Linear) -> None:
        super().__init__()
        self.members = members

    def weights(self) -> tuple[Tensor, Tensor | None]:
        return (
            torch.cat([member.weight for member in self.members]),
            torch.cat([member.bias for member in self.members]),
        )


def pack_(model: nn.Module, precision: str = "fp32") -> None:
    """Run the model's products in `precision` from now on, wherever gradients are off."""
    reuse_freed_memory()
    for layer in model.modules():
        if isinstance(layer, Product) and layer.precision != precision:
            layer.precision, layer.kernel = precision, None

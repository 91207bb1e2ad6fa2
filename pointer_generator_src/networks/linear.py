"""Linear layers whose matrix product is swapped for a faster one once training is over."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .allocator import reuse_freed_memory
from .int8 import Rounded, has_int8, int8_kernel, round_weights
from .kernels import ACTIVATIONS, Kernel, build_kernel, trainable_linear


class Product(nn.Module):
    """An affine map and its activation. Given a precision, it builds a kernel at its next use."""

    activation = "linear"
    precision: str | None = None
    kernel: Kernel | None = None
    input_peaks: Tensor | None = None  # if it has been calibrated, for smoothing in int8

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.adapter: nn.Module | None = None  # while it is fine-tuned with one; see low_rank.py

    def weights(self) -> tuple[Tensor, Tensor | None]:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        if self.adapter is not None:
            return ACTIVATIONS[self.activation](self.adapter(x))
        if self.precision is None or torch.is_grad_enabled():
            return ACTIVATIONS[self.activation](trainable_linear(x, *self.weights()))
        kernel = self.kernel
        if kernel is None:
            kernel = self.kernel = self._build_kernel(self.precision)
        return kernel(x)

    def rounded(self) -> Rounded:
        return round_weights(*self.weights(), self.input_peaks)

    def _build_kernel(self, precision: str) -> Kernel:
        weight, bias = self.weights()
        if precision == "int8" and weight.dtype == torch.float32 and has_int8(weight.device):
            return int8_kernel(round_weights(weight, bias, self.input_peaks), self.activation)
        return build_kernel(weight, bias, self.activation, precision)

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


def pack_(model: nn.Module, precision: str | None = "fp32") -> None:
    """Run the model's products in `precision` wherever gradients are off. None undoes this."""
    reuse_freed_memory()
    for layer in model.modules():
        if isinstance(layer, Product) and layer.precision != precision:
            layer.precision, layer.kernel = precision, None

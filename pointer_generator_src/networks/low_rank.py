"""An adapter, which leaves a large matrix W as it is and learns W + UD (Hu et al. 2021).

D maps the input down to a few numbers, and U maps those up to the output. W needs no gradient,
which saves a third of the products. As it never changes, the other two thirds can run in int8.
"""

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .int8 import has_int8, int8_kernel, round_weights
from .kernels import Kernel
from .linear import Product

# Adam moves each number by about the learning rate, and U has few numbers to move W with. With
# this factor, adapters can have the rate of ordinary fine-tuning.
_GAIN = 16


def change_of(down: Tensor, up: Tensor) -> Tensor:
    """What an adapter with these parameters adds to W."""
    return _GAIN * up @ down


class _RoundedProduct(torch.autograd.Function):
    """Rows `x` times W + UD, with W in int8 in both directions."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, down: Tensor, up: Tensor, adapter: "LowRank") -> Tensor:
        narrow = x @ down.T
        ctx.save_for_backward(x, narrow, down, up)
        ctx.adapter = adapter
        # The kernel returns a view, which an activation may not change in place unless detached.
        return adapter.forward_kernel(x).addmm_(narrow, up.T).detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, narrow, down, up = ctx.saved_tensors
        by_narrow, by_x = gradient @ up, None
        if ctx.needs_input_grad[0]:
            by_x = ctx.adapter.backward_kernel(gradient).addmm_(by_narrow, down)
        return by_x, by_narrow.T @ x, (narrow.T @ gradient).T, None


class LowRank(nn.Module):
    """It computes `product` in that one's place. With a rank of 0 it learns nothing."""

    product: Product

    def __init__(self, product: Product, rank: int, feeds_softmax: bool = False) -> None:
        super().__init__()
        self.__dict__["product"] = product  # its owner, so not a submodule
        self.feeds_softmax = feeds_softmax
        outputs, inputs = product.weights()[0].shape
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5, requires_grad=rank > 0)
        self.up = nn.Parameter(torch.zeros(outputs, rank), requires_grad=rank > 0)

    def forward(self, x: Tensor) -> Tensor:
        up = _GAIN * self.up
        if not (has_int8(x.device) and up.dtype == torch.float32):
            return F.linear(x, *self.product.weights()) + x @ self.down.T @ up.T
        rows = _RoundedProduct.apply(x.flatten(0, -2), self.down, up, self)
        return rows.unflatten(0, x.shape[:-1])

    @cached_property
    def forward_kernel(self) -> Kernel:
        return int8_kernel(self.product.rounded(), "linear")

    @cached_property
    def backward_kernel(self) -> Kernel:
        weight = self.product.weights()[0]
        if self.feeds_softmax:
            # The gradient sums to zero, so taking out the mean row changes nothing. But the many
            # tiny entries that are rounded to zero then count as if they were of an average word.
            weight = weight - weight.mean(0)
        return int8_kernel(round_weights(weight.T.contiguous(), None), "linear")

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        """W may have changed too, and each kernel holds a copy of it."""
        for name in ("forward_kernel", "backward_kernel"):
            self.__dict__.pop(name, None)
        super()._load_from_state_dict(*args, **kwargs)

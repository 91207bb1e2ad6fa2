"""Matrix products for inference on a CPU. torch's private operators appear only in this file."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

Kernel = Callable[[Tensor], Tensor]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda x: x,
    "relu": torch.relu_,
    "gelu": F.gelu,
    "gelu_accurate": partial(F.gelu, approximate="tanh"),
    "gelu_fast": partial(F.gelu, approximate="tanh"),
    "tanh": torch.tanh,
}
# The same activations as oneDNN's (operation, algorithm).
_POST_OPERATIONS = {
    "linear": ("none", ""),
    "relu": ("relu", ""),
    "gelu": ("gelu", "none"),
    "gelu_accurate": ("gelu", "tanh"),
    "gelu_fast": ("gelu", "tanh"),
    "tanh": ("tanh", ""),
}
_TYPICAL_ROWS = 192  # oneDNN wants a hint to choose a layout; any number of rows works after it
_FEW_ROWS = 512


def _has_onednn() -> bool:
    return (
        torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    )


def packed_kernel(weight: Tensor, bias: Tensor | None, activation: str) -> Kernel | None:
    """An fp32 product on weights laid out once for oneDNN, or None where that does not apply."""
    if weight.device.type != "cpu" or weight.dtype != torch.float32 or not _has_onednn():
        return None
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)
    product = torch.ops.mkldnn._linear_pointwise.default
    operation, algorithm = _POST_OPERATIONS[activation]
    # With AVX-512 oneDNN wins at every size. With AVX2, F.linear is ahead once there are enough
    # rows to repay its packing of the weights at each call.
    always = torch.backends.cpu.get_cpu_capability() == "AVX512"
    few = _FEW_ROWS * weight.size(1)

    def kernel(x: Tensor) -> Tensor:
        if always or x.numel() <= few:
            return product(x, packed, bias, operation, [], algorithm)
        return ACTIVATIONS[activation](F.linear(x, weight, bias))

    return kernel

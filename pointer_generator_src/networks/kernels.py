"""Fast matrix products. torch's private operators appear only here and in int8.py.

Each fast kernel is tried once before it is trusted, and `F.linear` is the portable path.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .hardware import has_bf16, x86_vector_bits

Kernel = Callable[[Tensor], Tensor]
KernelBuilder = Callable[[Tensor, Tensor | None, str], Kernel]

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda x: x,
    "relu": torch.relu_,
    "gelu": F.gelu,
    "gelu_accurate": partial(F.gelu, approximate="tanh"),
    "gelu_fast": partial(F.gelu, approximate="tanh"),
    "swish": F.silu,
    "tanh": torch.tanh,
}
# The same activations as oneDNN's (operation, algorithm).
_POST_OPERATIONS = {
    "linear": ("none", ""),
    "relu": ("relu", ""),
    "gelu": ("gelu", "none"),
    "gelu_accurate": ("gelu", "tanh"),
    "gelu_fast": ("gelu", "tanh"),
    "swish": ("swish", ""),
    "tanh": ("tanh", ""),
}
_TYPICAL_ROWS = 192  # oneDNN wants a hint to choose a layout; any number of rows works after it
_FEW_ROWS = 512
# oneDNN compiles and keeps a kernel for each number of rows. With small weights that costs more
# than the product, so their rows are rounded up.
_SMALL_WEIGHTS, _ROW_STEP = 2**17, 32
_WORTH_A_KERNEL = 2**26  # multiplications that repay the compiling of a kernel for their shape


def _portable(weight: Tensor, bias: Tensor | None, activation: str) -> Kernel:
    activate, dtype = ACTIVATIONS[activation], weight.dtype
    return lambda x: activate(F.linear(x if x.dtype == dtype else x.to(dtype), weight, bias))


def _packed(weight: Tensor, bias: Tensor | None, activation: str) -> Kernel:
    """Weights laid out once for oneDNN, with the activation fused."""
    small, has_avx512 = weight.numel() <= _SMALL_WEIGHTS, x86_vector_bits() > 256
    if small and not has_avx512:  # oneDNN's longer set-up for each call is never repaid
        return _portable(weight, bias, activation)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    product = torch.ops.mkldnn._linear_pointwise.default
    (operation, algorithm), dtype = _POST_OPERATIONS[activation], weight.dtype

    def kernel(x: Tensor) -> Tensor:
        rows = x.numel() // x.size(-1)
        if small and rows > 2 * _ROW_STEP and rows % _ROW_STEP:
            padded = F.pad(x.reshape(rows, -1), (0, 0, 0, -rows % _ROW_STEP))
            y = product(padded.to(dtype), packed, bias, operation, [], algorithm)
            return y[:rows].unflatten(0, x.shape[:-1])
        return product(x.to(dtype), packed, bias, operation, [], algorithm)

    if has_avx512:
        return kernel
    # With AVX2, F.linear is ahead once there are enough rows to repay its packing at each call.
    portable, few = _portable(weight, bias, activation), _FEW_ROWS * weight.size(1)
    return lambda x: kernel(x) if x.numel() <= few else portable(x)


@cache
def _works(builder: KernelBuilder, dtype: torch.dtype) -> bool:
    weight = torch.arange(64 * 64).sin().view(64, 64).to(dtype)
    try:
        fast, plain = (build(weight, weight[0], "relu") for build in (builder, _portable))
        inputs = (weight[:6].view(2, 3, 64), weight.repeat(10, 1))
        return all(torch.allclose(fast(x), plain(x), rtol=0.02, atol=0.5) for x in inputs)
    except (RuntimeError, AttributeError, TypeError):
        return False


def build_kernel(weight: Tensor, bias: Tensor | None, activation: str, precision: str) -> Kernel:
    """Weights that are not fp32, as after `model.half()`, keep the precision that they have."""
    if weight.dtype != torch.float32:
        return _portable(weight, bias, activation)
    dtype = DTYPES.get(precision, torch.float32)
    native = weight.device.type == "cpu" and x86_vector_bits() > 0
    native = native and (dtype == torch.float32 or has_bf16(weight.device))
    builder = _packed if native and _works(_packed, dtype) else _portable
    return builder(weight.to(dtype), None if bias is None else bias.to(dtype), activation)


def _one_dnn(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _one_dnn(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (for_x, for_weight, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        rows, inputs = gradient.reshape(-1, weight.size(0)), x.reshape(-1, weight.size(1))
        by_weight = None
        if for_weight:  # oneDNN copies its first operand into row order, so give it the smaller
            narrow = weight.size(0) <= weight.size(1)
            by_weight = _one_dnn(rows.T, inputs.T) if narrow else _one_dnn(inputs.T, rows.T).T
        by_x = _one_dnn(gradient, weight.T) if for_x else None
        return by_x, by_weight, rows.sum(0) if for_bias else None


def trainable_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`F.linear`. Its fp32 products go to MKL, which leaves AVX-512 unused on AMD's processors."""
    plain = not (x.is_cpu and x.dtype == weight.dtype == torch.float32)
    if plain or x.numel() * len(weight) < _WORTH_A_KERNEL or torch.is_autocast_enabled("cpu"):
        return F.linear(x, weight, bias)
    fast = x86_vector_bits() > 256 and _works(_packed, torch.float32)
    if not fast:
        return F.linear(x, weight, bias)
    # With more axes the kernel would return a view, which an activation may not change in place.
    return _OneDnnLinear.apply(x.reshape(-1, x.size(-1)), weight, bias).view(*x.shape[:-1], -1)

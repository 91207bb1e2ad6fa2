"""Products of 8-bit integers, by oneDNN.

Each row of the weights has a scale, and so has each row of the input. One scale for the whole input
would be cheaper, but it would let one document's values decide how another's are rounded.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .hardware import has_avx2_alone, x86_vector_bits
from .kernels import ACTIVATIONS, Kernel

_LEVELS = 127  # on each side of zero
_MIDDLE = 128  # oneDNN wants inputs without a sign, so this stands for zero
_NO_ACTIVATION: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")  # and fp32 output
_ONE_BY_ONE = ([1, 1], [0, 0], [1, 1], 1)  # a convolution's stride, padding, dilation and groups
_MANY_INPUTS = 2**13  # from here on, two casts are faster than the direct one

View = tuple[tuple[int, ...], tuple[int, ...]]  # sizes and strides


class Rounded(NamedTuple):
    """All that a product of N outputs and K inputs needs."""

    weight: Tensor  # [N, K], int8
    scales: Tensor  # [N], from a sum of integers to an output, for an input whose peak is one
    offsets: Tensor  # [N], which take `_MIDDLE` out again
    bias: Tensor  # [N]
    smoothing: Tensor  # [K], multiplies the input; empty if it is not smoothed


@torch.no_grad()
def round_weights(weight: Tensor, bias: Tensor | None, peaks: Tensor | None = None) -> Rounded:
    """With the `peaks` [K] that each input reaches, the product is smoothed.

    A few huge inputs would leave the others hardly any levels. Smoothing shrinks them and enlarges
    their weights, until the two share the trouble equally (Xiao et al. 2023).
    """
    smoothing = weight.new_empty(0)
    if peaks is not None:
        peaks = peaks.clamp(min=peaks.median() / 2)  # a quiet input may have been so by chance
        smoothing = (weight.abs().amax(0).clamp(min=1e-5) / peaks.clamp(min=1e-5)).sqrt()
        weight = weight / smoothing
    # Without VNNI, the products of two neighbours are added in 16 bits. Inputs go up to 255, so
    # the sum of two weights must stay within 128, which leaves one level for their rounding.
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    largest = torch.maximum(weight.abs().amax(1), F.pad(pairs, (0, 1)).abs_().amax(1))
    scales = largest.clamp(min=1e-20) / _LEVELS
    integers = (weight / scales[:, None]).round_()
    scales /= _LEVELS
    offsets = -_MIDDLE * integers.sum(1) * scales
    bias = torch.zeros_like(scales) if bias is None else bias.detach()
    return Rounded(integers.to(torch.int8), scales, offsets, bias, smoothing)


def _as_matrix_product(rounded: Rounded) -> Kernel:
    scales, offsets = rounded.scales.clone(), rounded.offsets.clone()
    packed, zeros = torch.ops.onednn.qlinear_prepack(rounded.weight, None), _zeros(len(scales))
    product = torch.ops.onednn.qlinear_pointwise.default._op
    return lambda x: product(x, 1.0, 0, packed, scales, zeros, offsets, *_NO_ACTIVATION)


def _as_convolution(rounded: Rounded) -> Kernel:
    """The rows are the pixels of a picture of height one, and the window covers one pixel.

    With AVX2 alone, oneDNN's matrix product packs its weights anew at each call, and this does not.
    With AVX-512 it is the other way round, from about 64 rows on.
    """
    scales, offsets = rounded.scales.clone(), rounded.offsets.clone()
    window, zeros = rounded.weight[:, :, None, None], _zeros(len(scales))
    packed = torch.ops.onednn.qconv_prepack(window, scales, 1.0, 0, *_ONE_BY_ONE, None)
    convolve = torch.ops.onednn.qconv_pointwise.default._op
    arguments = (1.0, 0, packed, scales, zeros, offsets, *_ONE_BY_ONE, *_NO_ACTIVATION)
    outputs = len(scales)

    def kernel(x: Tensor) -> Tensor:
        picture, result = _views(x.shape, outputs)
        return convolve(x.as_strided(*picture), *arguments).as_strided(*result)

    return kernel


@lru_cache(256)
def _views(shape: torch.Size, outputs: int) -> tuple[View, View]:
    """Contiguous rows [..., K] as a picture [1, K, 1, rows], and the result as [..., N].

    Between small products, each operation that is saved counts, and these take one each.
    """
    *leading, inputs = shape
    size = shape.numel()
    picture = (1, inputs, 1, size // inputs), (size, 1, size, inputs)
    return picture, ((*leading, outputs), torch.empty(*leading, outputs, device="meta").stride())


@cache
def _zeros(count: int) -> Tensor:
    return torch.zeros(count, dtype=torch.long)


def _kernel(multiplier: Callable[[Rounded], Kernel], rounded: Rounded, activation: str) -> Kernel:
    """It keeps no part of `rounded`, so a file that those are mapped from can be closed."""
    multiply, activate = multiplier(rounded), ACTIVATIONS[activation]
    bias, smoothing = rounded.bias.clone(), rounded.smoothing.clone()
    is_smoothed, inputs = len(smoothing) > 0, rounded.weight.size(1)
    middle = torch.full((inputs,), _MIDDLE + 0.5)  # a cast rounds down, so add a half

    def kernel(x: Tensor) -> Tensor:
        x = x.contiguous()
        x = x * smoothing if is_smoothed else x.float()
        levels = x.abs()
        peaks = levels.amax(-1, keepdim=True)
        # A row of zeros gives NaN here, which becomes some integer and is then scaled by zero.
        torch.addcdiv(middle, x, peaks, value=_LEVELS, out=levels)
        y = multiply(levels.short().byte() if x.numel() >= _MANY_INPUTS else levels.byte())
        return activate(torch.addcmul(bias, y, peaks, out=y))

    return kernel


@cache
def _works(multiplier: Callable[[Rounded], Kernel]) -> bool:
    """The operators are private. These weights overflow if any pairs but neighbours are added."""
    weight = torch.tensor([[1.0, 0, 1, 0], [1, 0, 0, 1], [1, 1, 0, 0], [1, -1, 0, 1]]).repeat(8, 16)
    x = torch.cat([torch.ones(1, 64), torch.arange(40 * 64).sin().view(40, 64)])
    try:
        kernel = _kernel(multiplier, round_weights(weight, None), "linear")
        return all(
            torch.allclose(kernel(rows), rows @ weight.T, rtol=0.02, atol=0.1)
            for rows in (x, x[:1])
        )
    except (RuntimeError, AttributeError, TypeError):
        return False


def _best_multiplier() -> Callable[[Rounded], Kernel] | None:
    choices = [_as_matrix_product, _as_convolution]
    return next(filter(_works, reversed(choices) if has_avx2_alone() else choices), None)


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and x86_vector_bits() > 0 and _best_multiplier() is not None


def int8_kernel(rounded: Rounded, activation: str) -> Kernel:
    multiplier = _best_multiplier()
    assert multiplier is not None, "has_int8 says whether there is one"
    return _kernel(multiplier, rounded, activation)

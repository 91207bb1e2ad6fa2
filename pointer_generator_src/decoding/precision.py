"""`--precision`: a pass over a finished model.

It changes the matrix products and attention. The residual stream, the norms, the gate and the
mixture stay in fp32.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..networks import Network
from ..networks.hardware import has_bf16
from ..networks.int8 import has_int8
from ..networks.linear import Product, pack_
from ..networks.transformer.layers import Attention
from ..options import PRECISIONS
from ..text.codec import EOS, UNK
from ..text.errors import InputError, warn

# Below this width, converting the activations costs about what the faster products save.
_WIDE = 256
_SAMPLE_TOKENS, _SAMPLE_WORDS = 128, 5000  # of each of the two texts that calibrate a model


def choose_precision(requested: str, device: torch.device, width: int) -> str:
    if requested not in PRECISIONS:
        raise InputError(f"precision {requested!r} is not one of {', '.join(PRECISIONS)}")
    native = {
        "int8": has_int8(device),
        "bf16": has_bf16(device),
        "fp16": device.type == "cuda",
        "fp32": True,
    }
    if requested == "auto":
        return next(name for name in native if native[name]) if width >= _WIDE else "fp32"
    if not native[requested]:
        warn(f"this {device.type} has no fast {requested}, so fp32 is used")
        return "fp32"
    return requested


@torch.no_grad()
def calibrate_(model: Network) -> list[Product]:
    """Record how large each input of each product gets, and return the products that are in use.

    Outliers belong to a few channels whatever the text, so random words show them as prose would.
    """
    settings, words = model.settings, model.decoder.embed_tokens.num_embeddings
    length = min(_SAMPLE_TOKENS, settings.max_source_positions - 1, settings.max_target_positions)
    chances = torch.rand(2, length, generator=torch.Generator().manual_seed(0))
    # Dictionaries are in order of frequency, and this favours their start, as Zipf's law does.
    text = ((UNK + 1) * (min(words, _SAMPLE_WORDS) / (UNK + 1)) ** chances).long()
    peaks: dict[Any, Tensor] = {}

    def record(product: Any, inputs: tuple[Tensor]) -> None:
        seen = inputs[0].flatten(0, -2).abs().amax(0).float()
        peaks[product] = torch.maximum(seen, peaks.get(product, seen))

    pack_(model, None)
    products = [module for module in model.modules() if isinstance(module, Product)]
    hooks = [product.register_forward_pre_hook(record) for product in products]
    model(F.pad(text, (0, 1), value=EOS), F.pad(text[:, : length // 2], (1, 0), value=EOS))
    for hook in hooks:
        hook.remove()
    for product, seen in peaks.items():
        product.input_peaks = seen if settings.has_outliers else None
    return list(peaks)


def set_precision_(model: Network, requested: str, calibrates: bool = True) -> str:
    """Returns the precision that was chosen for the device that the model is on."""
    device = model.decoder.embed_tokens.weight.device
    precision = choose_precision(requested, device, model.width)
    if precision == "int8" and model.settings.has_outliers and calibrates:
        calibrate_(model)
    pack_(model, precision)
    # There is no int8 attention, so it takes the fastest type that the device has.
    fast = precision == "int8" and has_bf16(device)
    for module in model.modules():
        if isinstance(module, Attention):
            module.dtype = torch.bfloat16 if fast else None
            module.stores_halves = precision == "int8" and not fast
    return precision

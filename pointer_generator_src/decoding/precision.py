"""`--precision`: a pass over a finished model.

It changes the matrix products and attention. The residual stream, the norms, the gate and the
mixture stay in fp32.
"""

import torch

from ..networks import Network
from ..networks.hardware import has_bf16
from ..networks.kernels import has_int8
from ..networks.linear import pack_
from ..networks.transformer.layers import Attention
from ..options import PRECISIONS
from ..text.errors import InputError, warn

# Below this width, converting the activations costs about what the faster products save.
_WIDE = 256


def choose_precision(
    requested: str, device: torch.device, width: int, has_outliers: bool = False
) -> str:
    if requested not in PRECISIONS:
        raise InputError(f"precision {requested!r} is not one of {', '.join(PRECISIONS)}")
    native = {
        "int8": has_int8(device),
        "bf16": has_bf16(device),
        "fp16": device.type == "cuda",
        "fp32": True,
    }
    if requested == "auto":
        native["int8"] &= not has_outliers
        return next(name for name in native if native[name]) if width >= _WIDE else "fp32"
    if not native[requested]:
        warn(f"this {device.type} has no fast {requested}, so fp32 is used")
        return "fp32"
    return requested


def set_precision_(model: Network, requested: str) -> str:
    """Returns the precision that was chosen for the device that the model is on."""
    table = model.decoder.embed_tokens.weight
    precision = choose_precision(requested, table.device, model.width, model.settings.has_outliers)
    pack_(model, precision)
    # There is no int8 attention, so it takes the fastest type that the device has.
    fast = precision == "int8" and has_bf16(table.device)
    for module in model.modules():
        if isinstance(module, Attention):
            module.dtype = torch.bfloat16 if fast else None
    return precision

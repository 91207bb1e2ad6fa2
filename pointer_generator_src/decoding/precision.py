"""`--precision`: a pass over a finished model.

It changes the matrix products and attention. The residual stream, the norms, the gate and the
mixture stay in fp32.
"""

import torch

from ..models.family import PointerModel
from ..models.hardware import has_bf16
from ..models.kernels import has_int8
from ..models.linear import pack_
from ..text.errors import InputError, warn
from .options import PRECISIONS

# Below this width, converting the activations costs about what the faster products save.
_WIDE = 256


def choose_precision(
    requested: str, device: torch.device, width: int, int8_suits: bool = True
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
        native["int8"] &= int8_suits
        return next(name for name in native if native[name]) if width >= _WIDE else "fp32"
    if not native[requested]:
        warn(f"this {device.type} has no fast {requested}, so fp32 is used")
        return "fp32"
    return requested


def set_precision_(model: PointerModel, requested: str) -> str:
    """Returns the precision that was chosen for the device that the model is on."""
    table = model.decoder.embed_tokens.weight
    precision = choose_precision(requested, table.device, model.width, model.int8_suits)
    pack_(model, precision)
    # There is no int8 attention, so it takes the fastest type that the device has.
    fast = precision == "int8" and has_bf16(table.device)
    model.set_attention_dtype(torch.bfloat16 if fast else None)
    return precision

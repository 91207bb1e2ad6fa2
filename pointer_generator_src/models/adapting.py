"""`--adapter-rank` and `--frozen-layers`: fine-tuning that learns few weights, and so is fast.

A checkpoint has each matrix with its adapter's change added, so it is an ordinary model's. It has
the adapters too, which only a resumed training reads.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ..decoding.precision import calibrate_
from ..networks.linear import Joint
from ..networks.low_rank import LowRank, change_of
from ..networks.transformer.network import TransformerNetwork
from ..text.errors import InputError
from .checkpoints import ADAPTER_KEY


def add_adapters_(model: Any, rank: int, frozen_layers: int) -> None:
    """Only adapters, norms and the pointer's own weights go on learning.

    The lowest `frozen_layers` layers of the encoder learn nothing, so they need no backward pass.
    """
    network = model.network
    if not isinstance(network, TransformerNetwork) or network.settings.quant_noise_pq:
        raise InputError("--adapter-rank needs a Transformer without quantization noise")
    encoder, decoder = network.encoder, network.decoder
    network.eval()  # calibration must see every layer, and no dropout
    products = calibrate_(network)
    network.train()

    below = [encoder.layernorm_embedding, *encoder.layers[:frozen_layers]] if frozen_layers else []
    frozen = {module for part in below for module in part.modules()} | {decoder.output_projection}
    network.requires_grad_(False)
    for module in network.modules():
        is_pointer = module in (decoder.project_p_gens, decoder.hints, decoder.selector)
        if is_pointer or (isinstance(module, nn.LayerNorm) and module not in frozen):
            module.requires_grad_(True)
    for product in products:
        own_rank = 0 if product in frozen else rank
        product.adapter = LowRank(product, own_rank, product is decoder.output_projection)
    model.has_adapters = True
    model.register_state_dict_post_hook(_add_changes)
    model.register_load_state_dict_pre_hook(_take_out_changes)


def _add_changes(model: nn.Module, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    _shift(model, state, prefix, 1)


def _take_out_changes(model: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """The checkpoint of a run without adapters starts with ones that change nothing."""
    for name, parameter in model.named_parameters(prefix.rstrip(".")):
        if ADAPTER_KEY in name and name not in state:
            state[name] = torch.zeros_like(parameter) if name.endswith(".up") else parameter
    _shift(model, state, prefix, -1)


@torch.no_grad()
def _shift(model: nn.Module, state: dict[str, Tensor], prefix: str, sign: int) -> None:
    """Add to each matrix in `state` the change of its adapter there, times `sign`."""
    names = {module: prefix + name for name, module in model.named_modules()}
    for adapter, name in names.items():
        if not isinstance(adapter, LowRank) or not adapter.down.requires_grad:
            continue
        change = sign * change_of(state[f"{name}.down"], state[f"{name}.up"])
        layers = (
            adapter.product.members if isinstance(adapter.product, Joint) else [adapter.product]
        )
        for layer, part in zip(layers, change.chunk(len(layers)), strict=True):
            key = f"{names[layer]}.weight"
            state[key] = state[key] + part.to(state[key])

"""The Transformer options that only fairseq's flags ask for, as passes over a plain network."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from fairseq.modules.quant_noise import quant_noise
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..networks.linear import Joint, Linear
from ..networks.transformer.layers import Attention
from ..networks.transformer.settings import SIDES


class _Apart(Joint):
    """It calls each layer, so that the hook which adds the noise runs."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([member(x) for member in self.members], dim=-1)


def _recomputed(forward: Callable[..., Any], offload: bool, *inputs: Any) -> Any:
    if not torch.is_grad_enabled():
        return forward(*inputs)
    with torch.autograd.graph.save_on_cpu() if offload else nullcontext():
        return checkpoint(forward, *inputs, use_reentrant=False)


def _droppable(layer: nn.Module, forward: Callable[..., Any], rate: float, *inputs: Any) -> Any:
    if not layer.training or float(torch.rand(())) >= rate:
        return forward(*inputs)
    return (inputs[0], ()) if hasattr(layer, "encoder_attn") else inputs[0]  # a decoder's: no query


def add_training_extras_(network: Any) -> None:
    """Quantization noise, activation checkpointing and offloading, and layer drop."""
    settings = network.settings
    for module in list(network.modules()) if settings.quant_noise_pq else ():
        if isinstance(module, Attention):
            module.joint = _Apart(*module.joint.members)
        elif isinstance(module, Linear) and module is not network.decoder.output_projection:
            quant_noise(module, settings.quant_noise_pq, settings.quant_noise_pq_block_size)
    for side in SIDES:
        rate = getattr(settings, side).layerdrop
        for layer in getattr(network, side).layers:
            if settings.checkpoint_activations or settings.offload_activations:
                layer.forward = partial(_recomputed, layer.forward, settings.offload_activations)
            if rate and layer is not network.decoder.layers[settings.pointing_layer]:
                layer.forward = partial(_droppable, layer, layer.forward, rate)


def prune_layers(args: Any) -> None:
    """Size the model for --*-layers-to-keep. fairseq needs both sides to have it."""
    pointing = getattr(args, "alignment_layer", -1) % args.decoder_layers
    for side in SIDES:
        chosen = getattr(args, f"{side}_layers_to_keep") or range(getattr(args, f"{side}_layers"))
        kept = sorted(map(int, chosen.split(",") if isinstance(chosen, str) else chosen))
        if side == "decoder" and len(kept) != args.decoder_layers:
            if pointing not in kept:
                raise ValueError(
                    f"--decoder-layers-to-keep must keep layer {pointing}, which points"
                )
            args.alignment_layer = kept.index(pointing)
        setattr(args, f"{side}_layers", len(kept))
        setattr(args, f"{side}_layers_to_keep", ",".join(map(str, kept)))

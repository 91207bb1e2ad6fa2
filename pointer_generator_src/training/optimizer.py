"""`--optimizer fused_adam`: fairseq's Adam and its flags, with one kernel for all parameters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from torch import Tensor


@dataclass
class FusedAdamConfig(FairseqAdamConfig):
    pass


@register_optimizer("fused_adam", dataclass=FusedAdamConfig)
class FusedAdam(FairseqAdam):
    def __init__(self, cfg: FusedAdamConfig, params: Iterable[Tensor]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        # fairseq's Adam decays weights as AdamW does.
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    @property
    def supports_flat_params(self) -> bool:
        return True

    def _gradients(self) -> list[Tensor]:
        return [parameter.grad for parameter in self.params if parameter.grad is not None]

    def multiply_grads(self, c: float | Tensor) -> None:
        gradients = self._gradients()
        if gradients:
            torch._foreach_mul_(gradients, torch.as_tensor(c).to(gradients[0]).squeeze())

    def clip_grad_norm(
        self, max_norm: float, aggregate_norm_fn: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        norm = torch.nn.utils.get_total_norm(self._gradients())
        if aggregate_norm_fn is not None:
            norm = aggregate_norm_fn(norm)
        if max_norm > 0:
            self.multiply_grads((max_norm / (norm + 1e-6)).clamp(max=1))
        return norm

"""`--optimizer fused_adam` and `fused_adagrad`, with one kernel for all parameters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from omegaconf import II
from torch import Tensor

from ..text.declaring import option


class _Fused(FairseqOptimizer):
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


@dataclass
class FusedAdamConfig(FairseqAdamConfig):
    pass


@register_optimizer("fused_adam", dataclass=FusedAdamConfig)
class FusedAdam(_Fused, FairseqAdam):
    """It takes the flags of fairseq's Adam."""

    def __init__(self, cfg: FusedAdamConfig, params: Iterable[Tensor]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        # fairseq's Adam decays weights as AdamW does.
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)


@dataclass
class FusedAdagradConfig(FairseqDataclass):
    initial_accumulator: float = option(0.1, "the starting sum of squared gradients")
    weight_decay: float = option(0.0, "the weight of the L2 penalty")
    lr: list[float] = II("optimization.lr")


@register_optimizer("fused_adagrad", dataclass=FusedAdagradConfig)
class FusedAdagrad(_Fused):
    """fairseq's Adagrad starts its sums at zero, so its first step moves every weight fully."""

    def __init__(self, cfg: FusedAdagradConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        params = list(params)
        self._optimizer = torch.optim.Adagrad(
            params,
            initial_accumulator_value=cfg.initial_accumulator,
            fused=params[0].is_cpu or None,  # on a GPU, torch chooses
            **self.optimizer_config,
        )

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}

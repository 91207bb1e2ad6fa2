"""`--lr-scheduler budget`: a rate that reaches zero just as the updates or the time run out."""

import time
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from ..text.declaring import option

_FALLING = 0.7  # the share of the budget over which the rate falls
_LONGEST_WARMUP = 0.2  # likewise, for a budget too short for --warmup-updates
_FLOOR = 1e-3  # of the peak; at zero, fairseq would stop without validating or saving


@dataclass
class BudgetConfig(FairseqDataclass):
    warmup_updates: int = option(0, "updates over which the rate rises")
    lr: list[float] = II("optimization.lr")
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("budget", dataclass=BudgetConfig)
class BudgetSchedule(FairseqLRScheduler):
    """Rises, holds, then falls in a line. The clock counts only if it is ahead of the updates."""

    def __init__(self, cfg: BudgetConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        if not (cfg.max_update > 0 or cfg.stop_time_hours > 0):
            raise ValueError("--lr-scheduler budget needs --max-update or --stop-time-hours")
        self.peak, self.warmup = cfg.lr[0], cfg.warmup_updates
        self.updates, self.seconds = cfg.max_update, cfg.stop_time_hours * 3600
        self.started = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "elapsed": time.monotonic() - self.started}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.started = time.monotonic() - state_dict["elapsed"]

    def step_update(self, num_updates: int) -> float:
        spent = num_updates / self.updates if self.updates > 0 else 0.0
        if self.seconds > 0:
            elapsed = time.monotonic() - self.started
            if torch.distributed.is_initialized():  # different rates would part the replicas
                on_gpu = torch.distributed.get_backend() == "nccl"
                shared = torch.tensor(elapsed, device="cuda" if on_gpu else "cpu")
                torch.distributed.all_reduce(shared, torch.distributed.ReduceOp.MAX)
                elapsed = float(shared)
            spent = max(spent, elapsed / self.seconds)
        rising = max((num_updates + 1) / (self.warmup + 1), 2 * spent / _LONGEST_WARMUP - 1)
        rate = self.peak * max(_FLOOR, min(rising, 1.0, (1 - spent) / _FALLING))
        self.optimizer.set_lr(rate)
        return rate

"""The settings of the LSTM models. The defaults are the papers'."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from ..settings import read_flags, require_range

SCHEDULES = ("linear", "sigmoid", "constant")


@dataclass(frozen=True)
class RecurrentSettings:
    """Each field is the flag of that name."""

    source_position_markers: int
    embed_dim: int = 128
    hidden_size: int = 256
    dropout: float = 0.0
    force_generation: float | None = None
    scheduled_sampling: float = 0.0
    scheduled_sampling_updates: int = 10_000
    scheduled_sampling_schedule: str = "linear"
    max_source_positions: int = 1024
    max_target_positions: int = 1024

    @classmethod
    def from_args(cls, args: Any) -> "RecurrentSettings":
        return cls(**read_flags(cls, args))

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "RecurrentSettings":
        return cls(**values)

    def as_flags(self) -> dict[str, Any]:
        return asdict(self)

    def __post_init__(self) -> None:
        for name in ("embed_dim", "hidden_size", "scheduled_sampling_updates"):
            require_range(name, getattr(self, name), 1, 2**30)
        for name in ("dropout", "force_generation", "scheduled_sampling"):
            require_range(name, getattr(self, name) or 0, 0, 1)
        if self.scheduled_sampling_schedule not in SCHEDULES:
            raise ValueError(f"--scheduled-sampling-schedule must be one of {SCHEDULES}")

    def sampling_rate(self, updates: int) -> float:
        """How often the decoder is fed its own word instead of the right one."""
        progress = min(1.0, updates / self.scheduled_sampling_updates)
        shares = {
            "linear": progress,
            "sigmoid": 0.5 + math.tanh(6 * progress - 3) / (2 * math.tanh(3)),
            "constant": 1.0,
        }
        return self.scheduled_sampling * shares[self.scheduled_sampling_schedule]


@dataclass(frozen=True)
class LSTMSettings(RecurrentSettings):
    coverage: bool = False
    share_decoder_input_output_embed: bool = False

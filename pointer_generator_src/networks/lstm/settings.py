"""The settings of the LSTM models. The defaults are the papers'."""

import math
from dataclasses import dataclass

from ...text.declaring import option
from ..base import Settings


@dataclass(frozen=True, kw_only=True)
class RecurrentSettings(Settings):
    embed_dim: int = option(128, "the width of the embedding", 1)
    hidden_size: int = option(256, "the width of each LSTM", 1)
    dropout: float = option(0.0, "on embeddings and LSTM outputs", 0, 1)
    scheduled_sampling: float = option(0.0, "the final rate of feeding it its own words", 0, 1)
    scheduled_sampling_updates: int = option(10_000, "the updates over which that rate rises", 1)
    scheduled_sampling_schedule: str = option(
        "linear", "how it rises", choices=("linear", "sigmoid", "constant")
    )

    def sampling_rate(self, updates: int) -> float:
        """How often the decoder is fed its own word instead of the right one."""
        progress = min(1.0, updates / self.scheduled_sampling_updates)
        shares = {
            "linear": progress,
            "sigmoid": 0.5 + math.tanh(6 * progress - 3) / (2 * math.tanh(3)),
            "constant": 1.0,
        }
        return self.scheduled_sampling * shares[self.scheduled_sampling_schedule]


@dataclass(frozen=True, kw_only=True)
class LSTMSettings(RecurrentSettings):
    coverage: bool = option(False, "attention also sees its own earlier sum")
    share_decoder_input_output_embed: bool = option(False, "compute the logits with the embedding")

"""What every family of networks has, so that one loss and one search serve them all.

Rows are beams: R = B documents x K beams, with each document's beams side by side.
"""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..pointer.embedding import Embedding
from ..pointer.mixture import PointerOutput
from ..text.codec import PAD, UNK
from ..text.declaring import check_options, from_flags, option

# An encoder's result. `source` [B, S] is padded on the right. `states` is either [N, D], the N
# tokens that are not padding, document after document, or else [B, S, D]. A family may add more.
Encoded = dict[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is fairseq-train's flag of that name, and a model folder stores it."""

    source_position_markers: int
    force_generation: float | None = option(
        None, "fix p_gen: 1 only generates, 0 only copies", 0, 1
    )
    has_outliers: bool = option(
        False, "it has huge activations, as BART has, which int8 must smooth"
    )
    max_source_positions: int = 1024
    max_target_positions: int = 1024

    def __post_init__(self) -> None:
        check_options(self)

    @classmethod
    def from_flags(cls, args: Any) -> Any:
        return from_flags(cls, args)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Any:
        """The inverse of `dataclasses.asdict`."""
        return cls(**values)

    def as_flags(self) -> dict[str, Any]:
        return asdict(self)


class DecoderState(ABC):
    @property
    @abstractmethod
    def beams(self) -> int:
        """Of each document."""

    @abstractmethod
    def follow(self, documents: list[int], parents: Tensor) -> None:
        """Keep `documents`, whose beams continue their `parents` [b, k]. It waits for no result."""

    def reorder(self, order: Tensor) -> None:
        """Make row r continue what was row `order[r]`. Beams may multiply or drop out."""
        documents = order // self.beams
        distinct, counts = documents.unique_consecutive(return_counts=True)
        kept = (distinct if bool((counts == counts[0]).all()) else documents).tolist()
        self.follow(kept, (order % self.beams).view(len(kept), -1))


class PointerDecoder(nn.Module):
    size: int  # V + M
    embed_tokens: Embedding
    leading_tokens: tuple[int, ...] = ()  # what it reads by itself before a summary's first word
    can_rewind = False  # whether its state has `rewind`, which drafting needs

    def start(self, encoded: Encoded) -> DecoderState:
        """A state with one beam for each document, before any target token."""
        raise NotImplementedError

    def evidence_keys(self, state: Any) -> list[Tensor]:
        """For each document, the keys [h, S, D / H] that go with `PointerOutput.queries`."""
        return []

    def step(self, tokens: Tensor, state: Any) -> PointerOutput:
        """Read `tokens` [R, T] into `state` and predict after each, as [B, K * T, ...]."""
        raise NotImplementedError


class Network(nn.Module):
    """A family's constructor takes its settings and the size of the dictionary, V + M."""

    family: ClassVar[str]  # its name in fairseq and in model folders
    Settings: ClassVar[Any]
    settings: Any
    width: int  # of its typical matrix, which decides batch sizes and the automatic precision
    source_lead = 0  # tokens that it puts before a source by itself
    encoder: Any  # from ids [B, S], padded on either side, to `Encoded`
    decoder: PointerDecoder

    @property
    def has_pointer(self) -> bool:
        return self.settings.force_generation != 1

    def forward(self, source: Tensor, fed: Tensor) -> PointerOutput:
        """Teacher forcing is one long step."""
        return self.decoder.step(fed, self.decoder.start(self.encoder(source)))


def build_embedding(words: int, width: int) -> Embedding:
    return Embedding(words, width, PAD, UNK)


def pick_beams(x: Tensor, parents: Tensor) -> Tensor:
    """From `x` [B, K, ...], each document's beams `parents` [B, k]."""
    return x[torch.arange(len(x), device=x.device)[:, None], parents]


def pad_right(source: Tensor) -> Tensor:
    """Move each row's tokens to its start."""
    return source.gather(1, (source == PAD).byte().argsort(dim=1, stable=True))

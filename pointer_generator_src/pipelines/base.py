"""What `Summarizer` and the server need of a pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..text.summary import Summary

ShouldStop = Callable[[], bool]


@dataclass(frozen=True)
class Traits:
    architecture: str
    parameters: int = 0
    tokenizer: str = "words"
    reads_tokens: int | None = None  # None if it reads a whole document
    has_pointer: bool = True  # without one there is no provenance
    precision: str = "fp32"
    device: str = "cpu"


class Pipeline(ABC):
    options: Any  # its defaults, in its own subclass of `Options`
    traits: Traits
    identity: str  # the same only for pipelines that give the same summaries

    @abstractmethod
    def summarize(self, texts: list[str], options: Any, should_stop: ShouldStop) -> list[Summary]:
        """One for each text. A search ends with an error as soon as `should_stop`."""

    @abstractmethod
    def load_of(self, text: str) -> float:
        """A text's rough share of a full window, which is half a minute's work at most."""

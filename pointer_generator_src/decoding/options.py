"""What a search may be asked for. It imports no torch, so commands can check flags at once."""

import math
from dataclasses import dataclass
from numbers import Integral

from ..text.errors import InputError

MAX_BEAM = 256
USER_OPTIONS = (
    "beam",
    "min_length",
    "max_length",
    "length_penalty",
    "no_repeat_ngram_size",
    "faithful",
)
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")


@dataclass(frozen=True)
class SearchOptions:
    """Lengths count the model's tokens, without the end token."""

    beam: int = 6
    min_length: int = 1
    max_length: int = 60
    length_penalty: float = 1.0  # a hypothesis scores log-probability / length ** this
    no_repeat_ngram_size: int = 0
    max_length_per_source_token: float = 0.0  # is added to max_length
    unk_penalty: float = math.inf
    nbest: int = 1
    faithful: bool = False  # numbers and names must be the document's

    def __post_init__(self) -> None:
        for name, low, high in (
            ("beam", 1, MAX_BEAM),
            ("min_length", 0, math.inf),
            ("max_length", 0, math.inf),
            ("length_penalty", -10, 10),
            ("no_repeat_ngram_size", 0, math.inf),
        ):
            if name != "length_penalty" and not isinstance(getattr(self, name), Integral):
                raise InputError(f"{name.replace('_', '-')} must be a whole number")
            if not low <= getattr(self, name) <= high:
                allowed = f"from {low} to {high}" if high < math.inf else f"at least {low}"
                raise InputError(
                    f"{name.replace('_', '-')} is {getattr(self, name)} but must be {allowed}"
                )
        if not isinstance(self.faithful, bool):
            raise InputError("faithful must be true or false")
        if self.min_length > self.max_length and not self.max_length_per_source_token:
            raise InputError(
                f"min-length {self.min_length} is over max-length {self.max_length}; change one"
            )

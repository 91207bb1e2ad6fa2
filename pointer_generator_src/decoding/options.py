"""What a search may be asked for. It imports no torch, so commands can check flags at once."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ..text.errors import InputError

MAX_BEAM, MAX_SENTENCES = 256, 100
EXTRACTING_OPTIONS = ("sentences", "rewrite", "rerank")
USER_OPTIONS = (
    "beam",
    "min_length",
    "max_length",
    "length_penalty",
    "no_repeat_ngram_size",
    "diversity",
    "faithful",
    *EXTRACTING_OPTIONS,
)
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
# When a beam search ends. fairseq stops at K finished hypotheses. The others are the rules of
# transformers for early_stopping=True, False and "never", which an imported model brings along.
STOPPING_RULES = ("fairseq", "early", "estimate", "never")
_MINIMUM_SHARE = 0.25  # of a document's tokens: a model's own minimum length is at most this


@dataclass(frozen=True)
class SearchOptions:
    """Lengths count the model's tokens, without the end token.

    For a model that extracts sentences, the lengths and the blocking apply to each rewrite.
    """

    beam: int = 6
    min_length: int = 1
    max_length: int = 60
    length_penalty: float = 1.0  # a hypothesis scores log-probability / length ** this
    no_repeat_ngram_size: int = 0
    max_length_per_source_token: float = 0.0  # is added to max_length
    unk_penalty: float = math.inf
    nbest: int = 1
    faithful: bool = False  # numbers and names must be the document's
    diversity: float = 0.0  # a beam's child of rank r loses r times this
    sentences: int = 0  # how many to extract; with 0 the model decides
    rewrite: bool = True
    rerank: bool = False  # among each sentence's beams, against repetition
    stopping: str = "fairseq"
    shrinks_minimum: bool = False  # with the document; see `as_defaults`
    quoted_length: int = 0  # a document of at most this many tokens is its own summary

    def __post_init__(self) -> None:
        for name, low, high in (
            ("beam", 1, MAX_BEAM),
            ("min_length", 0, 10**9),
            ("max_length", 0, 10**9),
            ("length_penalty", -10, 10),
            ("no_repeat_ngram_size", 0, 10**9),
            ("diversity", 0, 100),
            ("sentences", 0, MAX_SENTENCES),
        ):
            kind = Real if name in ("length_penalty", "diversity") else Integral
            if not isinstance(getattr(self, name), kind):
                whole = "whole " * (kind is Integral)
                raise InputError(f"{name.replace('_', '-')} must be a {whole}number")
            if not low <= getattr(self, name) <= high:
                value = f"{getattr(self, name)!s:.20}"
                raise InputError(
                    f"{name.replace('_', '-')} is {value} but must be from {low} to {high:,}"
                )
        for name in ("faithful", "rewrite", "rerank"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false")
        if self.stopping not in STOPPING_RULES:
            raise InputError(f"stopping must be one of {', '.join(STOPPING_RULES)}")
        if self.min_length > self.max_length and not self.max_length_per_source_token:
            raise InputError(
                f"min-length {self.min_length} is over max-length {self.max_length}; change one"
            )

    def as_defaults(self) -> "SearchOptions":
        """As a model's own settings, which were chosen for documents of the usual length.

        Held to its minimum on a short document, a model would fill the room with inventions.
        """
        quoted_length = self.min_length if self.min_length > 1 else 0
        return replace(self, shrinks_minimum=True, quoted_length=quoted_length)

    def with_choices(self, **choices: Any) -> "SearchOptions":
        """A length that the user chose is kept exactly, and the other one gives way to it."""
        shortest, longest = choices.get("min_length"), choices.get("max_length")
        if isinstance(longest, Integral) and shortest is None:
            choices["min_length"] = max(0, min(self.min_length, (int(longest) + 1) // 2))
        if isinstance(shortest, Integral):
            choices["shrinks_minimum"] = False
            choices.setdefault("max_length", max(self.max_length, int(shortest)))
        return replace(self, **choices)

    def shortest(self, document_tokens: int) -> int:
        if not self.shrinks_minimum:
            return self.min_length
        return min(self.min_length, max(1, int(_MINIMUM_SHARE * document_tokens)))

    def quotes(self, document_tokens: int) -> bool:
        """Whether such a document is too short to be summarized, and is given as it stands."""
        longest = min(self.quoted_length, self.max_length)
        return self.shortest(document_tokens) <= document_tokens <= longest

    def refuse_extracting(self) -> None:
        """For a model that has no extractor."""
        for name in EXTRACTING_OPTIONS:
            if getattr(self, name) != getattr(SearchOptions, name):
                raise InputError(
                    f"the option {name} is for models that extract sentences, such as those of "
                    "the preset `rewriter`; leave it out"
                )

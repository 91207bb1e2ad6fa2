"""What a user can ask of each pipeline. It imports no torch, so commands can check flags at once.

The command's flags, the API's schema, the page's controls, the task's flags, the recipes' search
and the model folder's defaults all follow from these declarations.
"""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeVar

from .text.declaring import check_options, declared, option
from .text.errors import InputError, warn

DEFAULT_MODEL = "facebook/bart-large-cnn"
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
# When a beam search ends. fairseq stops at K finished hypotheses. The others are the rules of
# transformers for early_stopping=True, False and "never", which an imported model brings along.
STOPPING_RULES = ("fairseq", "early", "estimate", "never")
_MINIMUM_SHARE = 0.25  # of a document's tokens: a model's own minimum length is at most this
Own = TypeVar("Own", bound="Options")


@dataclass(frozen=True, kw_only=True)
class Options:
    sentences: int = option(
        0,
        "write this many whole sentences, if the text allows",
        0,
        10_000,
        served_high=100,
        label="Sentences",
    )
    words: int = option(
        0, "write whole sentences, up to about this many words", 0, served_high=2000, label="Words"
    )

    def __post_init__(self) -> None:
        check_options(self)

    def with_choices(self: Own, **choices: Any) -> Own:
        """An option of another pipeline passes only at its default, where it asks for nothing."""
        for name, value in choices.items():
            if name not in USER_OPTIONS:
                raise InputError(f"{name} is not one of the options: {', '.join(USER_OPTIONS)}")
            if not hasattr(self, name) and value != USER_OPTIONS[name].default:
                self._reject(name)
        return replace(self, **{name: choices[name] for name in choices if hasattr(self, name)})

    def _reject(self, name: str) -> None:
        raise InputError(
            f"the option {name} is for models that extract sentences, such as those of the "
            "preset `rewriter`; leave it out"
        )

    def as_defaults(self: Own) -> Own:
        """As a model's own settings, and not as those of one request."""
        return self


class BaselineOptions(Options):
    def _reject(self, name: str) -> None:
        warn(f"a baseline only copies sentences, so the option {name} has no effect")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Lengths count the model's tokens, without the end token."""

    min_length: int = option(
        1, "fewest tokens to write", 0, served_high=1024, label="Fewest tokens"
    )
    max_length: int = option(60, "most tokens to write", 0, served_high=1024, label="Most tokens")
    beam: int = option(6, "hypotheses to keep; 1 is greedy", 1, 256, served_high=32, label="Beam")
    faithful: bool = option(False, "write only the text's names and numbers", label="Faithful")
    whole: bool = option(
        False, "read all of a long text, by sections, and not only its opening", label="Whole text"
    )
    length_penalty: float = option(
        1.0, "higher values favour longer summaries", -10, 10, label="Length penalty"
    )
    no_repeat_ngram_size: int = option(
        0, "never repeat a run of this many tokens; 0 allows it", 0, label="Repeat limit"
    )
    diversity: float = option(
        0.0, "a beam's second choice loses this, its third twice this", 0, 100, label="Diversity"
    )

    # The rest is set by a model folder or by fairseq's flags.
    stopping: str = option("fairseq", choices=STOPPING_RULES)
    max_length_per_source_token: float = 0.0  # is added to max_length
    unk_penalty: float = math.inf
    nbest: int = 1
    shrinks_minimum: bool = False  # with the document; see `as_defaults`
    is_one_search: bool = False  # a user's max_length is for the whole summary
    quoted_length: int = 0  # a document of at most this many tokens is its own summary

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length > self.max_length and not self.max_length_per_source_token:
            raise InputError(
                f"min-length {self.min_length} is over max-length {self.max_length}; change one"
            )

    def as_defaults(self) -> "SearchOptions":
        """Held to its own minimum on a short document, a model would invent to fill the room."""
        quoted_length = self.min_length if self.min_length > 1 else 0
        return replace(self, shrinks_minimum=True, quoted_length=quoted_length, is_one_search=False)

    def with_choices(self, **choices: Any) -> "SearchOptions":
        """A length that the user chose is kept exactly, and the other one gives way to it."""
        shortest, longest = choices.get("min_length"), choices.get("max_length")
        if isinstance(longest, Integral) and shortest is None:
            choices["min_length"] = max(0, min(self.min_length, (int(longest) + 1) // 2))
        if isinstance(shortest, Integral):
            choices.setdefault("max_length", max(self.max_length, int(shortest)))
        chosen = super().with_choices(**choices)
        chosen = chosen if longest is None else replace(chosen, is_one_search=True)
        return chosen if shortest is None else replace(chosen, shrinks_minimum=False)

    def shortest(self, document_tokens: int) -> int:
        if not self.shrinks_minimum:
            return self.min_length
        return min(self.min_length, max(1, int(_MINIMUM_SHARE * document_tokens)))

    def quotes(self, document_tokens: int) -> bool:
        """Whether such a document is too short to be summarized, and is given as it stands."""
        longest = min(self.quoted_length, self.max_length)
        return self.shortest(document_tokens) <= document_tokens <= longest


@dataclass(frozen=True, kw_only=True)
class RewriteOptions(SearchOptions):
    """The lengths and the blocking apply to each sentence's rewrite."""

    rewrite: bool = option(
        True, "rewrite the extracted sentences, or else copy them", label="Rewrite"
    )
    rerank: bool = option(
        False, "choose among each sentence's rewrites so as to repeat least", label="Rerank"
    )


USER_OPTIONS = {each.name: each for each in declared(RewriteOptions) if each.help}
# fairseq has flags of its own for these. Our task adds a flag for each other search option.
_IN_FAIRSEQ = ("min_length", "max_length", "beam", "length_penalty", "no_repeat_ngram_size")
_NOT_FOR_THE_TASK = (*_IN_FAIRSEQ, "whole")  # its sources are truncated when they are prepared
TASK_OPTIONS = [o for o in declared(SearchOptions) if o.help and o.name not in _NOT_FOR_THE_TASK]

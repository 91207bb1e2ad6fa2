"""What `Summarizer` and the server need of a pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..text.evidence import Gaze, SourceText
from ..text.summary import Summary, Trace
from ..text.tokenizers import Span
from ..text.units import Holdings, sentence_spans

ShouldStop = Callable[[], bool]
Progress = Callable[[int, int], None]  # of sections: how many are summarized, and how many planned


def no_progress(done: int, planned: int) -> None:
    """For a caller that shows none."""


class Watcher(NamedTuple):
    """Whoever waits for summaries."""

    should_stop: ShouldStop = bool  # a search ends with an error as soon as this says so
    progress: Progress = no_progress
    # Called for each search. What it returns is told the best text so far, at each step.
    new_draft: Callable[[], Callable[[str], None]] | None = None


@dataclass(frozen=True)
class Traits:
    architecture: str
    parameters: int = 0
    tokenizer: str = "words"
    reads_tokens: int | None = None  # None if it reads a whole document
    has_pointer: bool = True  # without one, `copied` is None
    precision: str = "fp32"
    device: str = "cpu"


class Pipeline(ABC):
    options: Any  # its defaults, in its own subclass of `Options`
    traits: Traits
    identity: str  # the same only for pipelines that give the same summaries

    @abstractmethod
    def summarize(self, texts: list[str], options: Any, watcher: Watcher) -> list[Summary]:
        """One for each text."""

    @abstractmethod
    def load_of(self, text: str) -> float:
        """A text's rough share of a full window, which is half a minute's work at most."""

    def is_ordinary(self, word: str) -> bool:
        """Whether a word in lower case need not be a name. Without a vocabulary, any may be."""
        return True

    def gazes(
        self, source: SourceText, summary: str, spans: list[Span], should_stop: ShouldStop
    ) -> list[Gaze | None]:
        """Where a model looks as it reads each of these sentences of a summary, if there is one."""
        return [None] * len(spans)

    def trace(self, texts: list[str], summary: str, should_stop: ShouldStop) -> list[Trace]:
        """The sources, in each text, of a summary that anyone wrote."""
        return [self._trace(SourceText(t, self.is_ordinary), summary, should_stop) for t in texts]

    def _trace(self, source: SourceText, summary: str, should_stop: ShouldStop) -> Trace:
        spans, holdings = sentence_spans(summary), Holdings(source.text)
        evidence, words = [], []
        missing: list[str] = []
        for span, gaze in zip(spans, self.gazes(source, summary, spans, should_stop), strict=True):
            evidence.append(source.evidence(summary, span, gaze, lists_all=True))
            words += source.words(summary, evidence[-1], gaze)
            sentence = summary[slice(*span)]
            missing += (
                sentence[slice(*f.span)] for f in source.facts(sentence) if not holdings.holds(f)
            )
        read, missing = len(source.text), list(dict.fromkeys(missing))
        return Trace(summary, False, read, words, evidence=evidence, missing=missing)

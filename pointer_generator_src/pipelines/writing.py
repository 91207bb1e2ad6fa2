"""What the pipelines that write with a network share."""

import copy
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch

from ..decoding.beams import Hypothesis
from ..decoding.lengths import end_well
from ..decoding.precision import set_precision_
from ..decoding.workers import search_all
from ..options import SearchOptions
from ..storage.model_folder import ModelFolder
from ..text.codec import Codec, Source
from ..text.errors import InputError
from ..text.faithful import Guard, Rules
from ..text.foreign import LanguageCheck
from ..text.summary import Passage, Summary, TracedToken, trace_words, untraced_words
from .base import Pipeline, ShouldStop, Traits
from .baselines import USUAL_SENTENCES, quote_opening

_FULL_LOAD = {"cpu": 8e12, "cuda": 8e14}  # tokens read and written, times the weights
_TOKEN_CHARACTERS = 4
_DOCUMENTS_PER_DEVICE = 32  # fewer do not repay copying the model to another GPU


def choose_devices(names: str | None) -> list[torch.device]:
    if names in (None, "cuda") and torch.cuda.is_available():
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    try:
        return [torch.empty(0, device=name).device for name in (names or "cpu").split(",")]
    except (RuntimeError, AssertionError):
        raise InputError(f"torch cannot use the device {names!r} here; try cpu") from None


class WritingPipeline(Pipeline):
    def __init__(self, folder: ModelFolder, devices: list[torch.device], precision: str) -> None:
        self.model, self.options = folder.model.to(devices[0]), folder.search
        self.identity, self._conventions = folder.identity, folder.conventions
        self._replicas, self._spare_devices = [self.model], devices[1:]
        reads = self.model.settings.max_source_positions - 1
        self.codec = Codec(folder.tokenizer, folder.symbols, reads)
        self._languages = LanguageCheck(self.codec, folder.conventions.languages)
        self.traits = Traits(
            self.model.family,
            sum(weight.numel() for weight in self.model.parameters()),
            folder.tokenizer.kind,
            reads,
            self.model.has_pointer,
            set_precision_(self.model, precision),
            devices[0].type,
        )
        self._full_load = len(devices) * _FULL_LOAD["cpu" if devices[0].type == "cpu" else "cuda"]

    @abstractmethod
    def write(self, texts: list[str], options: Any, should_stop: ShouldStop) -> list[Summary]:
        """Like `summarize`, for texts in a language that the model knows."""

    def summarize(self, texts: list[str], options: Any, should_stop: ShouldStop) -> list[Summary]:
        reasons = list(map(self._languages.objection, texts))
        known = [text for text, reason in zip(texts, reasons, strict=True) if reason is None]
        written = iter(self.write(known, options, should_stop))
        return [
            next(written) if reason is None else _quote_instead(text, reason, options)
            for text, reason in zip(texts, reasons, strict=True)
        ]

    def load_of(self, text: str) -> float:
        tokens = min(len(text) // _TOKEN_CHARACTERS, self.codec.max_tokens)
        return (tokens + self.options.max_length) * self.traits.parameters / self._full_load

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.codec)

    def search(
        self, jobs: list[tuple[str, Source]], options: SearchOptions, should_stop: ShouldStop
    ) -> list[list[Hypothesis]]:
        """A job is a document, and as much of it as the model is to read."""
        while self._spare_devices and len(jobs) > _DOCUMENTS_PER_DEVICE * len(self._replicas):
            self._replicas.append(copy.deepcopy(self.model).to(self._spare_devices.pop(0)))
        guards = [Guard(self._rules, *job) for job in jobs if options.faithful]
        ids = [source.ids for _, source in jobs]
        found = search_all(self._replicas, ids, options, guards, should_stop)
        return [end_well(own, job[1], self.codec) for own, job in zip(found, jobs, strict=True)]

    def passage(self, text: str, source: Source, best: Hypothesis) -> Passage:
        """The text of a hypothesis, with each word traced to the `text` of its source."""
        tokenizer, tokens = self.codec.tokenizer, self.codec.restore(best.tokens, source)
        spans = tokenizer.locate(text, source.tokens)
        traced = [
            TracedToken(token, copied, spans[position])
            for token, copied, position in zip(tokens, best.copied, best.positions, strict=True)
            if token is not None
        ]
        if self.model.has_pointer:
            passage = trace_words(tokenizer, text, traced)
        else:
            passage = untraced_words(tokenizer, [entry.token for entry in traced])
        passage = passage.respelt(self._conventions.restyle(passage.text))
        return passage.with_cut() if best.cut else passage


def _quote_instead(text: str, reason: str, options: SearchOptions) -> Summary:
    count = getattr(options, "sentences", 0) or USUAL_SENTENCES
    summary = quote_opening(text, count, options.max_length)
    return replace(summary, warnings=[f"{reason}, so its opening is quoted"])

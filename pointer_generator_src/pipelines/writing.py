"""What the pipelines that write with a network share."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch

from ..decoding.beams import Hypothesis
from ..decoding.candidates import Checks
from ..decoding.lengths import LengthRule, end_well
from ..decoding.workers import search_all
from ..options import SearchOptions
from ..storage.model_folder import ModelFolder
from ..storage.rounded import set_cached_precision_
from ..text.codec import Source
from ..text.endings import Budget
from ..text.errors import InputError
from ..text.evidence import Gaze, SourceText
from ..text.faithful import Guard, Rules
from ..text.foreign import LanguageCheck
from ..text.summary import Passage, Summary, TracedToken, join_sentences, trace_words
from ..text.tokenizers import Span
from ..text.units import sentence_spans
from .base import Pipeline, ShouldStop, Traits, Watcher
from .baselines import opening, quote_within, textrank, usual_budget
from .tracing import read_along, token_ends

_FULL_LOAD = {"cpu": 8e12, "cuda": 8e14}  # tokens read and written, times the weights
_TOKEN_CHARACTERS = 4
_ARTICLE_CHARACTERS = 6000  # the opening of a longer text seldom stands for all of it
_DOCUMENTS_PER_DEVICE = 32  # fewer do not repay copying the model to another GPU
_REST_OF_A_SENTENCE = 500  # characters past what a model read, in which its last sentence may end


class Job(NamedTuple):
    document: str  # faithful mode allows its names and numbers
    text: str  # the part of it to summarize
    source: Source  # as much of that as the model reads
    budget: Budget = Budget()
    as_read: str | None = None  # `text` as the model got it, if that differs; offsets are the same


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
        self.identity, self.conventions = folder.identity, folder.conventions
        self._replicas, self._spare_devices = [self.model], devices[1:]
        self.codec = folder.codec
        self._languages = LanguageCheck(self.codec, folder.conventions.languages)
        self.traits = Traits(
            self.model.family,
            sum(weight.numel() for weight in self.model.parameters()),
            folder.tokenizer.kind,
            self.codec.max_tokens,
            self.model.has_pointer,
            set_cached_precision_(self.model, precision, folder.identity),
            devices[0].type,
        )
        self._full_load = len(devices) * _FULL_LOAD["cpu" if devices[0].type == "cpu" else "cuda"]

    @abstractmethod
    def write(self, texts: list[str], options: Any, watcher: Watcher) -> list[Summary]:
        """Like `summarize`, for texts in a language that the model knows."""

    def summarize(self, texts: list[str], options: Any, watcher: Watcher) -> list[Summary]:
        reasons = list(map(self._languages.objection, texts))
        known = [text for text, reason in zip(texts, reasons, strict=True) if reason is None]
        written = iter(self.write(known, options, watcher))
        summaries = [
            next(written) if reason is None else self._quote_instead(text, reason, options)
            for text, reason in zip(texts, reasons, strict=True)
        ]
        return summaries if self.model.has_pointer else list(map(_without_shares, summaries))

    def _quote_instead(self, text: str, reason: str, options: SearchOptions) -> Summary:
        budget = usual_budget(options)
        if options.is_one_search or not (options.sentences or options.words):
            budget = budget._replace(most_words=min(budget.most_words, options.max_length))
        is_long = options.whole and len(text) > _ARTICLE_CHARACTERS
        ranked, read = textrank(text) if is_long else (opening(text), len(text))
        summary = join_sentences(*quote_within(text, ranked, budget), read, read < len(text))
        quoted = "its central sentences are" if is_long else "its opening is"
        return replace(summary, warnings=[f"{reason}, so {quoted} quoted"])

    def load_of(self, text: str) -> float:
        tokens = len(text) // _TOKEN_CHARACTERS
        tokens = tokens if self.options.whole else min(tokens, self.codec.max_tokens)
        return (tokens + self.options.max_length) * self.traits.parameters / self._full_load

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.codec, self.conventions.openers)

    def is_ordinary(self, word: str) -> bool:
        return self._rules.is_ordinary(word, True)

    def gazes(
        self, source: SourceText, summary: str, spans: list[Span], should_stop: ShouldStop
    ) -> list[Gaze | None]:
        if self._languages.objection(source.text):
            return [None] * len(spans)
        return read_along(self.model, self.codec, source, summary, spans, should_stop)

    def search(
        self,
        jobs: list[Job],
        options: SearchOptions,
        watcher: Watcher,
        finish: Callable[[Job, list[Hypothesis]], Any],
    ) -> list[Any]:
        """What `finish` makes of each job's hypotheses."""
        while self._spare_devices and len(jobs) > _DOCUMENTS_PER_DEVICE * len(self._replicas):
            self._replicas.append(copy.deepcopy(self.model).to(self._spare_devices.pop(0)))
        checks = [
            Checks(
                Guard(self._rules, job.document, job.source) if options.faithful else None,
                LengthRule(job.budget, job.source, self.codec) if job.budget != Budget() else None,
                partial(self._show, job.source, watcher.new_draft()) if watcher.new_draft else None,
            )
            for job in jobs
        ]

        def finish_one(index: int, found: list[Hypothesis]) -> Any:
            return finish(jobs[index], end_well(found, jobs[index].source, self.codec))

        ids, checks = [job.source.ids for job in jobs], checks if any(map(any, checks)) else []
        return search_all(self._replicas, ids, options, checks, watcher.should_stop, finish_one)

    def _show(self, source: Source, draft: Callable[[str], None], tokens: Sequence[int]) -> None:
        whole_characters = self.codec.decode(tokens, source).rstrip("\ufffd")
        draft(self.conventions.restyle(whole_characters))

    def passage(self, job: Job, best: Hypothesis) -> tuple[Passage, int]:
        """The text of a hypothesis with its sources, and how far the job's text was read."""
        assert best.trail is not None
        tokenizer, restored = self.codec.tokenizer, self.codec.restore(best.tokens, job.source)
        steps = [step for step, token in enumerate(restored) if token is not None]
        tokens = [token for token in restored if token is not None]
        spans = tokenizer.locate(job.as_read or job.text, job.source.tokens)
        read = spans[-1][1] if job.source.truncated else len(job.text)

        plain = tokenizer.join(tokens)
        text = self.conventions.restyle(plain)
        looks = best.trail.attention(best.document, [best.rows[step] for step in steps])
        ends = token_ends(tokenizer, plain, tokens), np.array([end for _, end in spans])
        gaze = Gaze(*ends, looks[0].cpu().numpy(), looks[1].cpu().numpy())
        source = SourceText(job.text[: read + _REST_OF_A_SENTENCE], self.is_ordinary)
        # In Title Case, the capitals that the model itself wrote tell which words are names.
        evidence = [source.evidence(plain, span, gaze) for span in sentence_spans(text)]

        if self.model.has_pointer:
            copies = best.trail.copies(
                best.document, best.rows, best.tokens, best.log_probabilities
            )
            traced = [
                TracedToken(token, copies[0][step], spans[min(copies[1][step], len(spans) - 1)])
                for step, token in zip(steps, tokens, strict=True)
            ]
            words = trace_words(tokenizer, job.text, traced).words
        else:
            words = [word for each in evidence for word in source.words(plain, each, gaze)]
        passage = Passage(plain, words, evidence).respelt(text)
        return passage.with_cut() if best.cut else passage, read


def _without_shares(summary: Summary) -> Summary:
    """A quoted word has a share of 1, but `copied` speaks only of a pointer."""
    words = [word if word.copied is None else replace(word, copied=None) for word in summary.words]
    return replace(summary, words=words)

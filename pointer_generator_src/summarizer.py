"""Raw text in, finished summaries out."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, overload

import torch

from . import tasks  # noqa: F401  (fairseq registers nothing from a --user-dir already imported)
from .corpora.reading import read_documents
from .corpora.records import ReadOptions
from .decoding.beams import Hypothesis
from .decoding.extraction import pick_sentences, read_sentences
from .decoding.lengths import end_well
from .decoding.options import USER_OPTIONS, SearchOptions
from .decoding.precision import set_precision_
from .decoding.rerank import choose_rewrites
from .decoding.workers import search_all
from .evaluation.baselines import quote_opening
from .model_folder import ModelFolder
from .models.linear import pack_
from .models.rewriter import SentenceExtractor
from .text.codec import Codec, Source
from .text.errors import InputError
from .text.faithful import Guard, Rules
from .text.files import MAX_DOCUMENT_CHARACTERS, too_long
from .text.foreign import LanguageCheck
from .text.summary import (
    Passage,
    Summary,
    TracedToken,
    join_sentences,
    quoted_words,
    trace_words,
    untraced_words,
)
from .text.tokenizers import Span

Document = str | os.PathLike[str]

WINDOW = 512  # documents that are read ahead and sorted by length
_WINDOW_CHARACTERS = 20_000_000
# Nothing is yielded until a window is done, so it holds about half a minute of `work` at most.
_WINDOW_WORK = {"cpu": 8e12, "cuda": 8e14}
_TOKEN_CHARACTERS = 4
_FOREIGN_SENTENCES = 3
_DOCUMENTS_PER_DEVICE = 32  # fewer do not repay copying the model to another GPU


class Summarizer:
    """A trained model, ready to summarize. Get one from `Summarizer.load`."""

    def __init__(self, folder: ModelFolder, devices: list[torch.device], precision: str) -> None:
        self.model, self.options = folder.model.to(devices[0]), folder.search
        self.precision = set_precision_(self.model, precision)
        self.extractor = folder.extractor
        if self.extractor:
            pack_(self.extractor.to(devices[0]))  # in fp32, as one changed pick changes much
        self._replicas, self._spare_devices = [self.model], devices[1:]
        symbols = self.model.decoder.dictionary.symbols
        self.codec = Codec(folder.tokenizer, symbols, self.model.encoder.max_positions() - 1)
        self.conventions = folder.conventions
        self._languages = LanguageCheck(self.codec, folder.conventions.languages)
        self._parameters = sum(weight.numel() for weight in self.model.parameters())
        self.window_work = (
            len(devices) * _WINDOW_WORK["cpu" if devices[0].type == "cpu" else "cuda"]
        )

    @classmethod
    def load(
        cls, model: Document, precision: str = "auto", device: str | None = None
    ) -> "Summarizer":
        """Open a model folder.

        `device` is `cpu`, one GPU such as `cuda:1`, or several between commas. By default, and
        with `cuda`, large jobs spread over every visible GPU.
        """
        devices = _choose_devices(device)
        return cls(ModelFolder.load(Path(model)), devices, precision)

    @overload
    def summarize(self, documents: str, **options: Any) -> Summary: ...
    @overload
    def summarize(
        self, documents: os.PathLike[str] | Iterable[Document], **options: Any
    ) -> list[Summary]: ...
    def summarize(
        self, documents: Document | Iterable[Document], **options: Any
    ) -> Summary | list[Summary]:
        """One summary for each document, in order. See `stream` for the arguments."""
        chosen = self.choose_options(**options)
        texts = list(_texts(documents))  # a bad document is refused before any work is done
        summaries = self.summarize_texts(texts, chosen)
        return summaries[0] if isinstance(documents, str) else summaries

    def summarize_texts(
        self, texts: list[str], options: SearchOptions, should_stop: Callable[[], bool] = bool
    ) -> list[Summary]:
        """For texts that `check_text` has passed. The search ends early once `should_stop`."""
        return [
            summary
            for window in _windows(texts, WINDOW, self.work, math.inf)
            for summary in self._summarize_window(window, options, should_stop)
        ]

    def stream(
        self, documents: Document | Iterable[Document], window: int = WINDOW, **options: Any
    ) -> Iterator[Summary]:
        """Yield summaries in order, reading at most `window` documents ahead.

        A string is a document's text. A `Path` is a text file, or a table with a document in each
        row. `options` override the model's own; `choose_options` checks them. If a document
        cannot be read, all those before it are summarized before the error is raised.
        """
        chosen = self.choose_options(**options)
        for texts in _windows(_texts(documents), window, self.work, self.window_work):
            yield from self._summarize_window(texts, chosen, should_stop=bool)

    def work(self, text: str) -> int:
        """A rough measure of what a document costs: the tokens read and written, by the weights."""
        tokens = min(len(text) // _TOKEN_CHARACTERS, self.codec.max_tokens)
        return (tokens + self.options.max_length) * self._parameters

    def choose_options(self, **options: Any) -> SearchOptions:
        """The model's search settings, with any of those in docs/commands.md replaced."""
        for name in options.keys() - USER_OPTIONS:
            raise InputError(f"{name} is not one of the options: {', '.join(USER_OPTIONS)}")
        chosen = self.options.with_choices(**options)
        if self.extractor is None:
            chosen.refuse_extracting()
        return chosen

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.codec)

    def _summarize_window(
        self, texts: list[str], options: SearchOptions, should_stop: Callable[[], bool]
    ) -> list[Summary]:
        """The model gets only the documents that are in a language that it knows."""
        reasons = list(map(self._languages.objection, texts))
        known = [text for text, reason in zip(texts, reasons, strict=True) if reason is None]
        if self.extractor:
            written = iter(self._extract_and_rewrite(self.extractor, known, options, should_stop))
        else:
            written = iter(self._read_whole(known, options, should_stop))
        return [
            next(written) if reason is None else _quote_instead(text, reason, options)
            for text, reason in zip(texts, reasons, strict=True)
        ]

    def _read_whole(
        self, texts: list[str], options: SearchOptions, should_stop: Callable[[], bool]
    ) -> list[Summary]:
        summaries: dict[int, Summary] = {}
        jobs: dict[int, tuple[str, Source]] = {}
        for index, text in enumerate(texts):
            source = self.codec.encode(text)
            if not source.tokens:  # whatever a model writes about an empty document is invented
                summaries[index] = Summary("", False, len(text), [])
            elif options.quotes(len(source.tokens)) and not source.truncated:
                summaries[index] = quote_opening(text, len(text))
            else:
                jobs[index] = text, source
        found = self._search(list(jobs.values()), options, should_stop)
        for (index, (text, source)), (best, *_) in zip(jobs.items(), found, strict=True):
            spans = self.codec.tokenizer.locate(text, source.tokens)
            summary, words, cut = self._trace(text, source, spans, best)
            read = spans[-1][1] if source.truncated else len(text)
            summaries[index] = Summary(summary, source.truncated, read, words, cut=cut)
        return [summaries[index] for index in range(len(texts))]

    def _extract_and_rewrite(
        self,
        extractor: SentenceExtractor,
        texts: list[str],
        options: SearchOptions,
        should_stop: Callable[[], bool],
    ) -> list[Summary]:
        """The chosen sentences of all documents are searched side by side."""
        codec, tokenizer = self.codec, self.codec.tokenizer
        documents = [read_sentences(text, codec) for text in texts]
        picks = pick_sentences(extractor, [ids for _, ids in documents], options.sentences)
        chosen = [
            [spans[index] for index in own]
            for (spans, _), own in zip(documents, picks, strict=True)
        ]
        jobs = [
            (text, codec.encode(text[start:end]))
            for text, spans in zip(texts, chosen, strict=True)
            for start, end in spans
            if options.rewrite
        ]
        nbest = options.beam if options.rerank else 1
        found = self._search(jobs, replace(options, nbest=nbest), should_stop)
        results = zip(jobs, found, strict=True)

        summaries = []
        for text, spans in zip(texts, chosen, strict=True):
            sentences = [text[start:end] for start, end in spans]
            if options.rewrite:
                own = [(source, beams) for (_, source), beams in islice(results, len(spans))]
                best = choose_rewrites(own, codec) if options.rerank else [b[0] for _, b in own]
                parts = [
                    self._trace(sentence, source, tokenizer.locate(sentence, source.tokens), beam)
                    for sentence, (source, _), beam in zip(sentences, own, best, strict=True)
                ]
            else:
                parts = list(map(quoted_words, sentences))
            summaries.append(join_sentences(spans, parts, len(text)))
        return summaries

    def _search(
        self,
        jobs: list[tuple[str, Source]],
        options: SearchOptions,
        should_stop: Callable[[], bool],
    ) -> list[list[Hypothesis]]:
        """A job is a document, and as much of it as the model is to read."""
        while self._spare_devices and len(jobs) > _DOCUMENTS_PER_DEVICE * len(self._replicas):
            self._replicas.append(copy.deepcopy(self.model).to(self._spare_devices.pop(0)))
        guards = [Guard(self._rules, *job) for job in jobs if options.faithful]
        sources = [source for _, source in jobs]
        ids = [source.ids for source in sources]
        found = search_all(self._replicas, ids, options, guards, should_stop)
        return [end_well(*pair, self.codec) for pair in zip(found, sources, strict=True)]

    def _trace(self, text: str, source: Source, spans: list[Span], best: Hypothesis) -> Passage:
        tokens = self.codec.restore(best.tokens, source)
        traced = [
            TracedToken(token, copied, spans[position])
            for token, copied, position in zip(tokens, best.copied, best.positions, strict=True)
            if token is not None
        ]
        if self.model.has_pointer:
            passage = trace_words(self.codec.tokenizer, text, traced)
        else:
            passage = untraced_words(self.codec.tokenizer, [entry.token for entry in traced])
        passage = passage.respelt(self.conventions.restyle(passage.text))
        return passage.with_cut() if best.cut else passage


def _quote_instead(text: str, reason: str, options: SearchOptions) -> Summary:
    summary = quote_opening(text, options.sentences or _FOREIGN_SENTENCES, options.max_length)
    return replace(summary, warnings=[f"{reason}, so its opening is quoted"])


def _windows(
    texts: Iterable[str], most_texts: int, work: Callable[[str], int], most_work: float
) -> Iterator[list[str]]:
    window: list[str] = []
    characters = total_work = 0
    try:
        for text in texts:
            window.append(text)
            characters, total_work = characters + len(text), total_work + work(text)
            is_full = len(window) >= most_texts or characters >= _WINDOW_CHARACTERS
            if is_full or total_work >= most_work:
                yield window
                window, characters, total_work = [], 0, 0
    except (InputError, OSError):
        yield window
        raise
    yield window


def _choose_devices(names: str | None) -> list[torch.device]:
    if names in (None, "cuda") and torch.cuda.is_available():
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    try:
        return [torch.empty(0, device=name).device for name in (names or "cpu").split(",")]
    except (RuntimeError, AssertionError):
        raise InputError(f"torch cannot use the device {names!r} here; try cpu") from None


def _texts(documents: Document | Iterable[Document]) -> Iterator[str]:
    items = [documents] if isinstance(documents, (str, os.PathLike)) else documents
    for number, document in enumerate(items, 1):
        if isinstance(document, os.PathLike):
            yield from read_documents(Path(document), False, ReadOptions())
        else:
            yield check_text(document, number)


def check_text(document: object, number: int) -> str:
    """The text as a model should get it. `number` is for the error that a bad one gets."""
    if not isinstance(document, str):
        raise InputError(f"document {number} is a {type(document).__name__}; give a str or a Path")
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(f"document {number}")
    try:
        document.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"document {number} has half a character (a lone surrogate) at offset "
            f"{error.start}; decode it again from its bytes"
        ) from None
    # A byte order mark is no part of the first word. A space keeps the offsets.
    return f" {document[1:]}" if document.startswith("\ufeff") else document

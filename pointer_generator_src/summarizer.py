"""Raw text in, finished summaries out."""

import math
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, overload

from .corpora.records import ReadOptions
from .documents.document import Document
from .options import DEFAULT_MODEL, Options
from .pipelines.base import Pipeline, Progress, Watcher, no_progress
from .pipelines.baselines import BASELINES, Baseline
from .text.errors import InputError
from .text.files import MAX_DOCUMENT_CHARACTERS, PathLike, too_long
from .text.summary import Summary, Trace

Input = str | os.PathLike[str] | Document

WINDOW = 512  # documents that are read ahead and sorted by length
_WINDOW_CHARACTERS = 20_000_000
MAX_TRACED_CHARACTERS = 20_000  # in a summary


class Summarizer:
    """A model or a baseline, ready to summarize. Get one from `Summarizer.load`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @classmethod
    def load(
        cls, model: PathLike = DEFAULT_MODEL, precision: str = "auto", device: str | None = None
    ) -> "Summarizer":
        """Open a model folder, a BART on the Hugging Face hub, `lead` or `textrank`.

        A hub model is downloaded once. `device` is `cpu`, one GPU such as `cuda:1`, or several
        between commas. By default, and with `cuda`, large jobs spread over every visible GPU.
        """
        if isinstance(model, str) and model in BASELINES:
            return cls(Baseline(model))
        # Only these import torch.
        from .pipelines.rewriting import ExtractAndRewrite
        from .pipelines.sections import BySections
        from .pipelines.writing import choose_devices
        from .storage.cache import open_model

        devices, folder = choose_devices(device), open_model(model)
        pipeline = ExtractAndRewrite if folder.extractor else BySections
        return cls(pipeline(folder, devices, precision))

    @overload
    def summarize(self, documents: str, **options: Any) -> Summary: ...
    @overload
    def summarize(
        self, documents: os.PathLike[str] | Iterable[Input], **options: Any
    ) -> list[Summary]: ...
    def summarize(
        self, documents: Input | Iterable[Input], progress: Progress = no_progress, **options: Any
    ) -> Summary | list[Summary]:
        """One summary for each document, in order. See `stream` for the arguments."""
        found = list(_documents(documents))  # a bad document is refused before any work is done
        summaries = list(self._summaries(self._windows(found, WINDOW, math.inf), options, progress))
        return summaries[0] if isinstance(documents, str) else summaries

    def stream(
        self,
        documents: Input | Iterable[Input],
        window: int = WINDOW,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Iterator[Summary]:
        """Yield summaries in order, reading at most `window` documents ahead.

        A string is a document's text. A `Path` is a file, a table with a document in each row, or
        a folder of those. `options` override the model's own. `progress` is told how many sections
        of long documents are done, and how many are planned.

        In a folder, a file that cannot be read gets a result with an `error`. Any other bad
        document raises one, once all those before it are summarized.
        """
        return self._summaries(self._windows(_documents(documents), window, 1), options, progress)

    def trace(self, document: Input, summary: str) -> Trace:
        """The sources of a summary that anyone wrote, and its names and numbers that have none."""
        found = list(islice(_documents([document]), 2))
        if len(found) != 1:
            raise InputError(f"{document} must hold one document; trace each row by itself")
        return found[0].label(self.pipeline.trace([found[0].text], check_summary(summary), bool)[0])

    def _summaries(
        self, windows: Iterable[list[Document]], choices: dict[str, Any], progress: Progress
    ) -> Iterator[Summary]:
        options = self.pipeline.options.with_choices(**choices)
        for window, results in self._work_on(windows, options, Watcher(progress=progress)):
            yield from map(Document.label, window, results)

    def _work_on(
        self, windows: Iterable[list[Document]], options: Options, watcher: Watcher
    ) -> Iterator[tuple[list[Document], list[Summary]]]:
        for window in windows:
            yield window, self.pipeline.summarize([x.text for x in window], options, watcher)

    def _windows(
        self, documents: Iterable[Document], most: int, most_load: float
    ) -> Iterator[list[Document]]:
        window: list[Document] = []
        characters, load = 0, 0.0
        try:
            for document in documents:
                window.append(document)
                characters += len(document.text)
                load += self.pipeline.load_of(document.text)
                if len(window) >= most or characters >= _WINDOW_CHARACTERS or load >= most_load:
                    yield window
                    window, characters, load = [], 0, 0.0
        except (InputError, OSError):
            yield window
            raise
        yield window


def _documents(inputs: Input | Iterable[Input]) -> Iterator[Document]:
    items = [inputs] if isinstance(inputs, (str, os.PathLike, Document)) else inputs
    for number, item in enumerate(items, 1):
        if isinstance(item, os.PathLike):
            from .corpora.inputs import read_file, read_path  # its libraries are slow to import

            read = read_path if Path(item).is_dir() else read_file
            yield from read(Path(item), ReadOptions())
        elif isinstance(item, Document):
            yield item
        else:
            yield Document(check_text(item, f"document {number}"))


def check_summary(summary: object) -> str:
    if isinstance(summary, str) and len(summary) > MAX_TRACED_CHARACTERS:
        raise InputError(
            f"a summary may have at most {MAX_TRACED_CHARACTERS:,} characters; is it the document?"
        )
    return check_text(summary, "the summary")


def check_text(document: object, name: str) -> str:
    """The text as a model should get it. `name` is for the error that a bad one gets."""
    if not isinstance(document, str):
        raise InputError(f"{name} is a {type(document).__name__}; give a str or a Path")
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(name)
    try:
        document.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} has half a character (a lone surrogate) at offset "
            f"{error.start}; decode it again from its bytes"
        ) from None
    # A byte order mark is no part of the first word. A space keeps the offsets.
    return f" {document[1:]}" if document.startswith("\ufeff") else document

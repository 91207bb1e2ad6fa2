"""Raw text in, finished summaries out."""

import math
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, overload

from .corpora.records import ReadOptions
from .pipelines.base import Pipeline
from .pipelines.baselines import BASELINES, Baseline
from .text.errors import InputError
from .text.files import MAX_DOCUMENT_CHARACTERS, too_long
from .text.summary import Summary, Trace

Document = str | os.PathLike[str]

WINDOW = 512  # documents that are read ahead and sorted by length
_WINDOW_CHARACTERS = 20_000_000
MAX_TRACED_CHARACTERS = 20_000  # in a summary


class Summarizer:
    """A model or a baseline, ready to summarize. Get one from `Summarizer.load`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @classmethod
    def load(
        cls, model: Document, precision: str = "auto", device: str | None = None
    ) -> "Summarizer":
        """Open a model folder, or the baseline `lead` or `textrank`.

        `device` is `cpu`, one GPU such as `cuda:1`, or several between commas. By default, and
        with `cuda`, large jobs spread over every visible GPU.
        """
        if isinstance(model, str) and model in BASELINES:
            return cls(Baseline(model))
        # Only these import torch.
        from .pipelines.rewriting import ExtractAndRewrite
        from .pipelines.whole import WholeDocument
        from .pipelines.writing import choose_devices
        from .storage.model_folder import ModelFolder

        devices, folder = choose_devices(device), ModelFolder.load(Path(model))
        pipeline = ExtractAndRewrite if folder.extractor else WholeDocument
        return cls(pipeline(folder, devices, precision))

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
        texts = list(_texts(documents))  # a bad document is refused before any work is done
        summaries = list(self._summaries(texts, options, WINDOW, most_load=math.inf))
        return summaries[0] if isinstance(documents, str) else summaries

    def stream(
        self, documents: Document | Iterable[Document], window: int = WINDOW, **options: Any
    ) -> Iterator[Summary]:
        """Yield summaries in order, reading at most `window` documents ahead.

        A string is a document's text. A `Path` is a text file, or a table with a document in each
        row. `options` override the model's own. If a document cannot be read, all those before it
        are summarized before the error is raised.
        """
        return self._summaries(_texts(documents), options, window, most_load=1)

    def trace(self, document: Document, summary: str) -> Trace:
        """The sources of a summary that anyone wrote, and its names and numbers that have none."""
        texts = list(islice(_texts([document]), 2))
        if len(texts) != 1:
            raise InputError(f"{document} must hold one document; trace each row by itself")
        return self.pipeline.trace(texts, check_summary(summary), bool)[0]

    def _summaries(
        self, texts: Iterable[str], choices: dict[str, Any], most_texts: int, most_load: float
    ) -> Iterator[Summary]:
        options = self.pipeline.options.with_choices(**choices)
        for window in self._windows(texts, most_texts, most_load):
            yield from self.pipeline.summarize(window, options, bool)

    def _windows(self, texts: Iterable[str], most: int, most_load: float) -> Iterator[list[str]]:
        window: list[str] = []
        characters, load = 0, 0.0
        try:
            for text in texts:
                window.append(text)
                characters, load = characters + len(text), load + self.pipeline.load_of(text)
                if len(window) >= most or characters >= _WINDOW_CHARACTERS or load >= most_load:
                    yield window
                    window, characters, load = [], 0, 0.0
        except (InputError, OSError):
            yield window
            raise
        yield window


def _texts(documents: Document | Iterable[Document]) -> Iterator[str]:
    items = [documents] if isinstance(documents, (str, os.PathLike)) else documents
    for number, document in enumerate(items, 1):
        if isinstance(document, os.PathLike):
            from .corpora.reading import read_documents  # its libraries are slow to import

            yield from read_documents(Path(document), False, ReadOptions())
        else:
            yield check_text(document, f"document {number}")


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

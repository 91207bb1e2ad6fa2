"""A text to summarize, and what its summary should say about where it came from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TypeVar

from ..text.summary import Summary

Result = TypeVar("Result", bound=Summary)
PARAGRAPH_BREAK = "\n\n"


@dataclass(frozen=True)
class Document:
    text: str
    id: str | None = None
    file: str | None = None
    is_extracted: bool = False  # the user has no copy of this text, so results carry it
    pages: Sequence[tuple[int, int]] = ()  # each offset at which the page changes, and the page
    warnings: Sequence[str] = ()
    error: str | None = None  # why the file could not be read; the text is then empty

    def page_at(self, offset: int) -> int:
        return self.pages[bisect_right(self.pages, offset, key=itemgetter(0)) - 1][1]

    def label(self, result: Result) -> Result:
        """The summary of this text, with its name and its pages."""
        evidence = result.evidence
        if self.pages:
            evidence = [
                replace(
                    each, sources=[replace(s, page=self.page_at(s.span[0])) for s in each.sources]
                )
                for each in evidence
            ]
        return replace(
            result,
            id=self.id,
            file=self.file,
            error=self.error,
            document=self.text if self.is_extracted else None,
            warnings=[*self.warnings, *result.warnings],
            evidence=evidence,
        )

"""Pointer-generator summarization for fairseq.

This module stays free of torch so that the text scripts start at once. Given ``--user-dir``,
fairseq imports the ``tasks`` and ``models`` folders itself, and that registers everything.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .summarizer import Summarizer

__all__ = ["Summarizer"]


def __getattr__(name: str) -> object:
    if name != "Summarizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .summarizer import Summarizer

    return Summarizer

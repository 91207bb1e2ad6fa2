"""Pointer-generator summarization for fairseq.

This module stays free of torch so that the text scripts start at once. Given ``--user-dir``,
fairseq imports the ``tasks`` and ``models`` folders itself, and that registers everything.
"""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .summarizer import Summarizer

__all__ = ["Summarizer"]


def __getattr__(name: str) -> object:
    if name != "Summarizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # If the root logger has no handler, importing fairseq turns on debug output for everyone.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        from .summarizer import Summarizer
    finally:
        logging.root.removeHandler(placeholder)
    return Summarizer

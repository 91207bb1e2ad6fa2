"""Extracting sentences, then rewriting each (Chen and Bansal 2018)."""

from .extractor import SentenceExtractor
from .model import RewriterPointerGenerator

__all__ = ["RewriterPointerGenerator", "SentenceExtractor"]

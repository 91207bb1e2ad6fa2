"""Showing how far the summarizing of long documents has come."""

import sys
from typing import Any


class SectionBar:
    """A pipeline's `Progress`, on a terminal. The bar is there only while sections are at work."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, done: int, planned: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=planned, unit=" sections", leave=False, smoothing=0)
        self._bar.total = planned
        self._bar.update(done - self._bar.n)
        if done == planned:
            self._bar.close()
            self._bar = None

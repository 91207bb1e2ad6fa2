"""What the readers of tables share."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from ..text.errors import InputError

Rows = Iterator[list[Any]]  # the header first

HEADER_ROWS = 20  # titles and notes may stand above the header


def unreadable(path: Path, kind: str, error: Exception) -> InputError:
    reason = " ".join(str(error).split())[:200]
    return InputError(f"{path} is not a readable {kind} ({reason}); save it again")


def without_gaps(header: list[str], rows: Rows) -> Rows:
    """For the formats that people edit: a blank row has no cells, and the header comes once."""
    yield header
    blanks = 0
    for row in rows:
        if not any(map(str.strip, row)):
            blanks += 1
        elif row != header:  # as when files were joined with cat
            # With one column, a blank row between others is the only way to write an empty text.
            yield from repeat([""] if len(header) == 1 else [], blanks)
            blanks = 0
            yield row
    yield from repeat([], blanks)

"""The files below a folder, in an order that is the same on every machine."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_CLUTTER = re.compile(r"[.].*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE | re.DOTALL)


def _as_people_sort(path: Path) -> tuple[list[str], str]:
    """Whatever the letter case, and with 2 before 10."""
    parts = re.split("([0-9]+)", path.name.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], path.name


def _belongs_to_a_page(path: Path) -> bool:
    """A browser saves the pictures and scripts of NAME.html in NAME_files."""
    page = path.name.removesuffix("_files")
    return page != path.name and any(
        Path(path.parent, page + x).exists() for x in (".html", ".htm")
    )


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Without hidden files, and those that systems and programs keep for themselves.

    A folder that cannot be listed comes as if it were a file, so that reading it gives the reason.
    """
    real = folder.resolve()
    if real in above:  # a link leads in a circle
        return
    for path in sorted(folder.iterdir(), key=_as_people_sort):
        if _CLUTTER.fullmatch(path.name) or _belongs_to_a_page(path):
            continue
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from walk(path, (*above, real))
        else:
            yield path

"""Checking files against their SHA-256. A large one is read again only once it has been touched."""

import hashlib
from contextlib import suppress
from pathlib import Path

from .location import cache_folder

_LARGE_BYTES = 64 * 2**20


def digest(path: Path) -> str:
    hashed = hashlib.sha256()
    with open(path, "rb") as stream:
        while block := stream.read(2**20):
            hashed.update(block)
    return hashed.hexdigest()


def _fingerprint(path: Path, expected: str) -> str:
    """Unlike the time of modification, the time of change cannot be set back."""
    status = path.stat()
    facts = (expected, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def is_intact(path: Path, expected: str) -> bool:
    if path.stat().st_size < _LARGE_BYTES:
        return digest(path) == expected
    mark = cache_folder() / "checked" / _fingerprint(path, expected)
    with suppress(OSError):
        if mark.exists():
            return True
    if digest(path) != expected:
        return False
    with suppress(OSError):  # without a cache to write to, it is read at each load
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return True

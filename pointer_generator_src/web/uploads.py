"""Files from a client. Each is read in a process of its own, which can be stopped, and whose crash
harms nobody else. A file is on disk only while it is read.
"""

import asyncio
import json
import re
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

from ..text.errors import InputError
from . import schema

_AT_ONCE = 2
_SUFFIX = re.compile(r"(\.\w{1,10})?\Z", re.ASCII)  # all that a reader needs of a name
_PACKAGE_PARENT = Path(__file__).parents[2]


class Uploads:
    def __init__(self) -> None:
        self._readers = asyncio.Semaphore(_AT_ONCE)

    async def read(self, name: str, content: bytes) -> bytes:
        """A list of `schema.Upload`, as JSON."""
        async with self._readers:
            with tempfile.TemporaryDirectory(prefix="pgsum-upload-") as folder:
                path = Path(folder) / f"uploaded-file{_SUFFIX.findall(name)[0]}"
                await asyncio.to_thread(path.write_bytes, content)
                return await _read_apart(path, name)


async def _read_apart(path: Path, name: str) -> bytes:
    limits = {
        "memory": schema.READING_BYTES,
        "texts": schema.MAX_TEXTS,
        "characters": schema.MAX_CHARACTERS,
    }
    job = json.dumps({"path": str(path), "name": name, **limits}).encode()
    command = (sys.executable, "-m", f"{__package__}.reading")
    # What a library prints about a file could quote it, and the server logs no text.
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=_PACKAGE_PARENT
    )
    try:
        printed, _ = await asyncio.wait_for(process.communicate(job), schema.READING_SECONDS)
    except asyncio.TimeoutError:
        raise InputError(
            f"{name} takes over {schema.READING_SECONDS} seconds to read; split it, or use pgsum "
            "summarize"
        ) from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise InputError(f"{name} is damaged, or needs too much memory; save it again, or split it")
    if not printed.startswith(b"["):
        raise InputError(json.loads(printed))
    return printed

"""An output of one line for each document, which keeps its finished lines if the run stops."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from .errors import InputError, warn
from .outputs import final_place, mark_as_ours, naming, require_replaceable

Note = dict[str, Any]


class PartialOutput:
    """OUT.partial holds the finished lines. OUT.partial.index has an entry for each of them.

    An entry holds a digest of the job, the document and the line, and the caller's note. So a line
    is used again only if it is whole, and if this run would have made it in the same way.
    """

    def __init__(self, lines: BinaryIO, index: BinaryIO, job: str, overwrite: bool) -> None:
        self._lines, self._index, self._overwrite = lines, index, overwrite
        self._job = hashlib.sha256(job.encode(errors="replace")).digest()
        self.count = 0

    def _digest(self, document: str, line: bytes) -> str:
        document_digest = hashlib.sha256(document.encode(errors="replace")).digest()
        return hashlib.sha256(self._job + document_digest + line).hexdigest()[:32]

    def recall(self, document: str) -> Note | None:
        """The note that an earlier run kept for the next document. After None, call `write`."""
        places = self._lines.tell(), self._index.tell()
        line, entry = self._lines.readline(), self._index.readline()
        digest, _, note = entry.partition(b" ")
        if entry.endswith(b"\n") and digest.decode("latin-1") == self._digest(document, line):
            self.count += 1
            return json.loads(note)
        if line and not self.count and not self._overwrite:
            raise InputError(
                f"{self._lines.name} holds unfinished work for other documents or settings; run "
                "that command again to finish it, or pass --overwrite to start afresh"
            )
        self._lines.seek(places[0])
        self._index.seek(places[1])
        self.drop_rest()
        return None

    def drop_rest(self) -> None:
        self._lines.truncate()
        self._index.truncate()

    def write(self, document: str, text: str, note: Note) -> None:
        line = f"{text}\n".encode()
        entry = f"{self._digest(document, line)} {json.dumps(note, default=vars)}\n"
        for stream, data in ((self._index, entry.encode()), (self._lines, line)):
            stream.write(data)
            stream.flush()
        self.count += 1


@contextmanager
def resumable_output(
    path: Path, job: str, overwrite: bool, convert: Callable[[Path, Path], None] | None = None
) -> Iterator[PartialOutput]:
    """`job` is all that decides a document's line, apart from the document.

    If the output is not those lines themselves, `convert` reads their file and writes another.
    """
    final = final_place(path)
    partial = final.with_name(f"{final.name}.partial")
    index = final.with_name(f"{partial.name}.index")
    whole = final.with_name(f"{partial.name}.converted") if convert else partial
    with naming(path, partial):
        for file in (partial, index):
            file.touch()
        with open(partial, "r+b") as lines, open(index, "r+b") as entries:
            _lock(entries, path)
            if final.exists():
                shutil.copymode(final, partial)
            output = PartialOutput(lines, entries, job, overwrite)
            try:
                yield output
                if not output.count:  # no document has shown whose lines these are
                    output.recall("")
                output.drop_rest()
                if convert:
                    whole.touch()
                    shutil.copymode(partial, whole)
                    convert(partial, whole)
                if not overwrite:
                    require_replaceable(path, whole)
            except BaseException:
                if convert:
                    whole.unlink(missing_ok=True)
                if output.count:
                    warn(
                        f"the first {output.count:,} results are kept in {partial}; the same "
                        "command goes on from there"
                    )
                elif not partial.stat().st_size:
                    partial.unlink()
                    index.unlink()
                raise
            mark_as_ours(whole)
            whole.replace(final)
            partial.unlink(missing_ok=True)
            index.unlink()


def _lock(stream: BinaryIO, path: Path) -> None:
    with suppress(OSError):  # some file systems have no locks
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing {path}; wait for it, or stop it") from None

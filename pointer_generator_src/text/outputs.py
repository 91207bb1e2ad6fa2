"""Writing outputs whole or not at all, and the one rule for a path that already exists.

Nothing is replaced without `--overwrite`, unless that loses nothing: the old content is the same
or empty, or it is a single file that we wrote and nobody has changed since.
"""

import errno
import filecmp
import os
import shutil
from argparse import ArgumentParser
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from .errors import InputError
from .files import PathLike

_MARK = "user.pgsum.output"  # an extended attribute; where there are none, no file is known as ours


class WouldOverwriteError(InputError):
    def __init__(self, path: PathLike) -> None:
        super().__init__(
            f"{path} exists, and its content would be lost; choose another name, or pass "
            "--overwrite to replace it"
        )


def add_overwrite_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an output that exists")


def _signature(path: Path) -> bytes:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()


def mark_as_ours(path: Path) -> None:
    with suppress(OSError, AttributeError):
        os.setxattr(path, _MARK, _signature(path))


def _is_ours(path: Path) -> bool:
    with suppress(OSError, AttributeError):
        return os.getxattr(path, _MARK) == _signature(path)
    return False


def _loses_content(old: Path, new: Path | None) -> bool:
    if not old.is_file() or not old.stat().st_size:
        return False
    return not (new and new.is_file() and filecmp.cmp(old, new, shallow=False))


def require_replaceable(path: PathLike, new: Path | None = None) -> None:
    """The rule for a single file. Before slow work, it is applied without the `new` content."""
    if not is_stream(path) and not _is_ours(Path(path)) and _loses_content(Path(path), new):
        raise WouldOverwriteError(path)


def is_stream(path: PathLike) -> bool:
    """A pipe, a terminal or an inherited descriptor: nothing can be renamed onto it."""
    if os.fspath(path).startswith(("/dev/fd/", "/dev/std", "/proc/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def refuse_overwriting(
    inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]
) -> None:
    """Stop if an output is, under any name, one of the inputs or another output."""

    def identity(path: PathLike) -> object:
        if not os.path.exists(path):
            return os.path.realpath(path)
        status = os.stat(path)
        return (status.st_dev, status.st_ino) if os.path.isfile(path) else object()

    taken = {identity(path): path for path in inputs if path is not None}
    for path in outputs:
        if path is not None:
            key = identity(path)
            if key in taken:
                raise InputError(
                    f"writing {path} would overwrite {taken[key]}; give it another name"
                )
            taken[key] = path


@contextmanager
def naming(path: PathLike, draft: Path) -> Iterator[None]:
    """A failed write names no file, or the `draft`, which the user has never heard of."""
    try:
        yield
    except OSError as error:
        is_about_draft = bool(error.filename) and os.fspath(error.filename).startswith(str(draft))
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if is_about_draft or not error.filename:
                raise OSError(error.errno, f"{error.strerror}; free some space", path) from None
        elif is_about_draft and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            reason = f"{error.strerror}; choose a folder that you can write to"
            raise OSError(error.errno, reason, path) from None
        raise


def free_name(path: Path) -> Path:
    """The first of PATH.1, PATH.2 and so on that does not exist."""
    names = (Path(f"{path}.{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def move_aside(path: Path) -> Path:
    return path.rename(free_name(path))


def final_place(path: PathLike) -> Path:
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {final.parent} does not exist")
    return final


def _draft_of(final: Path) -> Path:
    return final.with_name(f".{final.name}.{os.getpid()}.partial")


@contextmanager
def _drafts(paths: list[PathLike], checks: bool, marks: bool) -> Iterator[list[TextIO]]:
    """Neither a full disk nor a refusal leaves some of the files new and others old."""
    files = {path: _draft_of(final_place(path)) for path in paths if not is_stream(path)}
    try:
        with ExitStack() as stack:
            outputs: list[Any] = []
            for path in paths:
                if path in files:
                    stack.enter_context(naming(path, files[path]))
                target, mode = (files[path], "w") if path in files else (path, "a")
                stream = open(target, mode, encoding="utf-8", newline="\n")  # noqa: SIM115
                outputs.append(stack.enter_context(stream))
                if path in files and os.path.exists(path):
                    shutil.copymode(path, target)
            yield outputs
        for path, draft in files.items() if checks else ():
            require_replaceable(path, draft)
        for path, draft in files.items():
            if marks:
                mark_as_ours(draft)
            draft.replace(final_place(path))
    finally:
        for draft in files.values():
            with suppress(OSError):
                draft.unlink()


@contextmanager
def output_files(paths: Iterable[PathLike], overwrite: bool) -> Iterator[list[TextIO]]:
    """Files that a user named. They take their names only if the block ends without an error."""
    with _drafts(list(paths), checks=not overwrite, marks=True) as outputs:
        yield outputs


@contextmanager
def output_file(path: PathLike, overwrite: bool) -> Iterator[TextIO]:
    with output_files([path], overwrite) as (output,):
        yield output


@contextmanager
def working_files(paths: Iterable[PathLike]) -> Iterator[list[TextIO]]:
    """Like `output_files`, inside a draft folder, where anything may be replaced."""
    with _drafts(list(paths), checks=False, marks=False) as outputs:
        yield outputs


@contextmanager
def working_file(path: PathLike) -> Iterator[TextIO]:
    with working_files([path]) as (output,):
        yield output


@contextmanager
def _draft_folder(path: PathLike, draft: Path) -> Iterator[None]:
    try:
        with naming(path, draft):
            draft.mkdir(parents=True)
            yield
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def output_into_folder(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a draft folder, whose files move into the folder `path` once all are written."""
    draft = _draft_of(path / "files")
    with _draft_folder(path, draft):
        yield draft
        names = [file.relative_to(draft) for file in sorted(draft.rglob("*")) if file.is_file()]
        for name in names:
            if not overwrite and _loses_content(path / name, draft / name):
                raise WouldOverwriteError(path / name)
        for name in names:
            (path / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(path / name)


@contextmanager
def output_folder(path: PathLike, overwrite: bool, ours: Container[str] = ()) -> Iterator[Path]:
    """Like `output_into_folder`, but the whole folder changes at once.

    Of the old files, it keeps those that are neither written again nor among `ours`.
    """
    final = Path(path).resolve()
    draft = _draft_of(final)
    with _draft_folder(path, draft):
        yield draft
        old_names = os.listdir(final) if final.exists() else []
        replaced = [name for name in old_names if name in ours or (draft / name).exists()]
        if not overwrite and any(_loses_content(final / name, draft / name) for name in replaced):
            raise WouldOverwriteError(path)
        old = draft.with_suffix(".old")
        if final.exists():
            final.rename(old)
        draft.rename(final)
        for name in set(old_names) - set(replaced):  # whatever the user put there stays
            (old / name).rename(final / name)
        shutil.rmtree(old, ignore_errors=True)

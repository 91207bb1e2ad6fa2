"""Opening a model by its name. One from the hub is imported once, into the user's cache."""

import os
import re
import sys
from pathlib import Path

from ..options import DEFAULT_MODEL
from ..text.errors import InputError
from ..text.files import PathLike
from .location import cache_folder
from .model_folder import ModelFolder, is_model_folder

_HUB_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)


def _is_hub_name(model: PathLike) -> bool:
    """`run/model` looks like one too, and must not be sent out if training has not made it yet."""
    name = _HUB_NAME.fullmatch(model) if isinstance(model, str) else None
    if name is None or os.path.exists(model):
        return False
    return model == DEFAULT_MODEL or not (os.path.exists(name[1]) or name[0].endswith("/model"))


def _import_once(name: str, path: Path) -> None:
    from filelock import FileLock

    from .pretrained import import_bart

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{path}.lock").acquire()
    except OSError as error:
        raise InputError(
            f"cannot keep {name} in {path.parent} ({error.strerror}); set PGSUM_CACHE to a folder "
            "that you can write to"
        ) from None
    with lock:
        if not is_model_folder(path):  # or another process has just done it
            print(f"setting up {name}, once, in {path}", file=sys.stderr)
            import_bart(name).save(path)


def open_model(model: PathLike) -> ModelFolder:
    if not _is_hub_name(model):
        return ModelFolder.load(Path(model))
    path = cache_folder() / "models" / str(model).replace("/", "--")
    if not is_model_folder(path):
        _import_once(str(model), path)
    try:
        return ModelFolder.load(path)
    except InputError as error:
        raise InputError(f"{error}, or delete the folder, and it is set up afresh") from None

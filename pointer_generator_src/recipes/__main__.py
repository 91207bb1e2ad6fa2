"""`python -m pointer_generator_src.recipes STEP ARGUMENTS...`, which is `bookkeeping` in bash."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from ..text.errors import plain_errors
from .processes import supervise
from .settings import overrides


def show_settings(name: str, preset_file: str) -> None:
    changes = overrides(Path(preset_file), os.environ)
    print(f"preset {name}", *changes, sep=", ")


STEPS: dict[str, Callable[..., None]] = {
    "supervise": lambda *command: sys.exit(supervise(command)),
    "show-settings": show_settings,
}

if __name__ == "__main__":
    with plain_errors():
        STEPS[sys.argv[1]](*sys.argv[2:])

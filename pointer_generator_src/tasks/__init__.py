"""Our fairseq task. Importing this package registers it, and all else that is ours."""

from .. import training  # noqa: F401
from .pointer_generator import PointerGeneratorTask

__all__ = ["PointerGeneratorTask"]

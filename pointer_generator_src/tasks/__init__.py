"""Our fairseq tasks. Importing this package registers them, and all else that is ours."""

from .. import models, training  # noqa: F401
from .extraction import ExtractionTask, ReinforcementTask
from .pointer_generator import PointerGeneratorTask

__all__ = ["ExtractionTask", "PointerGeneratorTask", "ReinforcementTask"]

"""Our fairseq task. Importing this package registers it, and the models too."""

from .pointer_generator import PointerGeneratorTask

__all__ = ["PointerGeneratorTask"]

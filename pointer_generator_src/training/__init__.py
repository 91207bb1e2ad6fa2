"""Our criterion and optimizer. Importing this package registers them with fairseq."""

from .criterion import PointerGeneratorCriterion
from .optimizer import FusedAdam

__all__ = ["FusedAdam", "PointerGeneratorCriterion"]

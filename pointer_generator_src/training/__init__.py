"""Our criterion, optimizer and schedule. Importing this package registers them with fairseq."""

from .criterion import PointerGeneratorCriterion
from .optimizer import FusedAdagrad, FusedAdam
from .schedule import BudgetSchedule

__all__ = ["BudgetSchedule", "FusedAdagrad", "FusedAdam", "PointerGeneratorCriterion"]

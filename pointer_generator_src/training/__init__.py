"""Our criteria, optimizers and schedule. Importing this package registers them with fairseq."""

from .criterion import PointerGeneratorCriterion
from .extraction import ActorCriticCriterion, SentenceLabelsCriterion
from .optimizer import FusedAdagrad, FusedAdam
from .schedule import BudgetSchedule

__all__ = [
    "ActorCriticCriterion",
    "BudgetSchedule",
    "FusedAdagrad",
    "FusedAdam",
    "PointerGeneratorCriterion",
    "SentenceLabelsCriterion",
]

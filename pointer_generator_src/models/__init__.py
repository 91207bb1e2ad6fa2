"""The networks. Importing this package registers them with fairseq."""

from . import transformer
from .checkpoints import allow_fairseq_checkpoints

__all__ = ["transformer"]

allow_fairseq_checkpoints()

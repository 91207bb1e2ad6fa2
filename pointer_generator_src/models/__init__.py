"""Our networks as fairseq's models. Importing this package registers them."""

from ..storage.pickles import allow_fairseq_checkpoints
from . import extractor, recurrent, transformer  # noqa: F401

allow_fairseq_checkpoints()

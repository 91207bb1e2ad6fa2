"""The networks. Importing this package registers them with fairseq."""

from .checkpoints import allow_fairseq_checkpoints
from .family import PointerModel
from .lstm import LSTMPointerGenerator
from .rewriter import RewriterPointerGenerator
from .transformer import TransformerPointerGenerator

FAMILIES: dict[str, type[PointerModel]] = {
    model.family: model
    for model in (TransformerPointerGenerator, LSTMPointerGenerator, RewriterPointerGenerator)
}

allow_fairseq_checkpoints()

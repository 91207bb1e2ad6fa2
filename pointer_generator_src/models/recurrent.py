"""`lstm_pointer_generator` and `rewriter_pointer_generator`."""

from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from ..networks.lstm.network import LSTMNetwork
from ..networks.rewriter.network import RewriterNetwork
from .family import PointerModel, make_training_safe

_COVERAGE_KEY = "decoder.coverage_vector"


class RecurrentModel(PointerModel):
    def set_num_updates(self, num_updates: int) -> None:
        self.decoder.core.sampling_rate = self.settings.sampling_rate(num_updates)


@register_model(LSTMNetwork.family)
class LSTMPointerGenerator(RecurrentModel):
    Network = LSTMNetwork

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        if self.settings.coverage:  # it may be new, for a second phase
            state_dict.setdefault(_COVERAGE_KEY, self.decoder.coverage_vector.detach())
        elif _COVERAGE_KEY in state_dict:
            raise ValueError("the checkpoint was trained with coverage; add --coverage")


@register_model(RewriterNetwork.family)
class RewriterPointerGenerator(RecurrentModel):
    Network = RewriterNetwork


for _name in (LSTMNetwork.family, RewriterNetwork.family):
    register_model_architecture(_name, _name)(make_training_safe)

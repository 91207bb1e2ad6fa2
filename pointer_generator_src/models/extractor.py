"""`sentence_extractor`."""

from argparse import ArgumentParser
from typing import Any

from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..networks.allocator import reuse_freed_memory
from ..networks.rewriter.extractor import ExtractorSettings, Picks, SentenceExtractor
from ..text.declaring import add_flags, declared, from_flags
from .adapters import Adapter
from .dictionary import count_markers, stamp_dictionary
from .family import make_training_safe

NAME = "sentence_extractor"


@register_model(NAME)
class ExtractorModel(Adapter, BaseFairseqModel):
    settings: ExtractorSettings

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add_flags(parser, declared(ExtractorSettings))

    @classmethod
    def build_model(cls, args: Any, task: FairseqTask) -> "ExtractorModel":
        dictionary, model = task.target_dictionary, cls()
        stamp_dictionary(args, dictionary)
        reuse_freed_memory()
        model.settings = from_flags(ExtractorSettings, args)
        words = len(dictionary) - count_markers(dictionary, None, False)
        model.adopt(SentenceExtractor(model.settings, words))
        return model

    def forward(self, **inputs: Any) -> Picks:
        return self.core(**inputs)

    def set_num_updates(self, num_updates: int) -> None:
        """fairseq's version walks every submodule at each update."""

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        if self.settings.learned_stop and "stop" not in state_dict:  # from the supervised stage
            state_dict.update(self.state_dict() | state_dict)
        elif "stop" in state_dict and not self.settings.learned_stop:
            raise ValueError("the checkpoint has a learned stop; add --learned-stop")


register_model_architecture(NAME, NAME)(make_training_safe)

"""`lstm_pointer_generator`, as fairseq sees it."""

from argparse import ArgumentParser
from dataclasses import MISSING, fields
from typing import Any, ClassVar

from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..dictionary import build_embedding
from ..family import PointerModel, make_training_safe
from .decoder import Decoder
from .encoder import Encoder
from .settings import SCHEDULES, LSTMSettings, RecurrentSettings

NAME = "lstm_pointer_generator"
_COVERAGE_KEY = "decoder.coverage_vector"


class RecurrentModel(PointerModel):
    Decoder: ClassVar[Any]

    def __init__(self, settings: RecurrentSettings, dictionary: Dictionary) -> None:
        embedding = build_embedding(
            dictionary, settings.source_position_markers, settings.embed_dim
        )
        super().__init__(
            Encoder(settings, dictionary, embedding), self.Decoder(settings, dictionary, embedding)
        )
        self.settings = settings

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add = parser.add_argument
        add("--embed-dim", type=int, metavar="N", help="the width of the embedding (128)")
        add("--hidden-size", type=int, metavar="N", help="the width of each LSTM (256)")
        add("--dropout", type=float, metavar="P", help="on embeddings and LSTM outputs (0)")
        add(
            "--scheduled-sampling",
            type=float,
            metavar="P",
            help="the final rate at which the decoder is fed its own previous word (0)",
        )
        add(
            "--scheduled-sampling-updates",
            type=int,
            metavar="N",
            help="the updates over which that rate rises (10000)",
        )
        add("--scheduled-sampling-schedule", choices=SCHEDULES, help="how it rises (linear)")

    @classmethod
    def complete_arguments(cls, args: Any, task: FairseqTask) -> None:
        super().complete_arguments(args, task)
        cls.apply_defaults(args)

    @classmethod
    def apply_defaults(cls, args: Any) -> None:
        for field in fields(cls.Settings):
            if field.default is not MISSING and not field.name.startswith("max_"):
                setattr(args, field.name, getattr(args, field.name, field.default))
        make_training_safe(args)

    @property
    def width(self) -> int:
        return self.settings.hidden_size

    def set_num_updates(self, num_updates: int) -> None:
        self.decoder.sampling_rate = self.settings.sampling_rate(num_updates)


@register_model(NAME)
class LSTMPointerGenerator(RecurrentModel):
    family, Settings, Decoder = NAME, LSTMSettings, Decoder

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add = parser.add_argument
        add("--coverage", action="store_true", help="attention also sees its own earlier sum")
        add(
            "--share-decoder-input-output-embed",
            action="store_true",
            help="compute the logits with the embedding",
        )

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        if self.settings.coverage:  # it may be new, for a second phase
            state_dict.setdefault(_COVERAGE_KEY, self.decoder.coverage_vector.detach())
        elif _COVERAGE_KEY in state_dict:
            raise ValueError("the checkpoint was trained with coverage; add --coverage")


register_model_architecture(NAME, NAME)(LSTMPointerGenerator.apply_defaults)

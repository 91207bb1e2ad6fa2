"""The flags of `--task pointer_generator`."""

from dataclasses import dataclass, field

from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from ..decoding.options import PRECISIONS


@dataclass
class PointerGeneratorConfig(TranslationConfig):
    eval_rouge: bool = field(
        default=False,
        metadata={"help": "validate with ROUGE on restored text; --eval-bleu-args sets the search"},
    )
    rouge_sample: int = field(
        default=0,
        metadata={"help": "without --eval-rouge, log the ROUGE of this many greedy summaries"},
    )
    allow_unk: bool = field(
        default=False, metadata={"help": "let search write <unk>, at the cost of --unkpen"}
    )
    precision: str = field(
        default="auto", metadata={"help": f"for generation: {', '.join(PRECISIONS)}"}
    )
    faithful: bool = field(
        default=False,
        metadata={"help": "write a number, a name or an address only if the document holds it"},
    )
    fit_min_len: bool = field(
        default=False,
        metadata={"help": "--min-len gives way on a short document, as a model folder's does"},
    )
    diversity: float = field(
        default=0.0,
        metadata={"help": "a beam's child of rank r loses r times this"},
    )
    init_model: str = field(
        default="", metadata={"help": "a model folder to fine-tune; it sets the model's sizes"}
    )
    freeze_embeddings: bool = field(
        default=False, metadata={"help": "do not train the token embeddings of --init-model"}
    )
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")

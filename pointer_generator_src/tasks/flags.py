"""The flags of `--task pointer_generator`."""

from dataclasses import dataclass, make_dataclass
from typing import Any

from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from ..options import PRECISIONS, TASK_OPTIONS
from ..text.declaring import option

_WithSearchOptions: Any = make_dataclass(
    "_WithSearchOptions",
    [(each.name, each.kind, option(each.default, each.help)) for each in TASK_OPTIONS],
    bases=(TranslationConfig,),
)


@dataclass
class PointerGeneratorConfig(_WithSearchOptions):
    eval_rouge: bool = option(False, "validate with ROUGE; --eval-bleu-args sets the search")
    rouge_sample: int = option(0, "without that, log the ROUGE of this many greedy summaries")
    allow_unk: bool = option(False, "let search write <unk>, at the cost of --unkpen")
    precision: str = option("auto", f"for generation: {', '.join(PRECISIONS)}")
    fit_min_len: bool = option(False, "--min-len gives way on a short document")
    init_model: str = option("", "a model folder to fine-tune; it sets the model's sizes")
    freeze_embeddings: bool = option(False, "do not train the token embeddings of --init-model")
    adapter_rank: int = option(
        0, "of --init-model, train only adapters of this rank, which is fast"
    )
    frozen_layers: int = option(0, "with those, train nothing in the encoder's lowest N layers")
    valid_pairs: int = option(0, "validate on at most this many pairs, from all over the split")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")

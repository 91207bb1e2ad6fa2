"""`--criterion pointer_generator`."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from omegaconf import II
from torch import Tensor

from ..pointer.loss import loss_terms


@dataclass
class PointerGeneratorCriterionConfig(FairseqDataclass):
    label_smoothing: float = field(
        default=0.0, metadata={"help": "the share of the loss spread over all reachable words"}
    )
    sentence_avg: bool = II("optimization.sentence_avg")


@register_criterion("pointer_generator", dataclass=PointerGeneratorCriterionConfig)
class PointerGeneratorCriterion(FairseqCriterion):
    """Cross-entropy, smoothed over the vocabulary and the markers of each document's own source."""

    def __init__(self, task: FairseqTask, label_smoothing: float, sentence_avg: bool) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise ValueError(f"--label-smoothing {label_smoothing} must be at least 0 and below 1")
        self.label_smoothing, self.sentence_avg = label_smoothing, sentence_avg
        self.never = (task.target_dictionary.bos(), task.target_dictionary.pad())

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        output, target = model(**sample["net_input"], unmixed=True), sample["target"]
        terms = loss_terms(output, target, self.never)
        real = target != self.padding_idx
        nll, uniform = (terms.nll * real).sum(), (terms.uniform * real).sum()
        loss = (1 - self.label_smoothing) * nll + self.label_smoothing * uniform
        size = len(target) if self.sentence_avg else sample["ntokens"]
        logged = {
            "loss": loss.detach(),
            "nll_loss": nll.detach(),
            "p_gen": (output.gate.detach()[..., 0].sigmoid() * real).sum(),
            "correct": ((terms.prediction == target) & real).sum(),
            "ntokens": sample["ntokens"],
            "nsentences": len(target),
            "sample_size": size,
        }
        return loss, size, logged

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        LabelSmoothedCrossEntropyCriterion.reduce_metrics(logging_outputs)  # loss, nll_loss, ppl
        tokens, p_gen, correct = (
            sum(output.get(key, 0) for output in logging_outputs)
            for key in ("ntokens", "p_gen", "correct")
        )
        metrics.log_scalar("p_gen", p_gen / tokens, tokens, round=3)
        metrics.log_scalar("accuracy", 100 * correct / tokens, tokens, round=2)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True

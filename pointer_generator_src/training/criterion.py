"""`--criterion pointer_generator`."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from omegaconf import II
from torch import Tensor

from ..pointer.coverage import coverage_loss
from ..pointer.loss import loss_terms
from ..pointer.selection import selection_loss
from ..text.declaring import option

_SELECTION_WEIGHT = 0.5


@dataclass
class PointerGeneratorCriterionConfig(FairseqDataclass):
    label_smoothing: float = option(0.0, "the share of the loss spread over all reachable words")
    coverage_weight: float = option(0.0, "the weight of the loss for pointing at a position again")
    average_per_example: bool = option(
        False, "give each summary the same weight, whatever its length"
    )
    sentence_avg: bool = II("optimization.sentence_avg")


@register_criterion("pointer_generator", dataclass=PointerGeneratorCriterionConfig)
class PointerGeneratorCriterion(FairseqCriterion):
    """Cross-entropy, smoothed over the vocabulary and the markers of each document's own source."""

    def __init__(
        self,
        task: FairseqTask,
        label_smoothing: float,
        sentence_avg: bool,
        coverage_weight: float = 0.0,
        average_per_example: bool = False,
    ) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise ValueError(f"--label-smoothing {label_smoothing} must be at least 0 and below 1")
        self.label_smoothing, self.sentence_avg = label_smoothing, sentence_avg
        if coverage_weight < 0:
            raise ValueError(f"--coverage-weight {coverage_weight} must be at least 0")
        self.coverage_weight, self.average_per_example = coverage_weight, average_per_example
        self.never = (task.target_dictionary.bos(), task.target_dictionary.pad())

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        output, target = model(**sample["net_input"], unmixed=True), sample["target"]
        terms = loss_terms(output, target, self.never)
        real = target != self.padding_idx
        losses = torch.lerp(terms.nll, terms.uniform, self.label_smoothing)
        logged = {}
        if self.coverage_weight:
            coverage = coverage_loss(output.attention)
            losses = losses + self.coverage_weight * coverage
            logged["coverage"] = (coverage.detach() * real).sum()
        weights = real / real.sum(1, keepdim=True) if self.average_per_example else real
        loss = (losses * weights).sum()
        if output.selection is not None:
            selecting = selection_loss(output.selection, output.source, target, self.padding_idx)
            selecting = selecting / real.sum(1) if self.average_per_example else selecting
            loss = loss + _SELECTION_WEIGHT * selecting.sum()
        size = len(target) if self.sentence_avg or self.average_per_example else sample["ntokens"]
        logged |= {
            "loss": loss.detach(),
            "nll_loss": (terms.nll.detach() * real).sum(),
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
        tokens, p_gen, correct, coverage = (
            sum(output.get(key, 0) for output in logging_outputs)
            for key in ("ntokens", "p_gen", "correct", "coverage")
        )
        metrics.log_scalar("p_gen", p_gen / tokens, tokens, round=3)
        metrics.log_scalar("accuracy", 100 * correct / tokens, tokens, round=2)
        if any("coverage" in output for output in logging_outputs):
            metrics.log_scalar("coverage", coverage / tokens, tokens, round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True

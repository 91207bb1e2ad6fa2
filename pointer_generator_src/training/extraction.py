"""The extractor's criteria (Chen and Bansal 2018, sections 3.1 and 3.2)."""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from torch import Tensor

from ..networks.rewriter.extractor import STOP
from ..text.declaring import option

Result = tuple[Tensor, int, dict[str, Any]]


class _Averaged(FairseqCriterion):
    """It logs `loss` for each step, and whatever is in `per_document` for each document."""

    per_document: tuple[str, ...] = ()

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        for name in ("loss", *cls.per_document):
            total, count = (
                sum(output[key] for output in logging_outputs)
                for key in (name, "sample_size" if name == "loss" else "nsentences")
            )
            metrics.log_scalar(name, total / count, count, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True

    @staticmethod
    def _result(loss: Tensor, steps: int, sample: dict[str, Any], **logged: Any) -> Result:
        sizes = {"ntokens": sample["ntokens"], "nsentences": len(sample["id"])}
        return (
            loss,
            steps,
            {"loss": loss.detach() / math.log(2), "sample_size": steps, **sizes, **logged},
        )


@register_criterion("sentence_labels")
class SentenceLabelsCriterion(_Averaged):
    """Teacher-forced cross-entropy."""

    per_document = ("accuracy",)

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Result:
        if model.settings.learned_stop:
            raise ValueError("--learned-stop needs --criterion actor_critic")
        labels = sample["labels"]
        picks, real = model(**sample["net_input"], labels=labels), labels != STOP
        accuracy = 100 * (((picks.best == labels) & real).sum(1) / real.sum(1)).sum()
        return self._result(
            -picks.log_probabilities.sum(), int(real.sum()), sample, accuracy=accuracy
        )


@dataclass
class ActorCriticConfig(FairseqDataclass):
    discount: float = option(0.95, "the worth of a reward one step later")


@register_criterion("actor_critic", dataclass=ActorCriticConfig)
class ActorCriticCriterion(_Averaged):
    """Advantage actor-critic. The task gives the rewards. Validation makes the likeliest choices.

    `reward` is the return from the first step, and `right_length` the percentage of documents
    that get as many sentences as their summaries have.
    """

    per_document = ("reward", "sentences", "right_length")

    def __init__(self, task: FairseqTask, discount: float) -> None:
        super().__init__(task)
        if not hasattr(task, "rewards"):
            raise ValueError("--criterion actor_critic needs --task sentence_reinforcement")
        self.discount = discount

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Result:
        if not model.settings.learned_stop:
            raise ValueError("--criterion actor_critic needs --learned-stop")
        picks = model(**sample["net_input"], judged=True)
        chosen = picks.as_lists()
        rewards = self.task.rewards(sample["pairs"], chosen, picks.sentences.device)
        returns = self._returns(rewards, picks.log_probabilities)
        real = F.pad(picks.sentences[:, :-1] != STOP, (1, 0), value=True)
        standard = (returns[real] - returns[real].mean()) / (returns[real].std() + 1e-7)
        advantage = standard - picks.values[real]
        loss = (advantage.square() - advantage.detach() * picks.log_probabilities[real]).sum()
        right = (len(a) == len(b.labels) for a, b in zip(chosen, sample["pairs"], strict=True))
        logged = {
            "reward": returns[:, 0].sum(),
            "sentences": sum(map(len, chosen)),
            "right_length": 100 * sum(right),
        }
        return self._result(loss, len(standard), sample, **logged)

    def _returns(self, rewards: list[list[float]], like: Tensor) -> Tensor:
        returns = torch.tensor([row + [0.0] * (like.size(1) + 1 - len(row)) for row in rewards])
        for step in reversed(range(like.size(1))):
            returns[:, step] += self.discount * returns[:, step + 1]
        return returns[:, :-1].to(like)

"""Our search behind the interface of fairseq's generators."""

import math
from dataclasses import replace
from typing import Any

import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator

from ..decoding.beams import Hypothesis
from ..decoding.workers import search_all
from ..models.family import PointerModel
from ..options import SearchOptions
from ..text.codec import PAD, UNK


def can_replace(stock: Any) -> bool:
    """Sampling, constraints, ensembles, alignments and the like stay with fairseq's generator."""
    return (
        type(stock) is SequenceGenerator
        and type(stock.search) is BeamSearch
        and stock.model.models_size == 1
        and isinstance(stock.model.single_model, PointerModel)
        and stock.lm_model is None
        and stock.temperature == 1
        and stock.unk_penalty >= 0
    )


class Generator:
    def __init__(self, stock: SequenceGenerator, fits_minimum: bool, **options: Any) -> None:
        """`options` are those that `stock` does not hold."""
        self.stock, self.eos = stock, stock.eos
        self.options = SearchOptions(
            beam=stock.beam_size,
            min_length=stock.min_len,
            max_length=stock.max_len_b,
            max_length_per_source_token=stock.max_len_a,
            length_penalty=stock.len_penalty if stock.normalize_scores else 0.0,
            unk_penalty=stock.unk_penalty,
            **options,
        )
        if fits_minimum:
            self.options = self.options.as_defaults()

    def generate(
        self, models: list[Any], sample: dict[str, Any], **extras: Any
    ) -> list[list[dict[str, Any]]]:
        if any(value is not None for value in extras.values()):  # such as a prefix
            return self.stock.generate(models, sample, **extras)
        rows = sample["net_input"]["src_tokens"].tolist()
        sources = [[index for index in row if index != PAD] for row in rows]
        found = search_all([models[0].network], sources, self.options, sample.get("checks", ()))
        return [list(map(as_fairseq, hypotheses)) for hypotheses in found]


def as_fairseq(hypothesis: Hypothesis) -> dict[str, Any]:
    return {
        "tokens": torch.tensor(hypothesis.tokens),
        "score": torch.tensor(hypothesis.score),
        "positional_scores": torch.tensor(hypothesis.log_probabilities),
        "attention": None,
        "alignment": None,
        "ours": hypothesis,
    }


def from_fairseq(found: dict[str, Any], limit: float) -> Hypothesis:
    """fairseq's generator does not say what would have followed the `limit`, so nothing is sure."""
    if "ours" in found:
        return found["ours"]
    tokens, scores = found["tokens"].tolist(), found["positional_scores"].tolist()
    stopped = len(tokens) > limit and scores[-1] < math.log(0.5)
    hypothesis = Hypothesis(float(found["score"]), tokens, scores, rows=[])
    return replace(hypothesis, following=UNK, stopped=True) if stopped else hypothesis


def length_limit(generator: Any, source_length: int) -> float:
    """The most tokens that a generator of fairseq's writes before the end token."""
    if not isinstance(generator, SequenceGenerator):
        return math.inf
    return min(
        int(generator.max_len_a * source_length + generator.max_len_b), generator.max_len - 1
    )

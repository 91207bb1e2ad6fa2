"""Our search behind the interface of fairseq's generators."""

from typing import Any

import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator

from ..decoding.options import SearchOptions
from ..decoding.workers import search_all
from ..models.family import PointerModel
from ..text.codec import PAD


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
    def __init__(
        self, stock: SequenceGenerator, nbest: int, no_repeat_ngram_size: int, diversity: float
    ) -> None:
        self.stock, self.eos = stock, stock.eos
        self.options = SearchOptions(
            beam=stock.beam_size,
            min_length=stock.min_len,
            max_length=stock.max_len_b,
            max_length_per_source_token=stock.max_len_a,
            length_penalty=stock.len_penalty if stock.normalize_scores else 0.0,
            no_repeat_ngram_size=no_repeat_ngram_size,
            unk_penalty=stock.unk_penalty,
            nbest=nbest,
            diversity=diversity,
        )

    def generate(
        self, models: list[Any], sample: dict[str, Any], **extras: Any
    ) -> list[list[dict[str, Any]]]:
        if any(value is not None for value in extras.values()):  # such as a prefix
            return self.stock.generate(models, sample, **extras)
        rows = sample["net_input"]["src_tokens"].tolist()
        sources = [[index for index in row if index != PAD] for row in rows]
        return [
            [
                {
                    "tokens": torch.tensor(hypothesis.tokens),
                    "score": torch.tensor(hypothesis.score),
                    "positional_scores": torch.tensor(hypothesis.log_probabilities),
                    "attention": None,
                    "alignment": None,
                }
                for hypothesis in hypotheses
            ]
            for hypotheses in search_all(models, sources, self.options, sample.get("guards", ()))
        ]

"""Binarized pairs, cut to what the model can read, with their raw text where there is any."""

from math import ceil
from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, LanguagePairDataset
from torch import Tensor

from ..text.codec import UNK

Texts = list[tuple[str, str]]


def _cut(ids: Tensor, limit: int) -> Tensor:
    return ids if len(ids) <= limit else torch.cat([ids[: limit - 1], ids[-1:]])


class SummaryDataset(BaseWrapperDataset):
    def __init__(
        self,
        pairs: LanguagePairDataset,
        limits: tuple[int, int],
        words: int,
        texts: Texts | None,
        sample: int = 0,
        most: int = 0,
    ) -> None:
        """`limits` count the end token. Ids from `words` on are markers.

        One batch also carries the texts of `sample` pairs from all over the split. If `most`
        is above 0, batches hold no more pairs than that in all.
        """
        super().__init__(pairs)
        self.limits, self.words, self.texts = limits, words, texts
        self.stride = ceil(len(pairs) / most) if most > 0 else 1
        self.sample = texts[:: max(1, len(texts) // sample)][:sample] if texts and sample else []
        # The wrapped dataset sorts and batches by these.
        pairs.src_sizes = np.minimum(pairs.src_sizes, limits[0])
        if pairs.tgt_sizes is not None:
            pairs.tgt_sizes = np.minimum(pairs.tgt_sizes, limits[1])

    def ordered_indices(self) -> np.ndarray:
        indices = self.dataset.ordered_indices()
        return indices[indices % self.stride == 0]

    def __getitem__(self, index: int) -> dict[str, Any]:
        example = self.dataset[index]
        source = example["source"] = _cut(example["source"], self.limits[0])
        if example["target"] is not None:
            target = _cut(example["target"], self.limits[1])
            # A marker whose word was cut from the source cannot be copied, or learnt.
            lost = (target >= self.words) & (target[:, None] != source).all(1)
            example["target"] = target.masked_fill(lost, UNK)
        return example

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if batch and self.texts is not None:
            indices = batch["id"].tolist()
            batch["texts"] = [self.texts[index] for index in indices]
            if self.sample and 0 in indices:  # so one batch of one process has it
                batch["sample"] = self.sample
        return batch

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.dataset.num_tokens_vec(indices)

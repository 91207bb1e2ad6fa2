"""`--task sentence_extraction` and `sentence_reinforcement`, the extractor's two stages."""

import os
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary, FairseqDataset
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import register_task
from omegaconf import II, MISSING
from torch.nn.utils.rnn import pad_sequence

from ..corpora.aligning import Aligned
from ..decoding.precision import set_precision_
from ..decoding.workers import search_all
from ..networks.rewriter.extractor import STOP
from ..networks.rewriter.reading import pack_documents
from ..storage.model_folder import ModelFolder
from ..text.codec import Codec
from ..text.declaring import option
from ..text.errors import InputError
from ..text.markers import split_words
from ..text.saved import load_tokenizer
from ..text.words import plain_words, rouge_1, rouge_l
from .batches import WholeBatches
from .validation import check_best_metric


class AlignedDataset(FairseqDataset):
    """A SPLIT.sentences file, of which only each line's offset and size are in memory."""

    def __init__(self, path: Path, codec: Codec, max_tokens: int | None) -> None:
        if not path.is_file():
            raise InputError(f"{path} is missing; prepare the data with EXTRACT=yes")
        self.path, self.codec = path, codec
        with open(path, "rb") as lines:
            measures = np.array([(len(line), line.count(b" ")) for line in lines])
        self.offsets = measures[:, 0].cumsum() - measures[:, 0]
        # Spaces are close enough to tokens. A document too long for a batch gets one to itself.
        self.sizes = measures[:, 1].clip(max=max_tokens or 2**62)

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> tuple[int, Aligned]:
        with open(self.path, "rb") as lines:
            lines.seek(self.offsets[index])
            return index, Aligned.parse(lines.readline())

    def num_tokens(self, index: int) -> int:
        return self.sizes[index]

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        order = np.random.permutation(len(self))  # fairseq has seeded this
        return order[self.sizes[order].argsort(kind="stable")]

    def collater(self, samples: list[tuple[int, Aligned]]) -> dict[str, Any]:
        if not samples:
            return {}
        indices, pairs = zip(*samples, strict=True)
        documents = pack_documents(
            [[self.codec.known_ids(split_words(text)) for text in pair.document] for pair in pairs]
        )
        return {
            "id": torch.tensor(indices),
            "ntokens": len(documents["tokens"]),
            "net_input": {"documents": documents},
            "labels": pad_sequence([torch.tensor(pair.labels) for pair in pairs], True, STOP),
            "pairs": pairs,
        }


@dataclass
class ExtractionConfig(FairseqDataclass):
    data: str = option(MISSING, "a folder with SPLIT.sentences files")
    max_tokens: int | None = II("dataset.max_tokens")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")


@register_task("sentence_extraction", dataclass=ExtractionConfig)
class ExtractionTask(WholeBatches):
    def __init__(self, cfg: ExtractionConfig, **_: Any) -> None:
        super().__init__(cfg)
        check_best_metric(cfg)
        self.dictionary = Dictionary.load(os.path.join(cfg.data, "dict.src.txt"))
        self.codec = Codec(load_tokenizer(Path(cfg.data)), self.dictionary.symbols, 0)

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    def load_dataset(self, split: str, *_: Any, **__: Any) -> None:
        path = Path(self.cfg.data, f"{split}.sentences")
        self.datasets[split] = AlignedDataset(path, self.codec, self.cfg.max_tokens)


@dataclass
class ReinforcementConfig(ExtractionConfig):
    rewriter: str = option("", "the model folder that rewrites sentences")


@register_task("sentence_reinforcement", dataclass=ReinforcementConfig)
class ReinforcementTask(ExtractionTask):
    """The rewriter is frozen and greedy."""

    def __init__(self, cfg: ReinforcementConfig, **_: Any) -> None:
        super().__init__(cfg)
        if not cfg.rewriter:
            raise InputError("--task sentence_reinforcement needs --rewriter MODEL")
        folder = ModelFolder.load(Path(cfg.rewriter))
        if folder.symbols != self.dictionary.symbols:
            raise InputError(f"{cfg.rewriter} was not trained on the dictionary of {cfg.data}")
        self.rewriter, self.options = folder.model, replace(folder.search, beam=1)
        self.codec.max_tokens = self.rewriter.settings.max_source_positions - 1
        self._device: torch.device | None = None

    def rewards(
        self, pairs: list[Aligned], chosen: list[list[int]], device: torch.device
    ) -> list[list[float]]:
        """For each document, what each of its chosen sentences earns, and then its stop."""
        if device != self._device:
            self._device = device
            set_precision_(self.rewriter.to(device), "auto")
        sources = [
            self.codec.encode_tokens(split_words(pair.document[index]))
            for pair, indices in zip(pairs, chosen, strict=True)
            for index in indices
        ]
        found = search_all([self.rewriter], [source.ids for source in sources], self.options)
        rewritten = (
            plain_words(self.codec.decode(best.tokens, source))
            for source, (best, *_) in zip(sources, found, strict=True)
        )
        rewards = []
        for pair, indices in zip(pairs, chosen, strict=True):
            written = [next(rewritten) for _ in indices]
            wanted = list(map(plain_words, pair.summary))
            each = list(map(rouge_l, written, wanted + [[]] * len(written)))
            rewards.append([*each, rouge_1([*chain(*written)], [*chain(*wanted)])])
        return rewards

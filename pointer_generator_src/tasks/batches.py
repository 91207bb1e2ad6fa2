"""Batches that drop nothing, and go on where they stopped after a resume."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset
from fairseq.data.iterators import EpochBatchIterator
from fairseq.tasks import FairseqTask

from ..networks.strategy import is_out_of_memory


class ResumingIterator(EpochBatchIterator):
    """fairseq stores each process's count of batches, which is wrong for another number of them."""

    def __init__(self, iterator: EpochBatchIterator, epoch: int) -> None:
        self.__dict__.update(vars(iterator), epoch=epoch)

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "length": len(self)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        done = state_dict["iterations_in_epoch"] * len(self) / state_dict.get("length", len(self))
        super().load_state_dict(
            {**state_dict, "iterations_in_epoch": min(round(done), len(self) - 1)}
        )


class WholeBatches(FairseqTask):
    def filter_indices_by_size(self, indices: np.ndarray, *_: Any, **__: Any) -> np.ndarray:
        return indices  # our datasets make long examples fit

    def train_step(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().train_step(*args, **kwargs)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            # Given any other exception, fairseq would drop the update and go on.
            raise SystemExit(
                f"{error}\nerror: training ran out of memory; halve --max-tokens and any "
                "--batch-size, double --update-freq, and run this again"
            ) from None

    def get_batch_iterator(self, dataset: FairseqDataset, epoch: int = 1, **options: Any) -> Any:
        options["required_batch_size_multiple"] = 1  # any other value can drop the last batch
        # fairseq groups examples once, seeded by the epoch in which a run starts or resumes.
        iterator = super().get_batch_iterator(dataset, epoch=1, **options)
        if not isinstance(iterator, ResumingIterator):
            iterator, stock = ResumingIterator(iterator, epoch), iterator
            if self.dataset_to_epoch_iter.get(dataset) is stock:
                self.dataset_to_epoch_iter[dataset] = iterator
        return iterator

"""What the decoder remembers: keys and values, kept once for each document and never moved.

Cross-attention treats a document's beams as queries of one sequence. Self-attention does too: all
beams of a document append to one cache, and a small mask says which entries are each beam's own
past. Reordering beams therefore touches only that mask.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from math import ceil

import torch
import torch.nn.functional as F
from torch import Tensor

from ...text.codec import UNK
from ..base import DecoderState, pick_beams
from ..strategy import is_padded, upload
from .layers import as_bias

BLOCK_TOKENS = 1024
_USUAL_WIDTH = 512  # in a search, a narrower model's blocks have more tokens
_STEPS_AHEAD = 30  # a full cache grows by room for this many more steps
_FIRST_HORIZON = 64  # steps that a padded search has room for; it quadruples them when it must
_ALIGNMENT = 16  # a GPU's attention copies a mask whose width is not a multiple of this


def plan_blocks(lengths: list[int], width: int) -> list[list[int]]:
    """Split packed documents, given by their lengths, into the groups that are processed together.

    Small blocks keep activations in the processor's cache, need little padding, and let
    a finished document go without copying the keys of all the others.
    """
    # In training, each further block adds a pass over the gradient of every weight.
    size = BLOCK_TOKENS * (3 if torch.is_grad_enabled() else max(1, _USUAL_WIDTH // width))
    blocks: list[list[int]] = []
    room = 0
    for length in lengths:
        if length > room:
            blocks.append([])
            room = size
        blocks[-1].append(length)
        room -= length
    return blocks


@dataclass(frozen=True)
class SourceBlock:
    """One layer's view of b neighbouring documents, padded on the right to the longest, s."""

    keys: Tensor  # [b, H, s, D / H]
    values: Tensor  # [b, H, s, D / H]
    bias: Tensor  # [b, 1, 1, s], added to the scores: minus infinity on padding

    @classmethod
    def of(cls, entries: Tensor, real: Tensor) -> "SourceBlock":
        """From keys and values, [n, 2, H, D / H] if packed and [b, s, 2, H, D / H] if padded.

        `real` [b, s] is false on padding.
        """
        bias = as_bias(real).to(entries.dtype)[:, None, None]
        if entries.dim() == 5:
            keys, values = entries.permute(2, 0, 3, 1, 4).contiguous()
            return cls(keys, values, bias)
        device, heads, sizes = entries.device, entries.size(2), real.sum(1, keepdim=True)
        columns = torch.arange(real.size(1), device=device)
        tokens = sizes.cumsum(0) - sizes + columns * real  # padding repeats the first token
        within = torch.arange(2 * heads, device=device).view(2, 1, heads, 1)
        index = tokens[:, None] * 2 * heads + within  # [2, b, H, s]
        keys, values = (
            entries.flatten(0, 2).index_select(0, index.flatten()).unflatten(0, index.shape)
        )
        return cls(keys, values, bias)

    def halved(self) -> "SourceBlock":
        """As `attend_to_halves` needs it."""
        keys = self.keys.half().mT.contiguous().mT
        return SourceBlock(keys, self.values.half(), self.bias.half())

    def __len__(self) -> int:
        return self.keys.size(0)

    def select(self, documents: list[int]) -> "SourceBlock":
        if documents == list(range(len(self))):
            return self
        index = upload(documents, self.keys.device)
        return SourceBlock(self.keys[index], self.values[index], self.bias[index])  # same layouts


class TargetCache:
    """One layer's self-attention keys and values, each [B, H, L and spare room, D / H]."""

    def __init__(self, *entries: Tensor) -> None:
        self.entries = list(entries)

    def write(self, used: int, shown: int, keys: Tensor, values: Tensor) -> list[Tensor]:
        """Put new entries after the first `used`. Return `shown` of them; spare ones are zero."""
        if not used:
            self.entries = [keys, values]
            return self.entries
        documents, heads, added, width = keys.shape
        end = used + added
        for index, new in enumerate((keys, values)):
            entry = self.entries[index]
            if torch.is_grad_enabled():
                self.entries[index] = torch.cat([entry[:, :, :used], new], dim=2)
                continue
            if shown > entry.size(2):
                room = added * _STEPS_AHEAD if added <= used and shown == end else 0
                self.entries[index] = new.new_zeros(documents, heads, shown + room, width)
                self.entries[index][:, :, :used] = entry[:, :, :used]
            self.entries[index][:, :, used:end] = new
        return [entry[:, :, :shown] for entry in self.entries]


@dataclass
class TransformerState(DecoderState):
    source: Tensor  # [B, S]
    blocks: list[list[SourceBlock]]  # for each layer
    caches: list[TargetCache]  # for each layer
    visible: Tensor  # [B, K, L], the cache entries that each beam sees
    used: int = 0  # of those L entries
    length: int = 0  # target tokens read so far
    encoded: Tensor | None = None  # [B, S, D], the encoder's states, if the decoder reads copies
    selection: Tensor | None = None  # [B, S], logits, if it selects content
    written: Tensor = field(
        init=False
    )  # [B, K, T, S], for `CopyHints`, after each token of the last step

    def __post_init__(self) -> None:
        self.written = torch.zeros_like(self.source[:, None, None], dtype=torch.bool)

    @property
    def beams(self) -> int:
        return self.visible.size(1)

    def follow(self, documents: list[int], parents: Tensor) -> None:
        if documents != list(range(len(self.source))):
            self._keep(documents)
        self.visible = pick_beams(self.visible, parents)
        self.written = pick_beams(self.written, parents)

    def states_of(self, tokens: Tensor) -> Tensor:
        """For `tokens` [B, T], the mean of the encoder's states where the source has each.

        All markers have one embedding, so only this tells the decoder which word it has copied
        (the selective read of Gu et al. 2016).
        """
        assert self.encoded is not None
        same = ((tokens[..., None] == self.source[:, None]) & (tokens[..., None] > UNK)).float()
        return (same / same.sum(-1, keepdim=True).clamp(min=1)).to(self.encoded) @ self.encoded

    def rewind(self, count: int) -> None:
        """Forget a lone beam's last `count` tokens, which are fewer than its last step had."""
        self.length -= count
        self.used -= count  # the next step writes over their keys and values
        self.visible = self.visible[..., : self.used]
        if self.written.size(2) > 1:
            self.written = self.written[:, :, :-count]

    def _keep(self, documents: list[int]) -> None:
        starts = [0, *accumulate(map(len, self.blocks[0]))]
        picks = [
            (block, [document - starts[block] for document in run])
            for block, run in groupby(documents, lambda d: bisect_right(starts, d) - 1)
        ]
        index = upload(documents, self.source.device)
        self.source, self.visible, self.written = (
            x[index] for x in (self.source, self.visible, self.written)
        )
        self.encoded, self.selection = (
            None if x is None else x[index] for x in (self.encoded, self.selection)
        )
        self.blocks = [
            [layer[block].select(kept) for block, kept in picks] for layer in self.blocks
        ]
        for cache in self.caches:
            cache.entries = [entry.index_select(0, index) for entry in cache.entries]

    def _width_for(self, beams: int, length: int) -> int:
        """How many entries the next step sees. A padded search keeps that the same for long."""
        is_search = self.length and length == 1 and not torch.is_grad_enabled()
        if not (is_search and is_padded(self.source.device)):
            return self.used + beams * length
        horizon = _FIRST_HORIZON
        while horizon <= self.length:
            horizon *= 4
        return _ALIGNMENT * ceil((self.used + beams * (horizon - self.length)) / _ALIGNMENT)

    def advance(self, real: Tensor) -> Tensor:
        """Take in T tokens for each beam (`real` [B, K, T] is false on padding).

        Returns the self-attention mask of the new tokens, [B, 1, K * T, L].
        """
        _, beams, length = real.shape
        slots = torch.arange(beams * length, device=real.device)
        own_past = (slots[:, None] >= slots) & (slots[:, None] // length == slots // length)
        seen = own_past & real.flatten(1)[:, None]  # [B, K * T, K * T]
        # Leading padding has no past, and a softmax needs something to look at.
        seen |= torch.diag_embed(~seen.any(-1))
        more = self._width_for(beams, length) - self.visible.size(2)
        mask = F.pad(self.visible.repeat_interleave(length, dim=1), (0, more))
        mask[..., self.used : self.used + beams * length] = seen
        self.used += beams * length
        self.visible = mask[:, length - 1 :: length]
        self.length += length
        return mask[:, None]

"""The encoder: one LSTM in each direction."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ...pointer.embedding import Embedding
from ...text.codec import PAD
from ..base import Encoded, pad_right
from ..dropout import Dropout
from ..strategy import is_padded
from .settings import RecurrentSettings


def run_to_ends(lstm: nn.LSTM, x: Tensor, lengths: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """Outputs [B, S, D] and each row's last h and c [B, D], for rows sorted longest first.

    cuDNN takes all lengths in one call. On a CPU that has no fused kernel, and its backward pass
    takes quadratic time. So there, each stretch between two lengths is one dense call.
    """
    if is_padded(x.device):
        output, (hidden, cell) = lstm(pack_padded_sequence(x, lengths, batch_first=True))
        return pad_packed_sequence(output, batch_first=True)[0], hidden[0], cell[0]
    ends = sorted(set(lengths))
    sizes = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    hidden = cell = x.new_zeros(1, len(x), lstm.hidden_size)
    outputs, finals = [], []
    for end, stretch in zip(ends, x[:, : ends[-1]].split(sizes, dim=1), strict=True):
        rows, going_on = (sum(length >= at for length in lengths) for at in (end, end + 1))
        output, (hidden, cell) = lstm(stretch[:rows], (hidden[:, :rows], cell[:, :rows]))
        outputs.append(nn.functional.pad(output, (0, 0, 0, 0, 0, len(x) - rows)))
        finals.append(torch.cat([hidden, cell])[:, going_on:])
    last_hidden, last_cell = torch.cat(finals[::-1], dim=1)
    return torch.cat(outputs, dim=1), last_hidden, last_cell


def run_both_ways(
    rightward: nn.LSTM, leftward: nn.LSTM, x: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Outputs [B, S, 2D] and the last h and c [B, 2D], for `x` [B, S, E] padded on the right."""
    lengths, order = lengths.sort(descending=True)
    columns, rows = (torch.arange(size, device=x.device) for size in (x.size(1), len(x)))
    mirror = torch.where(columns < lengths[:, None], lengths[:, None] - 1 - columns, columns)
    with torch.autocast(x.device.type, enabled=False):  # rounding would build up over the steps
        right, *right_ends = run_to_ends(rightward, x[order], lengths.tolist())
        left, *left_ends = run_to_ends(leftward, x[order[:, None], mirror], lengths.tolist())
    pairs = zip((right, *right_ends), (left[rows[:, None], mirror], *left_ends), strict=True)
    outputs, hidden, cell = (torch.cat(pair, -1)[order.argsort()] for pair in pairs)
    return outputs, hidden, cell


class Encoder(nn.Module):
    def __init__(self, settings: RecurrentSettings, embedding: Embedding) -> None:
        super().__init__()
        self.embed_tokens, width = embedding, settings.hidden_size
        self.dropout = Dropout(settings.dropout, "LSTMEncoder")
        self.rightward = nn.LSTM(settings.embed_dim, width, batch_first=True)
        self.leftward = nn.LSTM(settings.embed_dim, width, batch_first=True)
        self.first_hidden = nn.Linear(2 * width, width)
        self.first_cell = nn.Linear(2 * width, width)

    def forward(self, source: Tensor) -> Encoded:
        """It adds the decoder's first `hidden` and `cell`, each [B, D]."""
        source, lengths = pad_right(source), (source != PAD).sum(1)
        read = source[:, : int(lengths.max())]
        x = self.dropout(self.embed_tokens(read))
        states, hidden, cell = run_both_ways(self.rightward, self.leftward, x, lengths)
        return {
            "source": source,
            "states": self.dropout(states[read != PAD]),
            "hidden": self.first_hidden(hidden).relu(),
            "cell": self.first_cell(cell).relu(),
        }

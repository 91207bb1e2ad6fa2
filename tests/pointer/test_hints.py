import pytest
import torch

from pointer_generator_src.pointer.hints import CopyHints


def test_each_hint_marks_its_positions():
    source, tokens = torch.tensor([[5, 6, 7, 5, 8]]), torch.tensor([[[-1, 6, 5]]])
    nothing = torch.zeros(1, 1, 1, 5, dtype=torch.bool)
    scores, written = CopyHints(2).scores(torch.zeros(1, 3, 2), tokens, source, nothing)
    assert scores[0].tolist() == [
        pytest.approx(row) for row in ([0] * 5, [0, -2, 2, 1, 0.5], [-2, 2 - 2, 1, 0.5 - 2, 2])
    ]
    assert written[:, :, -1].tolist() == [[[True, True, False, True, False]]]

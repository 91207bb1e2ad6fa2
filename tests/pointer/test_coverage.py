import pytest
import torch

from pointer_generator_src.pointer.coverage import coverage_loss


@pytest.mark.parametrize(("second", "cost"), [((0.5, 0.4, 0.1), 0.9), ((0.1, 0.2, 0.7), 0.4)])
def test_worked_values(second, cost):
    attention = torch.tensor([[(0.6, 0.3, 0.1), second]])
    assert coverage_loss(attention)[0].tolist() == pytest.approx([0, cost])


def test_a_single_step_costs_nothing():
    assert coverage_loss(torch.ones(2, 1, 1)).tolist() == [[0], [0]]

from unittest import mock

import pytest
import torch

from pointer_generator_src.training import schedule
from pointer_generator_src.training.optimizer import FusedAdam, FusedAdamConfig


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(schedule, "time", mock.Mock(**{"monotonic.return_value": 50.0}))
    return schedule.time.monotonic


def build(updates=0, seconds=0, warmup=9):
    optimizer = FusedAdam(
        FusedAdamConfig(lr=[1.0], adam_betas="(0.9, 0.98)"), [torch.zeros(1, requires_grad=True)]
    )
    config = schedule.BudgetConfig(None, warmup, [1.0], updates, seconds / 3600)
    return schedule.BudgetSchedule(config, optimizer)


def test_it_rises_holds_and_falls_with_the_updates(clock):
    rates = list(map(build(1000, 600).step_update, (0, 4, 9, 300, 650, 1000)))
    assert rates == pytest.approx([0.1, 0.5, 1, 1, 0.5, 0.001])


def test_the_clock_takes_over_and_survives_a_restart(clock):
    first = build(1000, 100)
    clock.return_value += 65
    assert first.step_update(20) == pytest.approx(0.5)
    saved = first.state_dict()
    clock.return_value += 5000
    second = build(1000, 100)
    second.load_state_dict(saved)
    assert second.step_update(20) == second.optimizer.get_lr() == pytest.approx(0.5)


def test_a_short_budget_shortens_the_warm_up(clock):
    assert build(100, warmup=5000).step_update(25) == 1


def test_it_needs_a_budget():
    with pytest.raises(ValueError, match="--max-update"):
        build()

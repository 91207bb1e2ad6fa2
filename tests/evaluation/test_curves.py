import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pointer_generator_src.evaluation.curves import read_curves

from ..files import lines_of

LOGS = {
    "simple": [
        "0 | INFO | train_inner | epoch 001:  5 / 9 loss=9, nll_loss=1, num_updates=5, lr=1e-05",
        "0 | INFO | train_inner | epoch 001:  5 / 9 loss=4.5, nll_loss=1, num_updates=5, lr=1e-05",
        "0 | INFO | valid | valid on 'valid' subset | loss 3 | num_updates 9 | best_loss 1",
        "0 | INFO | train | epoch 001 | loss 7 | num_updates 9",
    ],
    "json": [
        '0 | INFO | train | {"epoch": 1, "train_loss": "4.5", "train_num_updates": "5"}',
        '0 | INFO | valid | {"valid_loss": "3", "valid_num_updates": "9", "valid_best_loss": "1"}',
    ],
}


@pytest.mark.parametrize("lines", LOGS.values(), ids=LOGS)
def test_both_formats_and_a_resumed_run(lines):
    curves = read_curves(lines)
    assert (curves["training", "loss"], curves["validation", "loss"]) == ({5: 4.5}, {9: 3})


def test_training_leaves_its_curves(work):
    curves = read_curves(lines_of(work / "checkpoints" / "train.log"))
    first, *_, last = curves["validation", "rouge1"].values()
    assert first < last > 95 and len(curves["training", "accuracy"]) > 5
    assert (work / "curves.png").read_bytes().startswith(b"\x89PNG")
    events = EventAccumulator(str(work / "tensorboard" / "checkpoints" / "valid")).Reload()
    assert events.Scalars("rouge1")[-1].value == pytest.approx(last)

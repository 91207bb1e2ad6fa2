import pytest

from pointer_generator_src.recipes.watching import Progress, narrate

STAMP = "2026-01-01 10:00:00 | INFO | "
VALID = f"{STAMP}valid | epoch 001 | valid on 'valid' subset | loss 5.2 | accuracy 43.1 | "
ROUGE = (
    "rouge1 40.15 | rouge2 18.8 | rougeL 36.3 | "
    "lead_words_rouge1 33 | lead_words_rouge2 13 | lead_words_rougeL 28 | "
    "lead_sentences_rouge1 44 | lead_sentences_rouge2 21 | lead_sentences_rougeL 35 | "
)


def test_a_log_is_told_with_its_baseline_example_and_ending():
    log = [
        f"{STAMP}fairseq.trainer | Loaded checkpoint a b/checkpoint_last.pt (epoch 2 @ 90 updates)",
        f"{STAMP}train_inner | epoch 002: 10 / 90 loss=4.7, wpb=423.2, bsz=30, num_updates=100",
        f"{VALID}num_updates 100",
        f"{STAMP}fairseq_cli.train | Stopping training due to cumulative_training_time: 0.2 > 0.1",
        'example | ["Quay \\u001b[2J opens", "A quay opens"]',
        f"{VALID}{ROUGE}num_updates 1200",
    ]
    assert list(narrate(log, Progress(5000, 0, 0))) == [
        "going on from update 90",
        "update 100, starting: loss 5.2, accuracy 43.1",
        "update 1,200, the last: ROUGE-1 / 2 / L 40.1 / 18.8 / 36.3; lead has 44.0 / 21.0 / 35.0",
        "  reference: A quay opens",
        "  model:     Quay  [2J opens",
        "training has stopped, as its time is up; to go on, raise --minutes",
    ]


@pytest.mark.parametrize(
    ("seconds", "left", "share"), [(0, 80, 0.2), (600, 80, 0.2), (100, 40, 0.6)]
)
def test_the_time_left_is_that_of_the_limit_that_comes_first(seconds, left, share):
    progress = Progress(1000, seconds, spent_seconds=40)
    progress.start(now=500)
    progress.reach(200, now=520)
    assert (progress.left(520), progress.share(520)) == pytest.approx((left, share))

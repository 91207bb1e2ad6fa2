import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.pointer import mixture
from pointer_generator_src.pointer.embedding import Embedding
from pointer_generator_src.pointer.repetition import block_repeats_


def worked_example():
    """The source is X v1 v2 v3 X v4, where X is unknown and has id 5; id 6 is an unused marker."""
    return mixture.PointerOutput(
        logits=torch.tensor([[[0.3, 0.2, 0.2, 0.2, 0.1]]]).log(),
        attention=torch.tensor([[[0.30, 0.05, 0.15, 0.05, 0.35, 0.10]]]),
        gate=torch.tensor([[[0.4]]]).logit(),
        source=torch.tensor([[5, 1, 2, 3, 5, 4]]),
    )


def test_worked_values():
    found = mixture.probabilities(worked_example(), 7)[0, 0]
    assert found[[5, 4, 0, 6]].tolist() == pytest.approx([0.39, 0.10, 0.12, 0])
    assert found.sum() == pytest.approx(1)


def test_an_absent_marker_is_finite_for_a_loss_and_impossible_for_search():
    assert mixture.log_probabilities(worked_example(), 7)[0, 0, 6] == pytest.approx(math.log(1e-10))
    assert mixture.search_log_probabilities(worked_example(), 7)[0, 0, 6] == -math.inf


def test_markers_share_the_vector_and_the_gradient_of_unk():
    embedding = Embedding(6, 4, pad=1, unk=3)
    vectors = embedding(torch.tensor([3, 6, 900, 5, 1]))
    assert torch.equal(vectors, embedding.weight[[3, 3, 3, 5, 1]])
    vectors.sum().backward()
    assert embedding.weight.grad[:, 0].tolist() == [0, 0, 0, 3, 0, 1]


@given(st.lists(st.integers(0, 3), max_size=12), st.integers(0, 4))
def test_blocking_bans_exactly_the_repeats(history, size):
    scores = block_repeats_(torch.zeros(1, 4), torch.tensor([history], dtype=torch.long), size)
    seen = [history[start : start + size] for start in range(len(history) - size + 1)]
    for token in range(4):
        repeats = size > 0 and [*history, token][-size:] in seen
        assert scores[0, token] == (-math.inf if repeats else 0)

"""Greedy search with drafts, against the same search without."""

import random

import pytest
import torch

from pointer_generator_src.decoding.search import search
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.text.codec import EOS, PAD

from ..models.building import build

FLAGS = [
    "",
    "--copy-hints --read-copies",
    "--leading-bos both",
    "--cross-self-attention",
    "--force-generation 1",
]


def counted_search(network, source, options, drafts, monkeypatch):
    sizes, step = [], network.decoder.step
    with monkeypatch.context() as patch:
        patch.setattr(network.decoder, "can_rewind", drafts)
        patch.setattr(
            network.decoder, "step", lambda x, state: sizes.append(x.size(1)) or step(x, state)
        )
        return [found[0] for found in search(network, source, options)], sizes


@pytest.mark.parametrize("flags", FLAGS)
def test_drafts_change_no_token_score_or_source(flags, monkeypatch):
    """An untrained model takes some drafts by chance, and refuses most."""
    network, longest = build(f"{flags} --max-target-positions 16").network, 1
    for seed in range(12):
        chance = random.Random(seed)
        rows = [[*chance.choices(range(4, 16), k=chance.randint(3, 30)), EOS] for _ in range(2)]
        source = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, PAD)
        options = SearchOptions(
            beam=1,
            min_length=6,
            max_length=6,
            max_length_per_source_token=0.4,
            no_repeat_ngram_size=2,
        )
        (plain, _), (drafted, sizes) = (
            counted_search(network, source[seed % 2 :], options, drafts, monkeypatch)
            for drafts in (False, True)
        )
        longest = max(longest, *sizes)
        for first, second in zip(plain, drafted, strict=True):
            assert first.tokens == second.tokens
            assert first.log_probabilities == pytest.approx(second.log_probabilities, abs=1e-4)
            looks = (x.trail.attention(x.document, x.rows) for x in (first, second))
            torch.testing.assert_close(*looks, atol=1e-5, rtol=1e-4)
    assert longest > 1


def test_a_model_that_copies_needs_few_steps(monkeypatch):
    network = build("--copy-hints --force-generation 0").network
    network.decoder.hints.bias.data = torch.tensor([100.0, 0, 0, 0])  # always the next token
    source = torch.tensor([[*range(4, 16)] * 3 + [EOS]])
    options = SearchOptions(beam=1, min_length=30, max_length=30)
    (found,), sizes = counted_search(network, source, options, True, monkeypatch)
    assert len(found.tokens) == 31 and len(sizes) < 12

"""`--jump-penalty`, against counting each hypothesis's jumps."""

import random
from itertools import pairwise

import pytest
import torch

from pointer_generator_src.decoding.candidates import Checks
from pointer_generator_src.decoding.search import search
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.pointer.mixture import log_probabilities
from pointer_generator_src.text.codec import EOS, PAD

from ..models.building import build

PAUSES = [4, 5]


def count_jumps(tokens, source):
    def pairs(ids):
        return pairwise("pause" if x in (EOS, *PAUSES) else x for x in (EOS, *ids))

    free = {*pairs(source[:-1]), ("pause", "pause")}
    return sum(pair not in free for pair in pairs(tokens))


def searched(network, rows, **options):
    source = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, PAD)
    options = SearchOptions(min_length=3, max_length=7, length_penalty=0, **options)
    return search(network, source, options, [Checks(pauses=PAUSES)] * len(rows))


def documents(seed):
    chance = random.Random(seed)
    return [[*chance.choices(range(4, 16), k=chance.randint(6, 14)), 4, EOS] for _ in range(3)]


@torch.no_grad()
@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_each_jump_costs_the_penalty_and_tokens_keep_their_own_scores(seed, beam):
    network, rows = build("--copy-hints").network, documents(seed)
    for row, found in zip(rows, searched(network, rows, beam=beam, jump_penalty=0.7), strict=True):
        for each in found:
            output = network(torch.tensor([row]), torch.tensor([[EOS, *each.tokens[:-1]]]))
            scores = log_probabilities(output, network.decoder.size)[0]
            own = scores[range(len(each.tokens)), each.tokens].tolist()
            assert each.log_probabilities == pytest.approx(own, abs=1e-4)
            expected = sum(own) - 0.7 * count_jumps(each.tokens, row)
            assert each.score == pytest.approx(expected, abs=1e-3)


def test_a_high_penalty_leaves_hardly_a_jump():
    network, rows = build().network, documents(1)

    def jumps(penalty):
        found = searched(network, rows, beam=4, jump_penalty=penalty)
        return sum(
            count_jumps(best.tokens, row) for (best, *_), row in zip(found, rows, strict=True)
        )

    assert jumps(15) <= 1 < 5 < jumps(0)

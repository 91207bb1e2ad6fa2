"""Our search against fairseq's generator."""

import math
from dataclasses import replace

import pytest
import torch

from pointer_generator_src.decoding.candidates import top_values
from pointer_generator_src.decoding.search import search
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.pointer.mixture import probabilities
from pointer_generator_src.text.codec import EOS, UNK
from pointer_generator_src.text.errors import InputError

from ..fairseq_tools import make_batch
from ..models import building
from ..models.building import PAIRS


@pytest.fixture(scope="module", params=[1, 2, 3])
def model(request):
    """Untrained, so its beams end at many different lengths."""
    return building.build(seed=request.param)


def source_of(model, pairs=PAIRS):
    return make_batch(model.decoder.dictionary, pairs)["net_input"]["src_tokens"]


@pytest.mark.parametrize(
    "chosen",
    [
        {"beam": 1},
        {"beam": 4},
        {"beam": 4, "min_length": 5, "length_penalty": 2.0},
        {"beam": 3, "min_length": 0, "length_penalty": 0.0, "unk_penalty": 0.0},
        {"beam": 5, "min_length": 7, "no_repeat_ngram_size": 2, "length_penalty": -0.5},
        {"beam": 12, "max_length": 2},
    ],
)
def test_the_hypotheses_are_those_of_the_stock_search(model, chosen, monkeypatch):
    options = SearchOptions(**{"max_length": 9, "nbest": chosen["beam"], **chosen})
    monkeypatch.setattr(model.decoder, "no_repeat_ngram_size", options.no_repeat_ngram_size)
    stock = building.search(
        [model],
        make_batch(model.decoder.dictionary, PAIRS),
        beam_size=options.beam,
        min_len=options.min_length,
        max_len_b=options.max_length,
        len_penalty=options.length_penalty,
        unk_penalty=options.unk_penalty,
    )
    monkeypatch.setattr("pointer_generator_src.decoding.search._CACHED_SCORES", 300)
    ours = search(model.network, source_of(model), options)
    assert [[found.tokens for found in beams] for beams in ours] == building.tokens_of(stock)
    for found, expected in zip(ours, stock, strict=True):
        assert found[0].score == pytest.approx(float(expected[0]["score"]), abs=1e-4)
        assert found[0].log_probabilities == pytest.approx(
            expected[0]["positional_scores"].tolist(), abs=1e-4
        )

    stopped_early = search(
        model.network, source_of(model), SearchOptions(**{**vars(options), "nbest": 1})
    )
    assert [beams[0].tokens for beams in stopped_early] == [beams[0].tokens for beams in ours]


@pytest.mark.parametrize(("size", "count"), [(5, 8), (128, 2), (1009, 2), (1009, 12), (30_100, 10)])
def test_top_values_are_those_of_topk(size, count):
    x = torch.randn(2, 3, size, generator=torch.Generator().manual_seed(size))
    x[0, 0, -1], x[0, 1, :3] = 9, torch.tensor([7, 9, 8])
    torch.testing.assert_close(tuple(top_values(x, count)), tuple(x.topk(min(size, count))))


def test_each_document_has_its_own_length_limit(model):
    options = SearchOptions(beam=2, min_length=50, max_length=1, max_length_per_source_token=1)
    for (source, _), (best, *_) in zip(
        PAIRS, search(model.network, source_of(model), options), strict=True
    ):
        assert len(best.tokens) == len(source.split()) + 3 and best.tokens[-1] == EOS
        assert UNK not in best.tokens and math.isfinite(best.score)


def test_a_beam_wider_than_the_vocabulary(model):
    results = search(
        model.network,
        source_of(model),
        SearchOptions(beam=100, max_length=3, no_repeat_ngram_size=1),
    )
    assert all(
        math.isfinite(found.score) and EOS not in found.tokens[:-1]
        for beams in results
        for found in beams
    )


@torch.no_grad()
def test_provenance_follows_the_formula(model):
    source = source_of(model, PAIRS[:1])
    best = search(model.network, source_of(model), SearchOptions(min_length=6, max_length=8))[0][0]
    tokens = torch.tensor([[EOS, *best.tokens[:-1]]])
    output = model.network(source, tokens)
    mixed = probabilities(output, model.network.decoder.size)[0]
    copied, positions = best.trail.copies(0, best.rows, best.tokens, best.log_probabilities)
    for step, token in enumerate(best.tokens):
        copying = 1 - output.gate[0, step].sigmoid()
        shares = copying * output.attention[0, step] * (source[0] == token) / mixed[step, token]
        assert copied[step] == pytest.approx(float(shares.sum()), abs=1e-4)
        assert positions[step] == shares.argmax()


@torch.no_grad()
def test_the_trail_has_the_attention_of_teacher_forcing():
    model = building.build("--leading-bos both")
    network = model.network
    network.decoder.settings = replace(network.settings, evidence_heads="0:1 1:0")
    found = search(network, source_of(model), SearchOptions(beam=3, min_length=4, max_length=7))
    for index in (0, 2):
        best, source = found[index][0], source_of(model, PAIRS[index : index + 1])
        state = network.decoder.start(network.encoder(source))
        output = network.decoder.step(torch.tensor([[EOS, *best.tokens[:-1]]]), state)
        heads = [
            output.queries[0, :, number] @ state.blocks[layer][0].keys[0, head].T / 4
            for number, (layer, head) in enumerate([(0, 1), (1, 0)])
        ]
        expected = torch.stack(heads).softmax(-1).mean(0)[:, 1:-1], output.attention[0, :, :-1]
        torch.testing.assert_close(best.trail.attention(best.document, best.rows), expected)


@pytest.mark.parametrize(
    "chosen", [{"beam": 0}, {"beam": 9999}, {"min_length": 9, "max_length": 3}]
)
def test_bad_options(chosen):
    with pytest.raises(InputError, match=next(iter(chosen)).replace("_", "-")):
        SearchOptions(**chosen)

"""The padded strategy, on a CPU and on any GPU, against the packed one on a CPU."""

import random
import warnings
from functools import partial
from itertools import pairwise

import pytest
import torch
from fairseq.utils import apply_to_sample

from pointer_generator_src import Summarizer
from pointer_generator_src.decoding import workers
from pointer_generator_src.decoding.candidates import Checks
from pointer_generator_src.decoding.search import search
from pointer_generator_src.networks.transformer import memory
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.text.codec import EOS, PAD
from pointer_generator_src.text.errors import InputError

from ..fairseq_tools import WORDS, make_batch
from ..files import ROOT
from ..models.building import PAIRS, build, build_lstm
from ..models.test_transformer import VARIANTS
from ..real_texts import ARTICLE, NOTES
from ..training.test_criterion import criterion_for
from .counting import counting

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
TRANSFORMERS = {
    f"transformer {flags}": partial(build, f"--dropout 0 {flags}")
    for flags in (*VARIANTS, "--force-generation 1", "--checkpoint-activations")
}
FAMILIES = {
    **TRANSFORMERS,
    "lstm": partial(build_lstm, "--coverage"),
    "rewriter": partial(build_lstm, "--arch rewriter_pointer_generator"),
}


@pytest.fixture(params=["padded_cpu", pytest.param("cuda", marks=needs_gpu)])
def to_device(request, monkeypatch):
    """Gives a model or a batch on the device. From its first call on, the strategy is `padded`."""
    device = request.param.removeprefix("padded_")
    monkeypatch.setenv("PGSUM_STRATEGY", "packed")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)

    def move(value):
        monkeypatch.setenv("PGSUM_STRATEGY", "padded")
        if hasattr(value, "to"):
            return value.to(device)
        return apply_to_sample(lambda tensor: tensor.to(device), value) if value else device

    return move


def sources(model, count=24):
    draw = random.Random(1)
    texts = [" ".join(draw.choices(WORDS, k=draw.randint(1, 11))) for _ in range(count)]
    pairs = [*PAIRS, *((text, "") for text in texts)]
    return make_batch(model.decoder.dictionary, pairs)["net_input"]["src_tokens"]


@pytest.mark.parametrize("family", FAMILIES)
def test_log_probabilities_and_gradients_are_the_same(to_device, family):
    model = FAMILIES[family]().train()
    batch = make_batch(model.decoder.dictionary, PAIRS)
    for fed in (batch["net_input"]["prev_output_tokens"], batch["target"]):
        fed[1] = fed[1].roll(2)  # one target has padding on both sides

    def results(model, batch):
        loss = criterion_for(model)(model, batch)[0]
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        real = batch["target"] != PAD
        trained = model(**batch["net_input"])[0][real]
        with torch.no_grad():
            return gradients, trained, model.eval()(**batch["net_input"])[0][real]

    expected = results(model, batch)
    found = results(to_device(model.train()), to_device(batch))
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=1e-4, check_device=False)


@pytest.mark.parametrize("family", FAMILIES)
def test_hypotheses_and_their_sources_are_the_same(to_device, family, monkeypatch):
    monkeypatch.setattr(memory, "_FIRST_HORIZON", 3)
    model = FAMILIES[family]()
    source, per_token = sources(model), {"max_length_per_source_token": 1, "max_length": 3}
    searches = [
        (SearchOptions(beam=1, **per_token), ()),
        (SearchOptions(beam=3, nbest=3, min_length=3, no_repeat_ngram_size=2, **per_token), ()),
        (SearchOptions(beam=2, max_length=9, diversity=0.5), [Checks()] * len(source)),
    ]

    def results(network, source):
        found = [x for each in searches for beams in search(network, source, *each) for x in beams]
        shares = [
            x.trail.copies(x.document, x.rows, x.tokens, x.log_probabilities)[0] for x in found
        ]
        return (
            [(x.tokens, x.following) for x in found],
            [x.log_probabilities for x in found],
            shares,
        )

    tokens, *numbers = results(model.network, source)
    found_tokens, *found_numbers = results(to_device(model.network), to_device(source))
    assert found_tokens == tokens
    torch.testing.assert_close(found_numbers, numbers, atol=2e-4, rtol=0)


@pytest.mark.parametrize("version", [2, 3], ids=["extract and rewrite", "at once"])
@pytest.mark.parametrize("choices", [{}, {"faithful": True, "sentences": 2, "whole": True}])
def test_summaries_are_the_same(to_device, version, choices):
    folder, texts = ROOT / f"tests/fixtures/model-version-{version}", [ARTICLE, "", *NOTES]
    expected = Summarizer.load(folder, "fp32", "cpu").summarize(texts, **choices)
    found = Summarizer.load(folder, "fp32", to_device(None)).summarize(texts, **choices)
    assert list(map(str, found)) == list(map(str, expected)) and all(map(str, found[2:]))


def test_the_encoders_make_one_call_for_each_layer_or_direction(to_device):
    transformer, lstm = build().network, build_lstm().network
    source = sources(build())
    with counting() as packed:
        transformer.encoder(source), lstm.encoder(source)
    with counting() as padded:
        (
            to_device(transformer).encoder(to_device(source)),
            to_device(lstm).encoder(to_device(source)),
        )
    assert (len(padded.attentions), padded.lstms) == (2, 2)
    assert len(packed.attentions) > 20 and packed.lstms > 20


@pytest.mark.parametrize("family", TRANSFORMERS)
def test_training_waits_for_nothing_and_needs_no_causal_mask(to_device, family):
    model = FAMILIES[family]().train()
    batch, criterion = make_batch(model.decoder.dictionary, PAIRS), criterion_for(model)
    with counting() as packed:
        criterion(model, batch)
    model, batch = to_device(model), to_device(batch)
    with counting() as padded:
        criterion(model, batch)
    assert packed.waits and not padded.waits
    own_past = [has_mask for *_, has_mask in padded.attentions[2::2]]
    assert own_past == ["--cross-self-attention" in family] * 2  # that past has the source too


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_search_waits_once_a_step_and_has_few_shapes(to_device, family, guarded, monkeypatch):
    """Its documents end at many different steps, and its cache grows twice."""
    monkeypatch.setattr(memory, "_FIRST_HORIZON", 3)
    model = FAMILIES[family]()
    network, source = to_device(model.network), to_device(sources(model))
    lengths = {"min_length": 99, "max_length": 4, "max_length_per_source_token": 3}
    options = SearchOptions(beam=3, no_repeat_ngram_size=4, **lengths)
    waits, shapes, step = [], set(), network.decoder.step

    def counted_step(tokens, state):
        waits.append(len(counts.waits))
        counts.attentions.clear()
        output = step(tokens, state)
        shapes.add((output.logits.shape, *counts.attentions))
        return output

    monkeypatch.setattr(network.decoder, "step", counted_step)
    with counting() as counts:
        search(network, source, options, [Checks()] * len(source) * guarded)
    assert len(waits) > 40 and 4 <= len(shapes) <= 8
    assert {after - before for before, after in pairwise([*waits, len(counts.waits)])} == {1}


@pytest.mark.parametrize("family", ["transformer --copy-hints --leading-bos both", "lstm"])
def test_further_steps_bring_no_operator_a_new_shape(to_device, family):
    model = FAMILIES[family]()
    network, source = to_device(model.network), to_device(sources(model, 0))
    sizes, options = [], SearchOptions(min_length=30, max_length=30, no_repeat_ngram_size=3)
    with counting() as counts:
        search(network, source, options, (), lambda: sizes.append(len(counts.shapes)))
    assert len(sizes) == 31 and sizes[3] == sizes[-1]


@needs_gpu
def test_cuda_itself_sees_those_waits_alone():
    model = build("--copy-hints --read-copies --select-content").cuda()
    batch = apply_to_sample(torch.Tensor.cuda, make_batch(model.decoder.dictionary, PAIRS))
    source, seen = sources(model).cuda(), []
    options = SearchOptions(min_length=9, max_length=9, no_repeat_ngram_size=3)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")

        def waits():
            return sum("called a synchronizing" in str(each.message) for each in caught)

        torch.cuda.set_sync_debug_mode("warn")
        try:
            criterion_for(model)(model.train(), batch)
            assert not waits()
            search(model.eval().network, source, options, (), lambda: seen.append(waits()))
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert {after - before for before, after in pairwise(seen)} == {1}


def test_a_batch_that_runs_out_of_memory_is_halved():
    network, ids = build().network, [[5 + n % 9] * (1 + n % 5) + [EOS] for n in range(11)]
    options, room = SearchOptions(beam=2, max_length=4), [3]
    expected = workers.search_all([network], ids, options)

    def allocate(_, inputs):
        if len(inputs[0]) > room[0]:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    network.encoder.register_forward_pre_hook(allocate)
    found = workers.search_all([network], ids, options)
    assert [beams[0].tokens for beams in found] == [beams[0].tokens for beams in expected]
    room[0] = 0
    with pytest.raises(InputError, match="lower the beam"):
        workers.search_all([network], ids, options)


def test_an_unknown_strategy_is_refused(monkeypatch):
    monkeypatch.setenv("PGSUM_STRATEGY", "fast")
    with pytest.raises(InputError, match="packed, padded"):
        build().network.encoder(torch.tensor([[5, EOS]]))

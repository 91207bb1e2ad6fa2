"""The rewriter and the extractor against the paper's equations, one example at a time."""

import random
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F

from pointer_generator_src.models.extractor import ExtractorModel
from pointer_generator_src.networks.linear import pack_
from pointer_generator_src.networks.rewriter import reading
from pointer_generator_src.networks.rewriter.extractor import (
    STOP,
    ExtractorSettings,
    SentenceExtractor,
)
from pointer_generator_src.networks.rewriter.reading import pack_documents
from pointer_generator_src.training import ActorCriticCriterion

from ..fairseq_tools import make_batch
from .building import PAIRS, build_lstm, make_dictionary, search, tokens_of

draw = random.Random(1)
DOCUMENTS = [
    [draw.choices(range(3, 24), k=draw.randint(1, 9)) for _ in range(count)]
    for count in (4, 1, 9, 2)
]


def build_extractor(seed=1, **settings):
    torch.manual_seed(seed)
    model = SentenceExtractor(ExtractorSettings(6, 5, 7, **settings), 24)
    for weight in model.parameters():
        weight.data.normal_(std=0.4)
    return model.eval()


def in_fairseq(extractor):
    model = ExtractorModel()
    model.settings = extractor.settings
    model.adopt(extractor)
    return model


def both_ways(encoder, x):
    right, left = encoder.rightward(x)[0], encoder.leftward(x.flip(0))[0].flip(0)
    return torch.cat([right, left], 1)


def plain_picks(model, document, labels):
    """The log-probability of each label."""
    vectors = []
    for sentence in document:
        x = model.encoder.embed_tokens(torch.tensor(sentence)).T
        found = []
        for width, layer in zip((3, 4, 5), model.encoder.convolutions, strict=True):
            filters = layer.weight.unflatten(1, (width, -1)).mT
            found.append(F.conv1d(F.pad(x, (0, width - 1)), filters, layer.bias).relu().amax(1))
        vectors.append(torch.cat(found))
    memory = both_ways(model.encoder, torch.stack(vectors))

    def scores(attention, query):
        return torch.tanh(attention.keys(memory) + attention.query(query)) @ attention.vector

    walk, taken = model.actor, []
    x, *state = walk.first.split([14, 7, 7])
    for step, label in enumerate(labels):
        state = walk.lstm(x, state)
        glimpse = scores(walk.glimpse, state[0]).softmax(0) @ walk.glimpse.keys(memory)
        logits = scores(model.pointer, glimpse)
        logits[labels[:step]] = -torch.inf
        taken.append(logits.log_softmax(0)[label])
        x = memory[label]
    return torch.stack(taken)


@pytest.mark.parametrize("at_once", [7, 2048])
def test_the_extractor_and_its_gradients_follow_the_equations(at_once, monkeypatch):
    monkeypatch.setitem(reading._TOKENS_AT_ONCE, "cpu", at_once)
    model, labels = build_extractor(), [[2, 0, 3], [0], [8, 1], [1, 0]]
    padded = torch.tensor([row + [STOP] * (3 - len(row)) for row in labels])
    ours = model(pack_documents(DOCUMENTS), labels=padded).log_probabilities.sum(1)
    plain = torch.stack([plain_picks(model, *x).sum() for x in zip(DOCUMENTS, labels, strict=True)])
    torch.testing.assert_close(ours, plain)
    gradients = (torch.autograd.grad(x.sum(), list(model.parameters())) for x in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [0, 3])
def test_picks_are_distinct_bounded_and_the_same_in_any_batch(seed, count):
    model = build_extractor(seed, learned_stop=True, most_sentences=5)
    together = model(pack_documents(DOCUMENTS), count=count).as_lists()
    assert together == [model(pack_documents([d]), count=count).as_lists()[0] for d in DOCUMENTS]
    drawn = model.train()(pack_documents(DOCUMENTS), count=count).as_lists()
    for document, picks in zip(DOCUMENTS * 2, together + drawn, strict=True):
        assert 1 <= len(set(picks)) == len(picks) <= 5 and max(picks) < len(document)
        assert not count or len(picks) == min(count, len(document))


def test_the_stop_joins_a_trained_extractor_without_changing_its_order():
    plain, stopping = build_extractor(), build_extractor(2, learned_stop=True)
    in_fairseq(stopping).load_state_dict(plain.state_dict())
    inputs = pack_documents(DOCUMENTS)
    assert stopping(inputs, count=3).as_lists() == plain(inputs).as_lists()
    with pytest.raises(ValueError, match="add --learned-stop"):
        in_fairseq(plain).load_state_dict(stopping.state_dict())


def test_the_actor_critic_loss_and_who_learns_from_it():
    model = build_extractor(learned_stop=True).train()
    task = SimpleNamespace(
        target_dictionary=make_dictionary(),
        rewards=lambda pairs, chosen, device: [[*map(float, row), 0.5] for row in chosen],
    )
    inputs = {"documents": pack_documents(DOCUMENTS)}
    sample = {"net_input": inputs, "pairs": [SimpleNamespace(labels=[0])] * 4, "id": range(4)}
    torch.manual_seed(1)
    loss, size, _ = ActorCriticCriterion(task, 0.9)(model, {**sample, "ntokens": 1})
    torch.manual_seed(1)
    picks, returns, places = model(**inputs, judged=True), [], []
    for row, rewards in enumerate(task.rewards(None, picks.as_lists(), None)):
        for step in range(len(rewards)):
            returns.append(sum(reward * 0.9**later for later, reward in enumerate(rewards[step:])))
            places.append((row, step))
    returns, places = torch.tensor(returns), tuple(torch.tensor(places).T)
    advantage = (returns - returns.mean()) / returns.std() - picks.values[places]
    critic = advantage.square().sum()
    assert size == len(returns)
    torch.testing.assert_close(loss, critic - (advantage * picks.log_probabilities[places]).sum())
    torch.testing.assert_close(*(torch.autograd.grad(x, model.value.bias) for x in (loss, critic)))


def test_the_rewriter_follows_the_equations():
    model = build_lstm("--arch rewriter_pointer_generator")
    decoder, batch = model.decoder, make_batch(model.decoder.dictionary, PAIRS)
    inputs = batch["net_input"]
    ours = model(**inputs)[0].exp()
    for row, (source, tokens) in enumerate(
        zip(inputs["src_tokens"], inputs["prev_output_tokens"], strict=True)
    ):
        source = source[source != 1]
        encoded = model.encoder(source[None])
        memory = decoder.key_projection(both_ways(model.encoder, decoder.embed_tokens(source)))
        state, top = (encoded["hidden"][0], encoded["cell"][0]), torch.zeros(12)
        for step, token in enumerate(tokens[tokens != 1]):
            x = torch.cat([decoder.embed_tokens(token), top])
            state = decoder.lstm(x, state)
            attention = (memory @ decoder.query_projection(state[0])).softmax(0)
            top = decoder.top_projection(torch.cat([state[0], attention @ memory]))
            copying = decoder.project_p_copy(torch.cat([state[0], attention @ memory, x])).sigmoid()
            mixed = F.pad((decoder.embed_tokens.weight @ top).softmax(0) * (1 - copying), (0, 12))
            torch.testing.assert_close(
                ours[row, step], mixed.index_add(0, source, copying * attention)
            )


def test_the_rewriter_searches_alike_alone_and_in_a_batch():
    model = build_lstm("--arch rewriter_pointer_generator")
    dictionary = model.decoder.dictionary
    alone = [tokens_of(search([model], make_batch(dictionary, [pair])))[0] for pair in PAIRS]
    assert tokens_of(search([model], make_batch(dictionary, PAIRS))) == alone


@pytest.mark.parametrize("precision", ["bf16", "fp16", "int8"])
def test_the_rewriter_runs_in_every_precision(precision):
    model = build_lstm("--arch rewriter_pointer_generator")
    inputs = make_batch(model.decoder.dictionary, PAIRS)["net_input"]
    exact = model(**inputs)[0].exp()
    pack_(model, precision)
    with torch.no_grad():
        torch.testing.assert_close(model(**inputs)[0].exp(), exact, atol=0.05, rtol=0)

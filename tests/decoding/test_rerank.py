import itertools

from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.decoding.rerank import Candidate, rerank

candidates = st.builds(Candidate, st.lists(st.sampled_from("abc"), max_size=6), st.integers(-9, 0))


def cost(chosen):
    pairs = [pair for words, _ in chosen for pair in itertools.pairwise(words)]
    return len(pairs) - len(set(pairs)), -sum(score for _, score in chosen)


@given(st.lists(st.lists(candidates, min_size=1, max_size=5), max_size=4))
def test_it_finds_what_trying_every_combination_does(sentences):
    chosen = map(list.__getitem__, sentences, rerank(sentences))
    assert cost(list(chosen)) == min(map(cost, itertools.product(*sentences)))


def test_a_hundred_sentences_are_no_trouble():
    sentences = [[*[Candidate("ab", 0)] * 4, Candidate([str(n), "x"], -1)] for n in range(100)]
    assert rerank(sentences).count(4) == 99

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.text.codec import UNK, Codec
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS, marker
from pointer_generator_src.text.saved import load_tokenizer
from pointer_generator_src.text.summary import TracedToken, trace_words
from pointer_generator_src.text.tokenizers import (
    PieceTokenizer,
    Tokenizer,
    WordTokenizer,
)

PIECES = PieceTokenizer.train(["the cat met Mc and Kenzie, then the other cats met 8 men"] * 5, 40)
TOKENIZERS = [Tokenizer(), WordTokenizer(), PIECES]
each_tokenizer = pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=lambda t: t.kind)
FRAGMENTS = [
    *"aZ8 .,'’\"(-$£￭▁<>\\\n\t\xa0\u3000\x1c\u0301\u200d\ufe0f研究。の한กี😀",
    *("the", "U.S.", "'s", "<unk>", "<unk-1>", "</s>", "<space>", "<joiner>", "x" * 50),
]
texts = st.one_of(
    st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.text(max_size=30)
)


@each_tokenizer
@given(text=texts)
def test_round_trip_with_offsets(tokenizer, text):
    tokens = tokenizer.split(text)
    assert tokenizer.join(tokens) == " ".join(text.split())
    assert " ".join(tokens).split() == tokens
    spans = tokenizer.locate(text, tokens)
    assert "".join(text[start:end] for start, end in spans) == "".join(text.split())
    assert "".join(text[start:end] for start, end in tokenizer.words(text)) == "".join(text.split())


@each_tokenizer
@given(text=texts, limit=st.integers(1, 9))
def test_a_limit_gives_a_prefix(tokenizer, text, limit):
    assert tokenizer.split(text, limit) == tokenizer.split(text)[:limit]


@each_tokenizer
@given(text=texts, markers=st.sampled_from([0, 3, 200]))
def test_ids_restore_to_the_same_tokens(tokenizer, text, markers):
    symbols = [*SPECIAL_SYMBOLS, "a", "the", "￭.", *map(marker, range(markers))]
    codec = Codec(tokenizer, symbols, max_tokens=20)
    source = codec.encode(text)
    assert source.truncated == (len(tokenizer.split(text)) > 20)
    expected = [
        token if index != UNK else "<unk>"
        for token, index in zip(source.tokens, source.ids, strict=False)
    ]
    assert codec.restore(source.ids, source) == [*expected, None]
    assert (UNK in source.ids) == (len(set(source.tokens) - set(symbols[4:7])) > markers)


@each_tokenizer
@given(text=texts, data=st.data())
def test_any_order_of_tokens_can_be_joined_and_traced(tokenizer, text, data):
    tokens = tokenizer.split(text)
    traced = [
        TracedToken(t, 1.0, span)
        for t, span in zip(tokens, tokenizer.locate(text, tokens), strict=True)
    ]
    words = trace_words(tokenizer, text, traced).words
    assert all(word.span == word.source for word in words) or text != " ".join(text.split())
    assert all(text[slice(*word.source)] == word.text for word in words)
    summary, words, *_ = trace_words(tokenizer, text, data.draw(st.permutations(traced)))
    assert all(summary[slice(*word.span)] == word.text and word.copied == 1 for word in words)


@pytest.mark.parametrize(
    "name", ["McKenzie", "O'Neill", "£8.8m", "Łódź", "1,250", "U.S.", "US$5bn", "10:30"]
)
@pytest.mark.parametrize("context", ["{}", 'he said ("{}"), and', "{}'s plan", "pro-{}!", "据{}说"])
def test_a_name_or_figure_is_one_token_in_any_context(name, context):
    assert name in WordTokenizer().split(context.format(name))


def test_pieces_cut_words_and_pool_their_provenance():
    tokens = PIECES.split("(McKenzie)")
    assert len(tokens) > 3 and tokens[1:-1] == PIECES.split("McKenzie")
    spans = PIECES.locate("(McKenzie)", tokens)
    traced = [
        TracedToken(token, float(i == 1), span)
        for i, (token, span) in enumerate(zip(tokens, spans, strict=True))
    ]
    opening, name, _ = trace_words(PIECES, "(McKenzie)", traced).words
    assert (opening.copied, opening.source) == (0, None)
    assert name.source == (1, 9) and name.copied == len(tokens[1]) / 8


def test_chinese_has_a_token_for_each_character():
    assert WordTokenizer().split("研究DNA。 好") == ["研", "究", "DNA", "。", "<space>", "好"]
    assert PieceTokenizer.train(["研究。"], 50).split("研究") == ["研", "究"]


@each_tokenizer
def test_saving_and_loading(tokenizer, tmp_path):
    tokenizer.save(tmp_path)
    assert load_tokenizer(tmp_path).split("the cats, Mr O'Neill") == tokenizer.split(
        "the cats, Mr O'Neill"
    )
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(InputError, match="prepare the data again"):
        load_tokenizer(tmp_path)


def test_a_document_of_unknown_words_gets_a_warning(caplog):
    codec = Codec(WordTokenizer(), [*SPECIAL_SYMBOLS, "the", "￭.", marker(0)], 20)
    codec.encode("the end.")
    assert not caplog.text
    codec.encode("THE END.")
    assert "another language, case or tokenization" in caplog.text


@pytest.mark.parametrize("tokenizer", [WordTokenizer(), PIECES], ids=["words", "pieces"])
def test_a_spawned_data_worker_can_be_sent_a_tokenizer(tokenizer):
    text = "McKenzie's (£8.8m)"
    assert pickle.loads(pickle.dumps(tokenizer)).split(text) == tokenizer.split(text)

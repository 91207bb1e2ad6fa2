from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.text.markers import (
    SPECIAL_SYMBOLS,
    mark_source,
    mark_target,
    marker_position,
    restore,
    split_words,
)
from pointer_generator_src.text.vocabulary import Vocabulary

AWKWARD = [
    *SPECIAL_SYMBOLS,
    "<unk-0>",
    "<unk-3>",
    "<unk-03>",
    "\\<unk-3>",
    "\\\\</s>",
    "\\a",
    "<unk-x>",
]
words = st.lists(st.sampled_from(["a", "b", "Bob", "Łódź", *AWKWARD]), max_size=10)


@given(words, words, words)
def test_marking_round_trips_and_leaves_no_control_symbol(corpus, source, target):
    known = Vocabulary.build([corpus], 100, 10).known
    marked_source, markers = mark_source(source, known)
    marked_target = mark_target(target, markers)
    assert restore(marked_source, source) == source
    assert restore(marked_target, source) == target
    assert not set(SPECIAL_SYMBOLS) & {*marked_source, *marked_target}
    for word in marked_target:
        position = marker_position(word)
        assert position is None or (
            word in marked_source and source.index(source[position]) == position
        )


@given(st.text("ab \t\r\x1c\x85\xa0\u2028\u3000\u200b"), st.integers(1, 4))
def test_a_word_is_what_fairseq_takes_for_one(line, limit):
    from fairseq.tokenizer import tokenize_line

    assert split_words(line) == tokenize_line(line)
    assert split_words(line, limit) == tokenize_line(line)[:limit]


def test_a_vocabulary_loads_in_fairseq_whatever_the_text_holds(tmp_path):
    from fairseq.data import Dictionary

    text = "b b b a\xa0a\u2028c d #fairseq:overwrite " + " ".join(AWKWARD[:8] * 5)
    vocabulary = Vocabulary.build([split_words(text)], size=8, markers=2)
    vocabulary.write(tmp_path / "dict.txt")
    symbols = Dictionary.load(str(tmp_path / "dict.txt")).symbols
    assert symbols == [*SPECIAL_SYMBOLS, "b", "a", "#fairseq:overwrite", "c", "<unk-0>", "<unk-1>"]
    assert Vocabulary.read(tmp_path / "dict.txt") == vocabulary

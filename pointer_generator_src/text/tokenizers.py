"""Raw text to tokens and back, losing nothing but the kind and amount of white space.

A word looks the same wherever it stands, so it can be copied from any context. Spacing is carried
by the tokens around it: `("Łódź")` becomes `(`, `￭"￭`, `Łódź`, `￭"`, `￭)`, where `￭` means "no
space on this side". Scripts that are written without spaces have a token for each character, join
without any mark, and use `<space>` where there is one.
"""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import regex

from .markers import split_words

Span = tuple[int, int]

JOINER = "￭"
SPACE = "<space>"
_LITERAL_JOINER = "<joiner>"  # neither can come from text, where "<" is always a token of its own
_CACHED_LENGTH = 40

UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\u3001-\u303f\u30fb\u30fc\uff01-\uff0f\uff1a-\uff20"  # their punctuation
)
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--[{UNSPACED}]]"
_CURRENCY = r"\p{Sc}(?=\d)"
_INSIDE = rf"(?<=\d)[.,:/](?=\d)|{_CURRENCY}|['’](?![sS](?!{_LETTER}))"  # 1,000.5  US$5  O'Neill
_TOKEN = regex.compile(
    rf"(?P<word>(?:\p{{Lu}}\.){{2,9}}(?!{_LETTER})"  # U.S.
    rf"|(?:{_CURRENCY})?{_LETTER}+(?:(?:{_INSIDE}){_LETTER}+)*)"
    rf"|(?<={_LETTER})['’][sS](?!{_LETTER})"  # a possessive leaves the name as it is
    rf"|{JOINER}|[^\s\x1c-\x1f]\p{{M}}*",
    regex.VERSION1,
)
_UNSPACED = regex.compile(f"[{UNSPACED}]")


def joins_unmarked(left: str, right: str) -> bool:
    edge = left[-1:] + right[:1]
    return not edge.isascii() and _UNSPACED.search(edge) is not None


class Tokenizer:
    """For text that is already tokenized: white space separates tokens, and nothing else does."""

    kind = "none"
    cuts_words = False

    def split(self, text: str, limit: int | None = None) -> list[str]:
        """The first `limit` tokens."""
        return split_words(text, limit)

    def surface(self, token: str) -> str:
        """The characters of the text that a token stands for."""
        return token

    def surfaces(self, tokens: Iterable[str]) -> Iterable[str]:
        return map(self.surface, tokens)

    def spaced(self, left: str, right: str) -> bool:
        return True

    def words(self, text: str) -> list[Span]:
        """The offsets of the words and punctuation in `text`, whatever the tokens are."""
        return self.locate(text, self.split(text))

    def join(self, tokens: Sequence[str]) -> str:
        parts: list[str] = []
        for index, token in enumerate(tokens):
            if index and self.spaced(tokens[index - 1], token):
                parts.append(" ")
            parts.append(self.surface(token))
        return " ".join(split_words("".join(parts)))

    def locate(self, text: str, tokens: Iterable[str]) -> list[Span]:
        """The character offsets of tokens that were split from `text` or joined into it."""
        spans, end = [], 0
        for surface in self.surfaces(tokens):
            start = text.index(surface, end)
            end = start + len(surface)
            spans.append((start, end))
        return spans

    def for_training(self) -> "Tokenizer":
        """The tokenizer for a model that is fine-tuned from one with this tokenizer."""
        return self

    @classmethod
    def load(cls, folder: Path, settings: dict) -> "Tokenizer":
        """The inverse of `save`. `settings` is the content of tokenizer.json."""
        return cls()

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(json.dumps({"kind": self.kind}) + "\n")


class WordTokenizer(Tokenizer):
    """Whole words, names and figures, apart from their punctuation."""

    kind = "words"

    def __init__(self) -> None:
        self._known_chunk = lru_cache(2**17)(lambda chunk: tuple(self._split_chunk(chunk)))

    def __reduce__(self) -> tuple[type, tuple]:
        """Data workers get a pickled copy, which leaves the cache behind."""
        return type(self), ()

    def split(self, text: str, limit: int | None = None) -> list[str]:
        tokens: list[str] = []
        previous = ""
        for chunk in split_words(text, limit):
            if previous and joins_unmarked(previous, chunk):
                tokens.append(SPACE)
            previous = chunk
            if len(chunk) <= _CACHED_LENGTH:
                tokens += self._known_chunk(chunk)
            else:
                tokens += islice(self._split_chunk(chunk), limit)
        return tokens[:limit]

    def _split_chunk(self, chunk: str) -> Iterator[str]:
        """Split text that holds no space. Where it can, punctuation takes the joiner."""
        matches = _TOKEN.finditer(chunk)
        current, prefix = next(matches, None), ""
        while current is not None:
            following = next(matches, None)
            marked = following is not None and not joins_unmarked(current[0], following[0])
            suffix = (
                JOINER if marked and following and following["word"] and not current["word"] else ""
            )
            if current["word"]:
                first, *rest = self._split_word(current[0])
                yield prefix + first
                yield from (JOINER + piece for piece in rest)
            else:
                yield prefix + current[0].replace(JOINER, _LITERAL_JOINER) + suffix
            current, prefix = following, JOINER if marked and not suffix else ""

    def _split_word(self, word: str) -> list[str]:
        return [word]

    def surface(self, token: str) -> str:
        return "" if token == SPACE else token.strip(JOINER).replace(_LITERAL_JOINER, JOINER)

    def spaced(self, left: str, right: str) -> bool:
        if SPACE in (left, right):
            return True
        return not (
            left.endswith(JOINER) or right.startswith(JOINER) or joins_unmarked(left, right)
        )

    @staticmethod
    def words(text: str) -> list[Span]:
        return [match.span() for match in _TOKEN.finditer(text)]


class PieceTokenizer(WordTokenizer):
    """The same words, cut into sentencepiece pieces. All but a word's first have a joiner."""

    kind = "pieces"
    cuts_words = True

    def __init__(self, model: bytes) -> None:
        import sentencepiece

        super().__init__()
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self._model,)

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> "PieceTokenizer":
        """Learn up to `size` pieces; a small corpus gives fewer."""
        import sentencepiece

        words = WordTokenizer()
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(words.split(text))
        entries = [
            f"{word}\t{count}"
            for word, count in counts.most_common(500_000)
            if len(word) < 1000  # the trainer skips long lines, and fails if none is left
            and (match := _TOKEN.fullmatch(word))
            and match["word"]
        ]
        alphabet = set("".join(entries))
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(entries or ["a\t1"]),  # Chinese may have no such words
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(alphabet) + 8),
            hard_vocab_limit=False,
            normalization_rule_name="identity",
            minloglevel=2,
        )
        return cls(model.getvalue())

    def _split_word(self, word: str) -> list[str]:
        pieces = (piece.lstrip("▁") for piece in self._processor.encode(word, out_type=str))
        return [piece for piece in pieces if piece]

    @classmethod
    def load(cls, folder: Path, settings: dict) -> "PieceTokenizer":
        return cls((folder / "pieces.model").read_bytes())

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / "pieces.model").write_bytes(self._model)

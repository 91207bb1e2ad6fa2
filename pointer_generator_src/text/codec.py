"""Between tokens and a model's ids, with the markers out of sight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from .errors import warn
from .markers import SPECIAL_SYMBOLS, is_reserved, mark_source, marker_position
from .tokenizers import Tokenizer

BOS, PAD, EOS, UNK = range(len(SPECIAL_SYMBOLS))


@dataclass(frozen=True)
class Source:
    """As much of a document as a model reads."""

    tokens: list[str]
    ids: list[int]  # one for each token, then the end token
    truncated: bool

    @cached_property
    def copies(self) -> dict[int, str]:
        """The token that each id stands for in this document."""
        pairs = zip(self.ids, self.tokens, strict=False)
        return {index: token for index, token in pairs if index != UNK}


class Codec:
    def __init__(self, tokenizer: Tokenizer, symbols: Sequence[str], max_tokens: int) -> None:
        """`symbols` is the whole dictionary, special symbols first and markers last."""
        self.tokenizer, self.symbols, self.max_tokens = tokenizer, list(symbols), max_tokens
        self.warns = True  # once, about a document of unknown words
        self.word_ids = {word: index for index, word in enumerate(symbols) if not is_reserved(word)}
        self._marker_ids = {
            word: index for index, word in enumerate(symbols) if marker_position(word) is not None
        }

    @cached_property
    def whole_words(self) -> list[str]:
        """The vocabulary's tokens that can start a word, as text, the most frequent first."""
        tokenizer = self.tokenizer
        return [tokenizer.join([token]) for token in self.word_ids if tokenizer.spaced("a", token)]

    def is_too_long(self, text: str) -> bool:
        """To be read at once."""
        could_be = len(text.encode()) > self.max_tokens // 2  # spares a short text the tokenizer
        return could_be and len(self.tokenizer.split(text, self.max_tokens + 1)) > self.max_tokens

    def encode(self, text: str) -> Source:
        return self.encode_tokens(self.tokenizer.split(text, self.max_tokens + 1))

    def encode_tokens(self, tokens: list[str]) -> Source:
        """Truncate, and only then give each unknown token a marker."""
        kept = tokens[: self.max_tokens]
        _, markers = mark_source(kept, self.word_ids)
        # Markers look alike to the model, so a token past the last one can borrow an unused one.
        used = set(markers.values())
        spare = (index for name, index in self._marker_ids.items() if name not in used)
        unknown = {
            token: self._marker_ids.get(name) or next(spare, UNK) for token, name in markers.items()
        }
        ids = [self.word_ids.get(token) or unknown[token] for token in kept]
        if unknown and self.warns and all(t in unknown or not t.isalpha() for t in kept):
            self.warns = False
            warn(
                "a document holds only unknown words; the model is probably for another language, "
                "case or tokenization"
            )
        return Source(kept, [*ids, EOS], len(tokens) > len(kept))

    def restore(self, ids: Sequence[int], source: Source) -> list[str | None]:
        """The token for each id, or None for an id that stands for no text."""
        copied = source.copies
        return [None if index < UNK else copied.get(index, self.symbols[index]) for index in ids]

    def decode(self, ids: Sequence[int], source: Source) -> str:
        return self.tokenizer.join([token for token in self.restore(ids, source) if token])

    def known_ids(self, tokens: Sequence[str]) -> list[int]:
        """Without markers, for a model that does not copy."""
        return list(map(self.word_ids.get, tokens, repeat(UNK)))

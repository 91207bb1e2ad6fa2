"""BART's tokenizer: pieces of UTF-8, each byte written as one visible character."""

import codecs
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from .markers import SPECIAL_SYMBOLS, split_words
from .tokenizers import Span, Tokenizer, WordTokenizer

FILE = "byte-pairs.json"

# A byte that is a visible Latin-1 character stands for itself. The others count up from U+0100.
_HIDDEN = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_TO_LATIN = {0x100 + index: byte for index, byte in enumerate(_HIDDEN)}
_FROM_LATIN = {byte: code for code, byte in _TO_LATIN.items()}
_CONTROLS = (*SPECIAL_SYMBOLS, "<mask>")
_SPACES = tuple(chr(0x100 + _HIDDEN.index(byte)) for byte in b" \t\n\r")


def _bytes(token: str) -> bytes:
    return token.translate(_TO_LATIN).encode("latin-1")


def _token(text: str) -> str:
    return text.encode().decode("latin-1").translate(_FROM_LATIN)


class BytePairTokenizer(Tokenizer):
    kind = "byte-pairs"
    cuts_words = True

    def __init__(self, pairs: str, verbatim: bool) -> None:
        """`pairs` is the JSON of a byte-level tokenizer of the `tokenizers` library.

        A model sees single spaces: after a line end, it would write two words as one. With
        `verbatim` the first word has no space before it, as in transformers. Otherwise it has one,
        so that a word can be copied to or from the start.
        """
        import tokenizers  # only BART needs it

        # Without the added tokens that are controls, a "</s>" in a document is only text.
        parts = json.loads(pairs) | dict.fromkeys(("post_processor", "padding", "truncation"))
        added = [token for token in parts["added_tokens"] if token["content"] not in _CONTROLS]
        parts["model"]["vocab"] |= {  # or the library would number them afresh
            token["content"]: token["id"] for token in parts["added_tokens"] if added
        }
        self._pairs = json.dumps({**parts, "added_tokens": added})
        self._library, self.verbatim = tokenizers.Tokenizer.from_str(self._pairs), verbatim
        self._added = {token["id"]: _token(token["content"]) for token in added}

    @classmethod
    def load(cls, folder: Path, settings: dict) -> "BytePairTokenizer":
        return cls((folder / FILE).read_text(encoding="utf-8"), settings["verbatim"])

    def save(self, folder: Path) -> None:
        settings = {"kind": self.kind, "verbatim": self.verbatim}
        (folder / "tokenizer.json").write_text(json.dumps(settings) + "\n")
        (folder / FILE).write_text(self._pairs, encoding="utf-8")

    def for_training(self) -> "BytePairTokenizer":
        return BytePairTokenizer(self._pairs, verbatim=False)

    def symbols(self) -> list[str]:
        """In the order of their ids."""
        ids = self._library.get_vocab()
        return [self._added.get(ids[token], token) for token in sorted(ids, key=ids.__getitem__)]

    def split(self, text: str, limit: int | None = None) -> list[str]:
        text = " ".join(split_words(text, limit))
        text = text if self.verbatim or not text else " " + text
        found = self._library.encode(text)
        return list(map(self._added.get, found.ids[:limit], found.tokens))

    def spaced(self, left: str, right: str) -> bool:
        return right.startswith(_SPACES)

    def surfaces(self, tokens: Iterable[str]) -> Iterable[str]:
        """A character belongs to the token that holds its last byte."""
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        return (decoder.decode(_bytes(token)).strip() for token in tokens)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(split_words(_bytes("".join(tokens)).decode(errors="ignore")))

    def words(self, text: str) -> list[Span]:
        return WordTokenizer.words(text)

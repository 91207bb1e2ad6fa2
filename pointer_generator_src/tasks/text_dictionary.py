"""The dictionary through which fairseq's commands read and print raw text."""

from collections.abc import Iterable
from typing import Any

import torch
from fairseq.data import Dictionary, data_utils
from torch import Tensor

from ..text.codec import UNK, Codec


class TextDictionary(Dictionary):
    """Gives each unknown token an id of its own past the dictionary's end, instead of unk.

    fairseq's commands hand a task nothing but ids, so this is how a document's words reach the
    task and its summary's words get back. Such ids never reach a model.
    """

    def __init__(self, dictionary: Dictionary, codec: Codec) -> None:
        self.__dict__.update(vars(dictionary))
        self.codec = codec
        self._extra: list[str] = []
        self._ids = dict(codec.word_ids)

    def ids_of(self, tokens: Iterable[str]) -> list[int]:
        ids = []
        for token in tokens:
            if token not in self._ids:
                self._ids[token] = len(self) + len(self._extra)
                self._extra.append(token)
            ids.append(self._ids[token])
        return ids

    def tokens_of(self, ids: Iterable[int]) -> list[str]:
        size = len(self)
        return [self.symbols[i] if i < size else self._extra[i - size] for i in ids if i >= UNK]

    def encode_line(self, line: str, *_: Any, append_eos: bool = True, **__: Any) -> Tensor:
        ids = self.ids_of(self.codec.tokenizer.split(line, self.codec.max_tokens))
        return torch.tensor(ids + [self.eos()] * append_eos, dtype=torch.int)

    def string(self, tensor: Tensor, bpe_symbol: str | None = None, *_: Any, **__: Any) -> str:
        rows = torch.atleast_2d(torch.as_tensor(tensor)).tolist()
        texts = (self.codec.tokenizer.join(self.tokens_of(row)) for row in rows)
        return "\n".join(data_utils.post_process(text, bpe_symbol) for text in texts)

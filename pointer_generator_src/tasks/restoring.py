"""From a generator's hypotheses to ids that fairseq's commands print as finished text."""

from typing import Any

import torch

from ..decoding.beams import Hypothesis
from ..decoding.lengths import shorten_all
from ..options import SearchOptions
from ..text.codec import EOS, Source
from ..text.conventions import Conventions
from ..text.endings import CUT_MARK
from .generator import as_fairseq, from_fairseq
from .text_dictionary import TextDictionary

Found = dict[str, Any]  # a hypothesis in fairseq's form


class Restorer:
    def __init__(self, dictionary: TextDictionary, conventions: Conventions) -> None:
        self.dictionary, self.codec, self.conventions = dictionary, dictionary.codec, conventions

    def restore(
        self, found: list[Found], source: Source, limit: float, options: SearchOptions | None
    ) -> list[Found]:
        """`limit` is for fairseq's own generators, and `options` are those of ours."""
        # Whatever a model writes about an empty document is invented.
        if not source.tokens or (options and options.quotes(len(source.tokens))):
            return [self._quote(source) for _ in found]
        hypotheses = shorten_all([from_fairseq(each, limit) for each in found], source, self.codec)
        restored = []
        for ours, theirs in sorted(
            zip(hypotheses, found, strict=True), key=lambda pair: pair[0].cut
        ):
            length, alignment = len(ours.tokens), theirs["alignment"]
            restored.append(
                {
                    **theirs,
                    "tokens": torch.tensor(self._ids(ours, source)),
                    "positional_scores": torch.tensor(ours.log_probabilities),
                    # It has an entry for each token but the end token.
                    "alignment": alignment if alignment is None else alignment[: length - 1],
                }
            )
        return restored

    def _quote(self, source: Source) -> Found:
        ids = [*self.dictionary.ids_of(source.tokens), EOS]
        zeros = [0.0] * len(ids)
        return {**as_fairseq(Hypothesis(0.0, ids, zeros, rows=[])), "alignment": []}

    def _ids(self, hypothesis: Hypothesis, source: Source) -> list[int]:
        tokenizer, ids_of = self.codec.tokenizer, self.dictionary.ids_of
        tokens = self.codec.restore(hypothesis.tokens, source)
        text = tokenizer.join([token for token in tokens if token])
        finished = self.conventions.restyle(text) + CUT_MARK * hypothesis.cut
        if finished != text:
            return [*ids_of(tokenizer.split(finished)), EOS]
        pairs = zip(hypothesis.tokens, tokens, strict=True)
        return [index if token is None else ids_of([token])[0] for index, token in pairs]

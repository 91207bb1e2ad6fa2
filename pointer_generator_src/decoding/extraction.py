"""Choosing the sentences of many documents."""

from collections.abc import Sequence

import torch

from ..models.rewriter import SentenceExtractor
from ..models.rewriter.reading import pack_documents
from ..text.codec import Codec
from ..text.sentences import split_sentences
from ..text.tokenizers import Span
from .workers import plan_batches

_BATCH_SENTENCES, _BATCH_DOCUMENTS = 2048, 64


def read_sentences(text: str, codec: Codec) -> tuple[list[Span], list[list[int]]]:
    """The offsets and the ids of every sentence, each short enough for the rewriter."""
    spans, ids = [], []
    for span, tokens in split_sentences(text, codec.tokenizer, codec.max_tokens):
        spans.append(span)
        ids.append(codec.known_ids(tokens))
    return spans, ids


@torch.inference_mode()
def pick_sentences(
    extractor: SentenceExtractor, documents: Sequence[Sequence[list[int]]], count: int
) -> list[list[int]]:
    """A document is its sentences' ids. With a `count` of 0, the extractor decides how many."""
    device = extractor.encoder.embed_tokens.weight.device
    picked: list[list[int]] = [[] for _ in documents]
    for batch in plan_batches(list(map(len, documents)), _BATCH_SENTENCES, _BATCH_DOCUMENTS, 1):
        if filled := [index for index in batch if documents[index]]:
            inputs = pack_documents([documents[index] for index in filled], device)
            for index, own in zip(filled, extractor(inputs, count=count).as_lists(), strict=True):
                picked[index] = own
    return picked

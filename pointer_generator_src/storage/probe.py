"""Finding the attention heads that know which sentence a summary came from, with no labelled data.

Each line of probe.tsv has a sentence of a fictional article, and the same news in other words.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ..decoding.trail import head_attention
from ..text.codec import EOS, PAD, Codec

_HEADS = 8


@torch.inference_mode()
def find_evidence_heads_(model: Any, codec: Codec) -> None:
    """Give a Transformer the heads that look most at a sentence as it reads its paraphrase."""
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    sentences, paraphrases = zip(*(line.split("\t") for line in lines), strict=True)
    source = codec.encode(" ".join(sentences))
    ends = [len(codec.tokenizer.split(" ".join(sentences[:n]))) for n in range(len(lines) + 1)]
    fed = [[EOS, *codec.known_ids(codec.tokenizer.split(text))] for text in paraphrases]

    stack, decoder = model.settings.decoder, model.decoder
    names = [f"{a}:{b}" for a, b in product(range(stack.layers), range(stack.attention_heads))]
    decoder.settings = replace(model.settings, evidence_heads=" ".join(names))
    state = decoder.start(model.encoder(torch.tensor([source.ids])))
    (keys,) = decoder.evidence_keys(state)
    state.reorder(torch.zeros(len(fed), dtype=torch.long))
    output = decoder.step(pad_sequence(list(map(torch.tensor, fed)), True, PAD), state)

    shares = torch.zeros(len(names))
    for row, queries in enumerate(output.queries[0].unflatten(0, (len(fed), -1))):
        queries = queries[: len(fed[row]) - 1]
        looked = head_attention(queries, keys, len(source.ids), model.source_lead).sum(1)  # [h, S]
        shares += looked[:, ends[row] : ends[row + 1]].sum(1) / looked.sum(1)
    best = " ".join(names[index] for index in shares.argsort(descending=True)[:_HEADS])
    model.settings = decoder.settings = replace(model.settings, evidence_heads=best)

"""Having a network read a summary that someone else wrote, to see where it looks."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..decoding.search import SearchStoppedError
from ..decoding.trail import Trail
from ..networks import Network
from ..text.codec import EOS, PAD, UNK, Codec
from ..text.evidence import Gaze, SourceText
from ..text.tokenizers import Span, Tokenizer
from .base import ShouldStop

_SENTENCES_AT_ONCE = 16
_SENTENCE_TOKENS = 200


def token_ends(tokenizer: Tokenizer, text: str, tokens: list[str], offset: int = 0) -> np.ndarray:
    return np.array([end for _, end in tokenizer.locate(text, tokens)], dtype=int) + offset


def _section_starts(source: SourceText, codec: Codec) -> list[int]:
    """Sections are runs of whole sentences that the network can read at once."""
    starts, room = [], 0
    for start, end in source.spans:
        size = len(codec.tokenizer.split(source.text[start:end], codec.max_tokens))
        if size > room:
            starts.append(start)
            room = codec.max_tokens
        room -= size
    return starts


@torch.inference_mode()
def read_along(
    model: Network,
    codec: Codec,
    source: SourceText,
    summary: str,
    spans: list[Span],
    stop: ShouldStop,
) -> list[Gaze | None]:
    """Each sentence is read by itself, beside the section that shares the most words with it."""
    starts, sections = _section_starts(source, codec), defaultdict(list)
    for span in spans if starts else ():
        best = source.spans[source.overlap(summary[slice(*span)]).argmax()]
        sections[bisect_right(starts, best[0]) - 1].append(span)

    device, gazes = model.decoder.embed_tokens.weight.device, {}
    longest = min(_SENTENCE_TOKENS, model.settings.max_target_positions - 1)
    for number, own in sections.items():
        text = source.text[slice(*[*starts, None][number : number + 2])]
        section = codec.encode(text)
        read = token_ends(codec.tokenizer, text, section.tokens, starts[number])
        ids = codec.word_ids | {token: index for index, token in section.copies.items()}
        encoded = model.encoder(torch.tensor([section.ids], device=device))
        for first in range(0, len(own), _SENTENCES_AT_ONCE):
            if stop():
                raise SearchStoppedError
            batch = own[first : first + _SENTENCES_AT_ONCE]
            tokens = [codec.tokenizer.split(summary[slice(*span)], longest) for span in batch]
            fed = [torch.tensor([EOS, *(ids.get(token, UNK) for token in row)]) for row in tokens]
            state = model.decoder.start(encoded)
            trail = Trail(encoded["source"], model.decoder.evidence_keys(state), model.source_lead)
            state.reorder(torch.zeros(len(batch), dtype=torch.long, device=device))
            rows = trail.add(model.decoder.step(pad_sequence(fed, True, PAD).to(device), state))
            for span, row, steps in zip(
                batch, tokens, rows.reshape(len(batch), -1).tolist(), strict=True
            ):
                written = token_ends(codec.tokenizer, summary[slice(*span)], row, span[0])
                wide, narrow = (x.cpu().numpy() for x in trail.attention(0, steps[: len(row)]))
                gazes[span] = Gaze(written, read, wide, narrow, starts[number])
    return list(map(gazes.get, spans))

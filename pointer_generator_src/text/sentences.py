"""Sentence boundaries, with character offsets."""

import sentencex

from .tokenizers import Span


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without the white space around it. English rules serve for every script."""
    spans = []
    for found in sentencex.get_sentence_boundaries("en", text):
        sentence, start = found["text"], found["start_index"]
        if sentence.strip():
            spans.append(
                (start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip()))
            )
    return spans

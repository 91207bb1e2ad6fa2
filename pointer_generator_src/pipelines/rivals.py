"""The baselines at another system's length, as ROUGE depends much on length."""

import statistics
from collections.abc import Sequence

from ..evaluation.comparison import mean_words
from ..text.endings import first_words
from ..text.sentences import first_sentences
from ..text.units import sentence_spans
from .baselines import textrank


def matched_baselines(documents: Sequence[str], summaries: Sequence[str]) -> dict[str, list[str]]:
    """Lead by sentences and by words, as either can be the better one, and TextRank."""
    words = max(1, round(mean_words(summaries)))
    sentences = max(1, round(statistics.mean(len(sentence_spans(text)) for text in summaries)))

    def central(text: str) -> str:
        return first_words(" ".join(text[slice(*span)] for span in textrank(text)[0]), words)

    by_sentences = "the first sentence" if sentences == 1 else f"the first {sentences} sentences"
    return {
        by_sentences: [first_sentences(text, sentences) for text in documents],
        f"the first {words} words": [first_words(text, words) for text in documents],
        f"TextRank, {words} words": list(map(central, documents)),
    }

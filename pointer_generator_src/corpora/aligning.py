"""Pairing each summary sentence with a sentence of its document (Chen and Bansal 2018, 3.1)."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..text.markers import split_words
from ..text.outputs import working_file
from ..text.sentences import split_sentences
from ..text.tokenizers import Tokenizer
from ..text.units import sentence_spans
from ..text.words import common_subsequence, plain_words
from .splitting import open_splits, write_pair

MOST_SUMMARY_SENTENCES = 100


@dataclass(frozen=True)
class Aligned:
    """One line of SPLIT.sentences, as JSON."""

    document: list[str]  # sentences, with spaces between their tokens
    summary: list[str]  # sentences, as raw text
    labels: list[int]  # the document's sentence for each of those, while any is left

    @classmethod
    def parse(cls, line: str | bytes) -> "Aligned":
        return cls(**json.loads(line))


def choose_labels(document: Sequence[str], summary: Sequence[str]) -> list[int]:
    """For each summary sentence in turn, the first unused one with the best ROUGE-L recall."""
    unused = dict(enumerate(map(plain_words, document)))
    labels: list[int] = []
    for words in map(plain_words, summary[: len(document)]):
        overlaps = {index: common_subsequence(words, other) for index, other in unused.items()}
        labels.append(max(overlaps, key=overlaps.__getitem__))
        del unused[labels[-1]]
    return labels


def write_aligned(
    pairs: Iterable[tuple[str, str]],
    folder: Path,
    split: str,
    tokenizer: Tokenizer,
    most_tokens: int,
    most_sentences: int,
) -> Counter[int]:
    """Write SPLIT.sentences for the extractor, and sentence pairs as raw text for the rewriter.

    Returns how many summaries have each number of sentences.
    """
    sizes: Counter[int] = Counter()
    with (
        open_splits(folder, [split]) as outputs,
        working_file(folder / f"{split}.sentences") as out,
    ):
        for document, summary in pairs:
            kept = list(islice(split_sentences(document, tokenizer, most_tokens), most_sentences))
            sources = [document[slice(*sentence.span)] for sentence in kept]
            spans = sentence_spans(summary)[:MOST_SUMMARY_SENTENCES]
            targets = [summary[start:end] for start, end in spans]
            labels = choose_labels(sources, targets)
            for label, target in zip(labels, targets, strict=False):
                write_pair(outputs[split], (sources[label], target))
            line = Aligned([" ".join(sentence.tokens) for sentence in kept], targets, labels)
            print(json.dumps(vars(line), ensure_ascii=False), file=out)
            sizes[len(targets)] += 1
    return sizes


def read_token_sets(path: Path, tokenizer: Tokenizer) -> Iterator[set[str]]:
    """The tokens of each document and its summary."""
    with open(path, "rb") as lines:
        for pair in map(Aligned.parse, lines):
            summary = (token for text in pair.summary for token in tokenizer.split(text))
            yield {*split_words(" ".join(pair.document)), *summary}

"""From the six raw files to six tokenized ones, a tokenizer and a dictionary."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..text.markers import split_words
from ..text.tokenizers import PieceTokenizer, Tokenizer, WordTokenizer
from ..text.vocabulary import Vocabulary
from .records import SPLITS
from .splitting import open_splits, read_split, write_pair

_PIECE_TRAINING_PAIRS = 100_000


@dataclass(frozen=True)
class TokenOptions:
    tokenizer: str
    vocabulary_size: int
    min_count: int
    max_source_tokens: int  # also the number of markers, so every position can be copied
    max_target_tokens: int


@dataclass
class SplitReport:
    pairs: int = 0
    cut_documents: int = 0
    cut_summaries: int = 0
    document_tokens: int = 0
    unknown: int = 0  # document tokens outside the vocabulary
    summary_tokens: int = 0
    unreachable: int = 0  # summary tokens in neither the vocabulary nor their document


def tokenize_corpus(
    corpus: Path, folder: Path, options: TokenOptions
) -> tuple[Vocabulary, dict[str, SplitReport]]:
    tokenizer = _build_tokenizer(corpus, options)
    tokenizer.save(folder)
    reports = {split: SplitReport() for split in SPLITS}
    source_limit, target_limit = options.max_source_tokens, options.max_target_tokens
    with open_splits(folder, SPLITS) as outputs:
        for split, report in reports.items():
            for document, summary in read_split(corpus, split):
                source = tokenizer.split(document, source_limit + 1)
                target = tokenizer.split(summary, target_limit + 1)
                report.pairs += 1
                report.cut_documents += len(source) > source_limit
                report.cut_summaries += len(target) > target_limit
                write_pair(
                    outputs[split], map(" ".join, (source[:source_limit], target[:target_limit]))
                )

    def tokens(split: str) -> Iterator[tuple[list[str], list[str]]]:
        return (
            (split_words(source), split_words(target))
            for source, target in read_split(folder, split)
        )

    # A token counts once for each pair that holds it: a name that one article repeats stays
    # unknown, and teaches the model to copy.
    pairs = ({*source, *target} for source, target in tokens("train"))
    vocabulary = Vocabulary.build(pairs, options.vocabulary_size, source_limit, options.min_count)
    vocabulary.write(folder / "dict.txt")

    for split, report in reports.items():
        for source, target in tokens(split):
            unknown = [token for token in source if token not in vocabulary.known]
            copyable = set(unknown)
            report.document_tokens += len(source)
            report.unknown += len(unknown)
            report.summary_tokens += len(target)
            report.unreachable += sum(
                t not in vocabulary.known and t not in copyable for t in target
            )
    return vocabulary, reports


def _build_tokenizer(corpus: Path, options: TokenOptions) -> Tokenizer:
    if options.tokenizer == PieceTokenizer.kind:
        texts = chain.from_iterable(islice(read_split(corpus, "train"), _PIECE_TRAINING_PAIRS))
        return PieceTokenizer.train(texts, options.vocabulary_size)
    return WordTokenizer() if options.tokenizer == WordTokenizer.kind else Tokenizer()

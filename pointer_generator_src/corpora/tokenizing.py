"""From the six raw files to six tokenized ones, a tokenizer and a dictionary."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..text.files import atomic_output
from ..text.markers import split_words
from ..text.saved import load_tokenizer
from ..text.tokenizers import PieceTokenizer, Tokenizer, WordTokenizer
from ..text.vocabulary import Vocabulary
from .aligning import read_token_sets, write_aligned
from .capitals import in_capitals, recase, usual_spellings
from .records import SPLITS
from .splitting import open_splits, read_split, write_pair
from .unsupported import without_asides, without_unreachable

_PIECE_TRAINING_PAIRS = 100_000
_CASE_SAMPLE_PAIRS = 10_000
_LENGTH_SAMPLE_PAIRS = 2000
_SHORTEST_CUT = 64


@dataclass(frozen=True)
class TokenOptions:
    tokenizer: str
    vocabulary_size: int
    min_count: int
    max_source_tokens: int  # also the number of markers, so every position can be copied
    max_target_tokens: int
    source_coverage: float = 1.0  # see `_useful_length`
    drop_unsupported: bool = False
    extract: int = 0  # above 0, pair summary sentences with this many of each document's first
    init: Path | None = None  # a model folder, whose tokenizer and dictionary are kept


@dataclass
class SplitReport:
    pairs: int = 0
    recased: int = 0  # summaries that were in capitals
    cut_documents: int = 0
    cut_summaries: int = 0
    document_tokens: int = 0
    unknown: int = 0  # document tokens outside the vocabulary
    summary_tokens: int = 0
    unreachable: int = 0  # summary tokens in neither the vocabulary nor their document


@dataclass(frozen=True)
class Tokenized:
    vocabulary: Vocabulary
    source_tokens: int  # where documents were cut
    reports: dict[str, SplitReport]
    summary_sentences: Counter[int]  # how many training summaries have each number of sentences


def tokenize_corpus(corpus: Path, folder: Path, options: TokenOptions) -> Tokenized:
    """With `options.extract`, the pairs are sentences, and `folder`/aligned has their raw text."""
    usual = _spellings_if_in_capitals(corpus)
    tokenizer = _build_tokenizer(corpus, options, usual)
    tokenizer.save(folder)
    reports = {split: SplitReport() for split in SPLITS}
    source_limit, target_limit = options.max_source_tokens, options.max_target_tokens
    aligned, sizes = folder / "aligned", {}
    if options.extract:  # test documents are read whole, by the finished model
        aligned.mkdir(exist_ok=True)
        del reports["test"]
        for split in reports:
            cased = _cased_pairs(corpus, split, usual, reports[split])
            sizes[split] = write_aligned(
                cased, aligned, split, tokenizer, source_limit, options.extract
            )
        corpus, usual = aligned, {}
    elif options.source_coverage < 1:
        sample = islice(_cased_pairs(corpus, "train", usual, SplitReport()), _LENGTH_SAMPLE_PAIRS)
        source_limit = _useful_length(sample, tokenizer, options)
    with open_splits(folder, reports) as outputs:
        for split, report in reports.items():
            for document, summary in _cased_pairs(corpus, split, usual, report):
                if options.drop_unsupported and split != "test":
                    summary = without_asides(summary, document)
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

    if options.init:
        shutil.copyfile(options.init / "dict.txt", folder / "dict.txt")
        vocabulary = Vocabulary.read(folder / "dict.txt")
    else:
        # A token counts once for each pair that holds it: a name that one article repeats stays
        # unknown, and teaches the model to copy.
        pairs = (
            read_token_sets(aligned / "train.sentences", tokenizer)
            if options.extract
            else ({*source, *target} for source, target in tokens("train"))
        )
        vocabulary = Vocabulary.build(
            pairs, options.vocabulary_size, source_limit, options.min_count
        )
        vocabulary.write(folder / "dict.txt")

    for split in ("train", "validation") if options.drop_unsupported else ():
        with atomic_output(folder / f"{split}.summary") as output:
            for source, target in tokens(split):
                print(*without_unreachable(target, source, vocabulary.known), file=output)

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
    return Tokenized(vocabulary, source_limit, reports, sizes.get("train", Counter()))


def _useful_length(
    pairs: Iterable[tuple[str, str]], tokenizer: Tokenizer, options: TokenOptions
) -> int:
    """A cut that keeps the `source_coverage` share of the tokens that summaries could copy."""
    needed: list[int] = []
    for document, summary in pairs:
        source = tokenizer.split(document, options.max_source_tokens)
        first = {token: position for position, token in reversed(list(enumerate(source, 1)))}
        needed += (first[token] for token in tokenizer.split(summary) if token in first)
    length = sorted(needed)[int(options.source_coverage * len(needed))] if needed else 0
    return min(options.max_source_tokens, max(_SHORTEST_CUT, -(-length // 16) * 16))


def _cased_pairs(
    corpus: Path, split: str, usual: dict[str, str], report: SplitReport
) -> Iterator[tuple[str, str]]:
    for document, summary in read_split(corpus, split):
        if usual and in_capitals(document, summary):
            summary = recase(summary, document, usual)
            report.recased += 1
        yield document, summary


def _spellings_if_in_capitals(corpus: Path) -> dict[str, str]:
    """Empty unless that is the corpus's style: a few summaries may be only an abbreviation."""

    def sample() -> Iterator[tuple[str, str]]:
        return islice(read_split(corpus, "train"), _CASE_SAMPLE_PAIRS)

    # Scripts without case would pass for capitals on the strength of one Latin abbreviation.
    votes = [
        in_capitals(document, summary) and 2 * sum(map(str.isupper, summary)) > len(summary)
        for document, summary in sample()
    ]
    mostly = 2 * sum(votes) > len(votes)
    return usual_spellings(document for document, _ in sample()) if mostly else {}


def _build_tokenizer(corpus: Path, options: TokenOptions, usual: dict[str, str]) -> Tokenizer:
    if options.init:
        return load_tokenizer(options.init).for_training()
    if options.tokenizer == PieceTokenizer.kind:
        pairs = islice(read_split(corpus, "train"), _PIECE_TRAINING_PAIRS)
        texts = chain.from_iterable(pair[:1] if usual else pair for pair in pairs)
        return PieceTokenizer.train(texts, options.vocabulary_size)
    return WordTokenizer() if options.tokenizer == WordTokenizer.kind else Tokenizer()

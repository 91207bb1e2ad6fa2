"""From the six raw files to six tokenized ones, a tokenizer and a dictionary."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from math import ceil
from pathlib import Path

from ..text.conventions import Conventions
from ..text.language import language_of
from ..text.markers import split_words
from ..text.outputs import working_file
from ..text.saved import load_tokenizer
from ..text.tokenizers import PieceTokenizer, Tokenizer, WordTokenizer
from ..text.units import WORD, Fact, find_facts, sentence_spans
from ..text.vocabulary import Vocabulary
from .aligning import read_token_sets, write_aligned
from .capitals import Spellings, Style, find_style
from .records import SPLITS, TokenOptions
from .splitting import open_splits, read_split, write_pair
from .unsupported import (
    in_source_case,
    in_source_forms,
    without_asides,
    without_guesses,
    without_unreachable,
)

_PIECE_TRAINING_PAIRS = 100_000
_SPELLING_SAMPLE_PAIRS = 10_000
_SAMPLE_PAIRS = 2000
_LEAST_LANGUAGE_SHARE = 0.02
_LEAST_OPENINGS = 5
_SHORTEST_CUT = 64


@dataclass
class SplitReport:
    pairs: int = 0
    cut_documents: int = 0
    cut_summaries: int = 0
    document_tokens: int = 0
    unknown: int = 0  # document tokens outside the vocabulary
    summary_tokens: int = 0
    unreachable: int = 0  # summary tokens in neither the vocabulary nor their document
    dropped: int = 0  # summary tokens that `drop_unsupported` took out


@dataclass(frozen=True)
class Tokenized:
    vocabulary: Vocabulary
    source_tokens: int  # where documents were cut
    reports: dict[str, SplitReport]
    summary_sentences: Counter[int]  # how many training summaries have each number of sentences
    style: Style


class _Corpus:
    """The six raw files, and how they use letter case."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.style = find_style(list(self._first(_SAMPLE_PAIRS)))

    def _first(self, count: int) -> Iterator[tuple[str, str]]:
        return islice(read_split(self.folder, "train"), count)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(document for document, _ in self._first(_SPELLING_SAMPLE_PAIRS))

    def pairs(self, split: str) -> Iterator[tuple[str, str]]:
        """With each summary in the case that the model is to learn."""
        for document, summary in read_split(self.folder, split):
            if self.style.needs_recasing:
                summary = self._spellings.recase(summary, document)
            yield document, summary

    def facts(self, summary: str) -> list[Fact]:
        return find_facts(summary, self._spellings.is_ordinary, self.style.needs_recasing)

    def conventions(self) -> Conventions:
        """Summaries in capitals would be hard to read, so they keep their documents' case."""
        found = Counter(language_of(text) for text, _ in self._first(_SPELLING_SAMPLE_PAIRS))
        least = _LEAST_LANGUAGE_SHARE * found.total()
        languages = [code for code, count in found.most_common() if code and count >= least]
        case = "as written" if self.style.case == "capitals" else self.style.case
        return Conventions(languages, case, self.style.minor_words, self._openers())

    def _openers(self) -> list[str]:
        """Words that often start a summary's sentence, and that no document shows to be names."""
        counts = Counter(
            word[0].lower()
            for _, summary in self._first(_SAMPLE_PAIRS)
            for span in sentence_spans(summary)
            if (word := WORD.search(summary, *span))
        )
        frequent = (word for word, count in counts.items() if count >= _LEAST_OPENINGS)
        return sorted(filter(self._spellings.is_ordinary, frequent))


def tokenize_corpus(raw: Path, folder: Path, options: TokenOptions) -> Tokenized:
    """With `options.extract`, the pairs are sentences, and `folder`/aligned has their raw text."""
    corpus = _Corpus(raw)
    tokenizer = _build_tokenizer(corpus, options)
    tokenizer.save(folder)
    corpus.conventions().save(folder)
    reports = {split: SplitReport() for split in SPLITS}
    source_limit, target_limit = options.max_source_tokens, options.max_target_tokens
    aligned, sizes = folder / "aligned", {}
    if options.extract:  # test documents are read whole, by the finished model
        aligned.mkdir(exist_ok=True)
        del reports["test"]
        for split in reports:
            sizes[split] = write_aligned(
                corpus.pairs(split), aligned, split, tokenizer, source_limit, options.extract
            )
    elif options.copyable_share < 1:
        sample = islice(corpus.pairs("train"), _SAMPLE_PAIRS)
        source_limit = _useful_length(sample, tokenizer, options)
    with open_splits(folder, reports) as outputs:
        for split, report in reports.items():
            pairs = read_split(aligned, split) if options.extract else corpus.pairs(split)
            for document, summary in pairs:
                source = tokenizer.split(document, source_limit + 1)
                target = tokenizer.split(summary, target_limit + 1)
                if options.drop_unsupported and split != "test":
                    kept = without_guesses(summary, document, corpus.facts)
                    kept = without_asides(kept, document)
                    if kept != summary:
                        whole, target = target, tokenizer.split(kept, target_limit + 1)
                        report.dropped += len(whole) - len(target)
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
        token_sets = (
            read_token_sets(aligned / "train.sentences", tokenizer)
            if options.extract
            else ({*source, *target} for source, target in tokens("train"))
        )
        vocabulary = Vocabulary.build(
            token_sets, options.vocabulary_size, source_limit, options.min_count
        )
        vocabulary.write(folder / "dict.txt")

    known = vocabulary.known
    for split, report in reports.items():
        with working_file(folder / f"{split}.summary") as output:
            for source, target in tokens(split):
                if split != "test" and tokenizer.kind != Tokenizer.kind:
                    target = in_source_case(target, source, known)
                if split != "test" and options.source_forms:
                    target = in_source_forms(target, source, corpus.style.case == "sentence")
                if split != "test" and options.drop_unsupported:
                    whole = target
                    target = without_unreachable(whole, source, known, tokenizer, corpus.facts)
                    report.dropped += len(whole) - len(target)
                print(*target, file=output)
                unknown = [token for token in source if token not in known]
                copyable = set(unknown)
                report.document_tokens += len(source)
                report.unknown += len(unknown)
                report.summary_tokens += len(target)
                report.unreachable += sum(t not in known and t not in copyable for t in target)
    sentences = sizes.get("train", Counter())
    return Tokenized(vocabulary, source_limit, reports, sentences, corpus.style)


def _useful_length(
    pairs: Iterable[tuple[str, str]], tokenizer: Tokenizer, options: TokenOptions
) -> int:
    """A cut that keeps the `copyable_share` share of the tokens that summaries could copy."""
    needed: list[int] = []
    for document, summary in pairs:
        source = tokenizer.split(document, options.max_source_tokens)
        first = {token: position for position, token in reversed(list(enumerate(source, 1)))}
        needed += (first[token] for token in tokenizer.split(summary) if token in first)
    length = sorted(needed)[int(options.copyable_share * len(needed))] if needed else 0
    return min(options.max_source_tokens, max(_SHORTEST_CUT, ceil(length / 16) * 16))


def _build_tokenizer(corpus: _Corpus, options: TokenOptions) -> Tokenizer:
    if options.init:
        return load_tokenizer(options.init).for_training()
    if options.tokenizer == PieceTokenizer.kind:
        texts = chain.from_iterable(islice(corpus.pairs("train"), _PIECE_TRAINING_PAIRS))
        return PieceTokenizer.train(texts, options.vocabulary_size)
    return WordTokenizer() if options.tokenizer == WordTokenizer.kind else Tokenizer()

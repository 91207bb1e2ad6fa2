"""Replace each unknown source word by <unk-N>, where N is its first position, counted from 0.

The same word in the target gets the same marker.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence

from .errors import plain_errors, warn
from .files import PathLike, read_lines, zip_lines
from .markers import mark_source, mark_target, marker_position, split_words
from .outputs import add_overwrite_flag, output_files, refuse_overwriting
from .vocabulary import Vocabulary


def positive(text: str) -> int:
    """An argparse type."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def mark_pairs(
    pairs: Iterable[tuple[list[str], list[str]]], vocabulary: Vocabulary, name: PathLike
) -> Iterator[tuple[list[str], list[str]]]:
    """Mark (source, target) word lists. At the end, warn about sources that will copy badly."""
    all_unknown, out_of_reach = [], []
    for number, (source, target) in enumerate(pairs, 1):
        marked, markers = mark_source(source, vocabulary.known)
        if markers:
            if vocabulary.known.isdisjoint(source):
                all_unknown.append(number)
            last = marker_position(next(reversed(markers.values()))) or 0
            if 0 < vocabulary.markers <= last:
                out_of_reach.append(number)
        yield marked, mark_target(target, markers)
    if all_unknown:
        warn(
            f"{name}: {len(all_unknown)} document(s) (the first on line {all_unknown[0]}) hold "
            "only unknown words; the vocabulary is probably for another language, case or "
            "tokenization"
        )
    if out_of_reach:
        warn(
            f"{name}: {len(out_of_reach)} document(s) (the first on line {out_of_reach[0]}) have "
            f"unknown words past the last of {vocabulary.markers} markers, which a model cannot "
            f"copy; pass --max-source-words {vocabulary.markers}, or add markers"
        )


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="preprocess.py", description=__doc__)
    add = parser.add_argument
    add("--source", required=True, metavar="FILE", help="documents, one a line")
    add("--target", metavar="FILE", help="their summaries, one a line")
    add("--vocab", required=True, metavar="FILE", help="a word list or a fairseq dictionary")
    add("--source-out", required=True, metavar="FILE", help="where the marked documents go")
    add("--target-out", metavar="FILE", help="where the marked summaries go")
    add("--max-source-words", type=positive, metavar="N", help="cut documents before marking them")
    add("--max-target-words", type=positive, metavar="N", help="cut summaries")
    add_overwrite_flag(parser)
    return parser


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = build_parser()
    args = parser.parse_args(argv)
    if (args.target is None) != (args.target_out is None):
        parser.error("--target and --target-out go together")
    refuse_overwriting([args.source, args.target, args.vocab], [args.source_out, args.target_out])
    vocabulary = Vocabulary.read(args.vocab)

    lines: Iterable[tuple[str, str]]
    if args.target is None:
        lines = ((line, "") for line in read_lines(args.source))
    else:
        lines = zip_lines(
            read_lines(args.source), read_lines(args.target), args.source, args.target
        )
    pairs = (
        (split_words(source, args.max_source_words), split_words(target, args.max_target_words))
        for source, target in lines
    )
    paths = filter(None, (args.source_out, args.target_out))
    with output_files(paths, args.overwrite) as outputs:
        for pair in mark_pairs(pairs, vocabulary, args.source):
            for output, words in zip(outputs, pair, strict=False):
                output.write(" ".join(words) + "\n")


if __name__ == "__main__":
    main()

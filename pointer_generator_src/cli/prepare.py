"""`pgsum read` and `pgsum tokenize`, the two steps of scripts/prepare.sh that are ours."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from ..corpora.records import SIDES, SPLITS, TokenOptions
from ..text.declaring import add_flags, declared, from_flags
from ..text.outputs import add_overwrite_flag, output_into_folder, refuse_overwriting
from ..text.preprocess import positive
from .flags import add_command, add_reading_flags, reading_options


def _refuse_own_folder(inputs: Path, folder: Path) -> None:
    names = [f"{split}.{side}" for split in SPLITS for side in SIDES]
    refuse_overwriting([inputs / name for name in names], [folder / name for name in names])


def read(args: argparse.Namespace) -> None:
    """Write any corpus as the six files {train,validation,test}.{document,summary}."""
    from ..corpora.reading import read_corpus
    from ..corpora.splitting import write_corpus

    records = read_corpus(args.data, reading_options(args))
    _refuse_own_folder(args.data, args.out)
    with output_into_folder(args.out, args.overwrite) as draft:
        report = write_corpus(records, draft, args.seed, args.max_train_pairs)
    print("read:", ", ".join(f"{count:,} {split}" for split, count in report.kept.items()), "pairs")
    if report.drawn:
        print(f"drawn with seed {args.seed}:", ", ".join(report.drawn))
    print(
        "skipped:", ", ".join(f"{count:,} {why}" for why, count in report.skipped.items()) or "none"
    )


def tokenize(args: argparse.Namespace) -> None:
    """Tokenize and truncate the six files, and build their dictionary."""
    from ..corpora.tokenizing import tokenize_corpus

    if args.init:  # each limit leaves room for the end token
        own = json.loads((args.init / "settings.json").read_bytes())["model"]
        args.max_source_tokens = min(args.max_source_tokens, own["max_source_positions"] - 1)
        args.max_target_tokens = min(args.max_target_tokens, own["max_target_positions"] - 1)
    options = from_flags(TokenOptions, args)
    _refuse_own_folder(args.corpus, args.out)
    with output_into_folder(args.out, args.overwrite) as draft:
        result = tokenize_corpus(args.corpus, draft, options)
        vocabulary, cut, reports = result.vocabulary, result.source_tokens, result.reports
        epoch = reports["train"].document_tokens + reports["train"].pairs
        sizes, unit = [cut + 1, options.max_target_tokens + 1, epoch], "document"
        if counts := result.summary_sentences:
            unit, usual = "sentence", round(statistics.mean(counts.elements()))
            sizes += usual, max(counts) + 2  # room to learn that more sentences earn less
            print(f"the usual summary has {usual} sentence(s); each is paired with one to rewrite")
        else:
            print(f"the model will read the first {cut:,} tokens of a document")
        (draft / "sizes").write_text(" ".join(map(str, sizes)) + "\n")
    print(f"vocabulary: {len(vocabulary.counts):,} tokens and {vocabulary.markers:,} markers")
    if result.style.needs_recasing:
        case = {"title": "Title Case", "lower": "lower case"}.get(result.style.case, "capitals")
        print(f"the summaries are in {case}, and are learnt in the case of their documents")
    for split, report in reports.items():
        unknown = report.unknown / max(1, report.document_tokens)
        unreachable = report.unreachable / max(1, report.summary_tokens)
        print(
            f"{split}: truncated {report.cut_documents:,} of {report.pairs:,} {unit}s and "
            f"{report.cut_summaries:,} summaries; unknown: {unknown:.1%} of {unit} tokens; "
            f"neither known nor copyable: {unreachable:.1%} of summary tokens"
        )
        if report.dropped:
            dropped = report.dropped / (report.dropped + report.summary_tokens)
            print(f"{split}: {dropped:.1%} of summary tokens were left out as invented names")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "read", read)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="anything that `pgsum train` takes")
    add("--out", type=Path, required=True, metavar="FOLDER")
    add("--seed", type=int, default=1, metavar="N", help="for drawing missing splits (1)")
    add("--max-train-pairs", type=positive, metavar="N", help="keep only the first N")
    add_reading_flags(parser, pairs=True)
    add_overwrite_flag(parser)

    parser = add_command(commands, "tokenize", tokenize)
    add_overwrite_flag(parser)
    add = parser.add_argument
    add("corpus", type=Path, metavar="CORPUS", help="a folder that `pgsum read` wrote")
    add("--out", type=Path, required=True, metavar="FOLDER")
    add_flags(parser, declared(TokenOptions))

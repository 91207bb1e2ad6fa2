"""Replace each <unk-N> in generated text by word N of its source document."""

import argparse
from collections.abc import Sequence

from .errors import InputError, plain_errors
from .hypotheses import pair_hypotheses
from .markers import restore, split_words
from .outputs import add_overwrite_flag, output_file, refuse_overwriting


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="postprocess.py", description=__doc__)
    add = parser.add_argument
    add("--source", required=True, metavar="FILE", help="the documents as given to preprocess.py")
    add(
        "--target",
        required=True,
        metavar="FILE",
        help="one hypothesis a line, or all that fairseq-interactive or fairseq-generate printed",
    )
    add("--target-out", required=True, metavar="FILE", help="where the restored summaries go")
    add(
        "--restored",
        action="store_true",
        help="the hypotheses hold no markers (--task pointer_generator): only put them in order",
    )
    add_overwrite_flag(parser)
    return parser


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    args = build_parser().parse_args(argv)
    refuse_overwriting([args.source, args.target], [args.target_out])
    with output_file(args.target_out, args.overwrite) as output:
        for document, hypothesis, number in pair_hypotheses(args.source, args.target):
            source = split_words(document)
            # Whatever a model writes about an empty document is invented.
            words = split_words(hypothesis) if source else []
            try:
                words = words if args.restored else restore(words, source)
            except InputError as error:
                raise InputError(
                    f"{args.target}, line {number}: {error}; check that {args.source} holds the "
                    "documents that were summarized, in the same order"
                ) from None
            output.write(" ".join(words) + "\n")


if __name__ == "__main__":
    main()

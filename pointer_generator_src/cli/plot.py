"""`pgsum plot`."""

import argparse
from pathlib import Path
from typing import Any

from ..evaluation.curves import draw, read_curves
from ..text.errors import InputError
from ..text.outputs import add_overwrite_flag, output_file, refuse_overwriting
from .flags import add_command

_KINDS = ("png", "svg", "pdf")


def plot(args: argparse.Namespace) -> None:
    """Draw the loss, accuracy and ROUGE in logs of fairseq-train, one row for each log."""
    kind = args.out.suffix.lower().removeprefix(".")
    if kind not in _KINDS:
        raise InputError(f"{args.out} must end in one of {', '.join(_KINDS)}")
    refuse_overwriting(args.logs, [args.out])
    runs = {}
    for path in args.logs:
        with open(path, encoding="utf-8", errors="replace") as lines:
            curves = read_curves(lines)
        if not curves:
            raise InputError(f"{path} holds no update; give what fairseq-train printed")
        folder = path.resolve().parent
        name = (folder.parent if folder.name == "checkpoints" else folder).name
        runs[str(path) if name in runs else name] = curves
    with output_file(args.out, args.overwrite) as output:
        output.buffer.write(draw(runs, kind))


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "plot", plot)
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="such as WORK/checkpoints/train.log")
    add("--out", type=Path, required=True, metavar="FILE", help="a .png, .svg or .pdf")
    add_overwrite_flag(parser)

"""`pgsum export`."""

import argparse
from pathlib import Path
from typing import Any

from ..decoding.options import SearchOptions
from .flags import add_command, add_search_flags, search_choices


def export(args: argparse.Namespace) -> None:
    """Turn a checkpoint, ours or the fairseq example's, into a model folder.

    The search flags become the folder's defaults.
    """
    search = SearchOptions(**search_choices(args))
    from ..model_folder import ModelFolder

    ModelFolder.from_checkpoint(args.checkpoint, args.data, search).save(args.out)


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "export", export)
    add = parser.add_argument
    add("checkpoint", type=Path, metavar="CHECKPOINT")
    add("--data", type=Path, required=True, metavar="BIN", help="the folder given to fairseq-train")
    add("--out", type=Path, required=True, metavar="MODEL")
    add_search_flags(parser)

"""`pgsum export` and `pgsum import`, the two ways to make a model folder."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..options import RewriteOptions, SearchOptions
from ..text import conventions
from ..text.outputs import add_overwrite_flag
from .flags import add_command, add_search_flags, search_choices
from .startup import slow_imports


def export(args: argparse.Namespace) -> None:
    """Turn a checkpoint, ours or the fairseq example's, into a model folder.

    Several checkpoints of one run are averaged. The search flags become the folder's defaults.
    """
    # Without the words that open its summaries, faithful mode would take some of them for names.
    faithful = (args.data / conventions.FILE).exists()
    search = (RewriteOptions if args.extractor else SearchOptions)(faithful=faithful).with_choices(
        **search_choices(args)
    )
    with slow_imports():
        from ..models.exporting import export_checkpoints

    folder = export_checkpoints(args.checkpoints, args.data, search, args.extractor)
    folder.save(args.out, args.overwrite)


def import_(args: argparse.Namespace) -> None:
    """Turn a pretrained BART, from the Hugging Face hub or a folder, into a model folder.

    Its own generation settings become the folder's defaults, unless search flags replace them.
    A model folder is copied.
    """
    with slow_imports():
        from ..storage.model_folder import ModelFolder, is_model_folder
        from ..storage.pretrained import import_bart

    path = Path(args.name)
    folder = ModelFolder.load(path) if is_model_folder(path) else import_bart(args.name)
    search = folder.search.with_choices(**search_choices(args))
    replace(folder, search=search).save(args.out, args.overwrite)
    print(f"the model is in {args.out}")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "export", export)
    add = parser.add_argument
    add("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT")
    add("--data", type=Path, required=True, metavar="BIN", help="the folder given to fairseq-train")
    add("--out", type=Path, required=True, metavar="MODEL")
    add("--extractor", type=Path, metavar="CHECKPOINT", help="picks the sentences to rewrite")
    add_overwrite_flag(parser)
    add_search_flags(parser)

    parser = add_command(commands, "import", import_)
    parser.add_argument("name", metavar="NAME_OR_FOLDER", help="such as facebook/bart-large-cnn")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    add_overwrite_flag(parser)
    add_search_flags(parser)

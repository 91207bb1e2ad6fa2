"""`pgsum train` and `pgsum user-dir`."""

import argparse
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..text.errors import InputError
from .flags import add_command, add_reading_flags, reading_options

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the recipes inside the package, and a checkout beside it.
SCRIPTS = PACKAGE / "scripts" if (PACKAGE / "scripts").is_dir() else PACKAGE.parent / "scripts"


def train(args: argparse.Namespace) -> None:
    """Train a model on your data, leaving it in WORK/model.

    Flags after `--` go to fairseq-train. Running the same command again resumes.
    """
    bash = shutil.which("bash")
    if bash is None:
        raise InputError("the recipes need bash, which is not on PATH; install it")
    settings = {
        name: getattr(args, name)
        for name in ("tokenizer", "seed", "init", "minutes", "tensorboard")
    }
    settings["preset"] = (
        args.preset or os.environ.get("PRESET") or ("bart" if args.init else "auto")
    )
    settings.update(asdict(reading_options(args)))
    chosen = {name.upper(): str(value) for name, value in settings.items() if value is not None}
    command = [bash, str(SCRIPTS / "xsum.sh"), args.data, args.out, *args.fairseq_flags]
    os.execve(bash, command, {**os.environ, **chosen, "PYTHON": sys.executable})


def user_dir(args: argparse.Namespace) -> None:
    """Print the folder to give to fairseq's --user-dir."""
    print(PACKAGE)


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "train", train)
    presets = ", ".join(sorted(path.stem for path in (SCRIPTS / "presets").glob("*.sh")))
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, or a folder of six files, XSum files or stories")
    add("--out", required=True, metavar="WORK", help="the folder for the model and all else")
    add(
        "--preset",
        metavar="P",
        help=f"sizes and schedule: {presets}, or a file (default: small, or xsum with a GPU)",
    )
    add("--minutes", type=float, metavar="N", help="the time budget for training; 0 means none")
    add(
        "--init", metavar="MODEL", help="fine-tune this model folder, or BART on the hub or on disk"
    )
    add(
        "--tokenizer",
        choices=["words", "pieces", "none"],
        help="whole words, sentencepiece pieces, or none if the text is already tokenized",
    )
    add("--seed", type=int, metavar="N", help="for splitting the data and for training (1)")
    add("--tensorboard", action="store_const", const="yes", help="also log to WORK/tensorboard")
    add_reading_flags(parser, pairs=True)
    add_command(commands, "user-dir", user_dir)

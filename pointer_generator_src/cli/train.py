"""`pgsum train` and `pgsum user-dir`."""

import argparse
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..recipes.settings import PACKAGE, PRESETS, SCRIPTS, declared_settings, listing, require_known
from ..text.errors import InputError, warn
from .flags import add_command, add_reading_flags, reading_options


def _chosen_settings(args: argparse.Namespace, known: list[str]) -> dict[str, str]:
    """From `--set`, and from the flags that stand for a setting."""
    flags = {
        name: getattr(args, name)
        for name in ("tokenizer", "seed", "init", "minutes", "tensorboard")
    }
    flags.update(asdict(reading_options(args)))
    chosen = {name.upper(): str(value) for name, value in flags.items() if value is not None}
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        name = name.upper().replace("-", "_")
        if not equals or name == "PRESET":
            remedy = "use --preset" if equals else "write it as NAME=VALUE"
            raise InputError(f"--set cannot take {assignment!r}; {remedy}")
        require_known(name, known)
        if chosen.setdefault(name, value) != value:
            raise InputError(f"{name} is given as both {chosen[name]} and {value}; keep one")
    return chosen


def train(args: argparse.Namespace) -> None:
    """Train a model on your data, leaving it in WORK/model.

    Flags after `--` go to fairseq-train. Running the same command again resumes, and with more
    --minutes it trains on from the weights so far.
    """
    bash = shutil.which("bash")
    if bash is None:
        raise InputError("the recipes need bash, which is not on PATH; install it")
    own_preset = Path(args.preset) if args.preset and Path(args.preset).is_file() else None
    known = list(declared_settings(own_preset))
    chosen = _chosen_settings(args, known)
    chosen["PRESET"] = args.preset or ("bart" if chosen.get("INIT") else "auto")

    # The recipes read their settings from the environment, where other programs' may also be.
    names = ["PRESET", *known]
    if ignored := [name for name in names if os.environ.get(name) and name not in chosen]:
        warn(
            f"the environment's {', '.join(ignored)} is ignored; to use one, pass --set NAME=VALUE"
        )
    others = {name: value for name, value in os.environ.items() if name not in names}
    command = [bash, str(SCRIPTS / "xsum.sh"), args.data, args.out, *args.fairseq_flags]
    os.execve(bash, command, {**others, **chosen, "PYTHON": sys.executable})


class _ListSettings(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(listing())
        parser.exit()


def user_dir(args: argparse.Namespace) -> None:
    """Print the folder to give to fairseq's --user-dir."""
    print(PACKAGE)


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "train", train)
    presets = ", ".join(sorted(path.stem for path in PRESETS.glob("*.sh")))
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, or a folder of documents and their summaries")
    add("--out", required=True, metavar="WORK", help="the folder for the model and all else")
    add(
        "--preset",
        metavar="P",
        help=f"sizes and schedule: {presets}, or a file (default: chosen for the corpus)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change one of the preset's settings, such as UPDATES=2000; may be repeated",
    )
    add("--help-settings", action=_ListSettings, nargs=0, help="list those settings, and exit")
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

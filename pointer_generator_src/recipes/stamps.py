"""Stamps. Each lists what a result was made from: the stamp of the stage before, and its settings.

A stamp is written last, so it also says that its result is whole.
"""

import shutil
import subprocess
from pathlib import Path

from ..corpora.records import SIDES, SPLITS
from ..text.files import PathLike
from ..text.outputs import working_file

MODEL_STAMP = "model.stamp"  # names the corpus that WORK/model was trained on


def current(stamp: str) -> str:
    """Release 0.2 had another name for one flag."""
    return stamp.replace("--source-coverage", "--copyable-share").rstrip("\n")


def read(path: PathLike) -> str:
    return current(Path(path).read_text(encoding="utf-8")) if Path(path).is_file() else ""


def matches(path: PathLike, stamp: str) -> bool:
    return read(path) == current(stamp)


def follows(path: PathLike, earlier: PathLike) -> bool:
    return read(path).startswith(read(earlier) + "\n")


def write(path: PathLike, stamp: str) -> None:
    with working_file(path) as output:
        print(stamp, file=output)


def of_corpus(folder: str) -> str:
    """A paragraph's end counts as a space, so that line breaks alone redo nothing."""
    lines = []
    for name in (f"{split}.{side}" for split in SPLITS for side in SIDES):
        with (
            open(Path(folder, name), "rb") as text,
            subprocess.Popen("cksum", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cksum,
        ):
            assert cksum.stdin is not None
            cksum.stdin.writelines(line.replace("\u2001".encode(), b" ") for line in text)
            lines.append(f"{cksum.communicate()[0].decode().strip()} {name}")
    return "\n".join(lines)


def corpus_in(path: PathLike) -> str:
    """What `of_corpus` gave, with which every stamp starts."""
    return "\n".join(read(path).split("\n")[: len(SPLITS) * len(SIDES)])


def forget_summaries(work: PathLike) -> None:
    for name in ("summaries.txt", "summaries.stamp", "scores.json"):
        Path(work, name).unlink(missing_ok=True)


def install_prepared(work: str, new: str, stamp: str) -> None:
    """The folder `new` takes the place of WORK/prepared."""
    prepared, old = Path(work, "prepared"), Path(work, ".prepared.old")
    write(Path(new, "stamp"), stamp)
    forget_summaries(work)
    shutil.rmtree(old, ignore_errors=True)
    if prepared.exists():
        prepared.rename(old)
    Path(new).rename(prepared)
    shutil.rmtree(old, ignore_errors=True)

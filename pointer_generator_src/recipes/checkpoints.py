"""Looking after WORK/checkpoints between runs."""

import math
import re
import shutil
import zipfile
from pathlib import Path
from typing import Any

from ..text.outputs import move_aside
from . import stamps
from .stamps import MODEL_STAMP

_BESIDE_A_DICTIONARY = ("tokenizer.json", "pieces.model", "byte-pairs.json", "conventions.json")
# The parts of a stamp that say how long training lasts, or follow from that.
_BUDGET = re.compile(r"--stop-time-hours \S+|--\w+-interval-updates \d+|, \d+ updates$")


def copy_tokenizer(source: str | Path, target: str | Path) -> None:
    for path in filter(Path.exists, (Path(source, name) for name in _BESIDE_A_DICTIONARY)):
        shutil.copy(path, target)


def _hours(stamp: str) -> float:
    found = re.search(r"--stop-time-hours (\S+)", stamp)
    return (float(found[1]) if found else 0) or math.inf


def _budget(run: Path) -> tuple[float, int]:
    return _hours(stamps.read(run / "stamp")), int((run / "updates").read_text())


def claim(work: str, stamp: str, updates: str) -> None:
    """Make WORK/checkpoints the folder of the run with this stamp and so many updates.

    A run that had fewer updates or minutes goes on. Checkpoints from other data or settings are
    never resumed, and never deleted.
    """

    def can_resume(run: Path) -> bool:
        earlier = stamps.read(run / "stamp")
        if _BUDGET.sub("", earlier) != _BUDGET.sub("", stamps.current(stamp)):
            return False
        had, wanted = _budget(run), (_hours(stamp), int(updates))
        fits = had[0] <= wanted[0] and had[1] <= wanted[1]
        return fits and (had != wanted or earlier == stamps.current(stamp))

    folder, data = Path(work, "checkpoints"), Path(work, "prepared", "bin")
    if (folder / "phase").exists() and not Path(work, MODEL_STAMP).exists():  # from release 0.2
        stamps.write(Path(work, MODEL_STAMP), stamps.corpus_in(folder / "stamp"))
    runs = filter(can_resume, [folder, *sorted(Path(work).glob("checkpoints.[0-9]*"))])
    furthest = max(runs, key=_budget, default=None)
    if furthest != folder:
        stamps.forget_summaries(work)
        if (folder / "stamp").exists() and not any(folder.rglob("*.pt")):
            shutil.rmtree(folder)  # that run failed before it saved anything
        elif folder.exists():
            print(
                f"the data or settings have changed; the earlier run is now in {move_aside(folder)}"
            )
        if furthest:
            furthest.rename(folder)
            print(f"going back to the run in {furthest}, which has these settings")
    if (folder / "stamp").exists() and _hours(stamps.read(folder / "stamp")) < _hours(stamp):
        (folder / "finished").unlink(missing_ok=True)
        for later in list(folder.glob("coverage-*")):  # it started from weights that will change
            move_aside(later)
    folder.mkdir(exist_ok=True)
    # With these, `pgsum export --data` can take this folder after the prepared data has changed.
    shutil.copy(data / "dict.src.txt", folder)
    copy_tokenizer(data, folder)
    stamps.write(folder / "updates", updates)
    stamps.write(folder / "stamp", stamp)


def repair(folder: str) -> None:
    """fairseq writes one checkpoint atomically and copies it to the other names, so a run that was
    killed may leave half a copy. The newest whole one is the original."""
    best, last = Path(folder, "checkpoint_best.pt"), Path(folder, "checkpoint_last.pt")
    whole = list(filter(zipfile.is_zipfile, [*Path(folder).glob("checkpoint_[0-9]*.pt"), best]))
    for copy in (best, last):
        if whole and copy.exists() and not zipfile.is_zipfile(copy):
            shutil.copyfile(max(whole, key=lambda path: path.stat().st_mtime_ns), copy)


def _load(path: str | Path) -> dict[str, Any]:
    from ..storage.pickles import load_checkpoint  # torch is slow to import

    return load_checkpoint(path)


def saved_progress(folder: str) -> str:
    """The updates and the seconds of training so far."""
    last = Path(folder, "checkpoint_last.pt")
    if not zipfile.is_zipfile(last):
        return "0 0"
    state = _load(last)
    seconds = state["extra_state"]["previous_training_time"]
    return f"{state['optimizer_history'][-1]['num_updates']} {seconds}"


def copy_without_clock(source: str, target: str) -> None:
    """fairseq would count its training time against the limit of a phase that starts from it."""
    import torch

    state = _load(source)
    state["extra_state"]["previous_training_time"] = 0
    state.pop("last_optimizer_state", None)
    torch.save(state, target)

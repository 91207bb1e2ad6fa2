"""Turning fairseq-train's log, as it is written, into what a person wants to know."""

import json
import re
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from tqdm import tqdm

from ..evaluation.curves import read_values

_EXAMPLE = re.compile(r"example \| (\[.*\])$")
_RESUMED = re.compile(r"Loaded checkpoint .*checkpoint_last\.pt \(epoch \d+ @ (\d+) updates\)")
_REASONS = {
    "due to num_updates": "it has made all its updates; to go on, raise EPOCHS or UPDATES",
    "due to cumulative_training_time": "its time is up; to go on, raise --minutes",
    "early stop since valid performance": "its validations have stopped improving",
    "smaller than or equal to minimum learning rate": "its learning rate has fallen to the minimum",
}
_SHOWN_CHARACTERS = 300


class Progress:
    """Training ends when either its updates or its seconds run out. Zero seconds are no limit."""

    def __init__(self, updates: int, seconds: float, spent_seconds: float) -> None:
        self._updates, self._seconds, self._spent_before = updates, seconds, spent_seconds
        self._start: float | None = None
        self.first = self.done = 0  # updates
        self._done_at = 0.0

    def start(self, now: float) -> None:
        self._start = now if self._start is None else self._start

    def reach(self, updates: int, now: float) -> None:
        self.done, self._done_at = updates, now

    def left(self, now: float) -> float | None:
        """Seconds, if there is a way to tell yet."""
        if self._start is None:
            return None
        ends = [self._start + self._seconds - self._spent_before] if self._seconds else []
        if self.done > self.first:
            pace = (self._done_at - self._start) / (self.done - self.first)
            ends.append(self._done_at + pace * (self._updates - self.done))
        return max(0, min(ends) - now) if ends else None

    def share(self, now: float) -> float:
        spent = self._spent_before + (0 if self._start is None else now - self._start)
        return min(1, max(self.done / self._updates, spent / self._seconds if self._seconds else 0))

    def describe(self, now: float) -> str:
        left = self.left(now)
        return "starting" if left is None else f"{tqdm.format_interval(left)} left"


def _rouge(values: dict[str, float], system: str) -> str:
    return " / ".join(f"{values[f'{system}rouge{kind}']:.1f}" for kind in "12L")


def _beside_lead(values: dict[str, float]) -> str:
    lead = max("lead_words_", "lead_sentences_", key=lambda system: values[f"{system}rouge1"])
    return f"ROUGE-1 / 2 / L {_rouge(values, '')}; lead has {_rouge(values, lead)}"


def _validation(values: dict[str, float], when: str) -> str:
    has_rouge = "rouge1" in values
    names = ("coverage",) if has_rouge else ("loss", "accuracy", "reward", "coverage")
    parts = [_beside_lead(values)] if has_rouge else []
    parts += [f"{name} {values[name]:g}" for name in names if name in values]
    return f"update {values['num_updates']:,.0f}, {when}: {', '.join(parts)}"


def _shortened(text: str) -> str:
    """Without characters that could steer a terminal."""
    shown = "".join(x if x.isprintable() else " " for x in text[:_SHOWN_CHARACTERS])
    return shown + "…" * (len(text) > _SHOWN_CHARACTERS)


def narrate(lines: Iterable[str], progress: Progress) -> Iterable[str]:
    example: list[str] = []
    reason, has_shown_reference = None, False
    for line in lines:
        now = time.monotonic()
        if found := _EXAMPLE.search(line):
            with suppress(ValueError):  # another process's line may have cut into it
                example = json.loads(found[1])
            continue
        if found := _RESUMED.search(line):
            progress.first = progress.done = int(found[1])
            yield f"going on from update {progress.first:,}"
        if "Start iterating over samples" in line:
            progress.start(now)
        reason = reason or next((why for sign, why in _REASONS.items() if sign in line), None)
        split, values = read_values(line)
        if "num_updates" not in values:
            continue
        if split != "validation":
            progress.reach(int(values["num_updates"]), now)
            continue
        yield _validation(values, "the last" if reason else progress.describe(now))
        if example and not has_shown_reference:
            yield f"  reference: {_shortened(example[1])}"
        if example:
            yield f"  model:     {_shortened(example[0])}"
            has_shown_reference = True
    if reason:
        yield f"training has stopped, as {reason}"


def follow(updates: str, hours: str, spent_seconds: str) -> None:
    """Reads the log from standard input. The bar is only for a terminal."""
    progress = Progress(int(updates), 3600 * float(hours), float(spent_seconds))
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    bar = tqdm(
        total=1, bar_format="{percentage:3.0f}% |{bar:40}| {desc}", leave=False, disable=None
    )
    ended = threading.Event()

    def tick() -> None:
        while not ended.wait(1):
            now = time.monotonic()
            bar.n = progress.share(now)
            bar.set_description_str(f"update {progress.done:,}, {progress.describe(now)}")

    ticking = threading.Thread(target=tick, daemon=True)
    ticking.start()
    for text in narrate(sys.stdin, progress):
        tqdm.write(text)
        sys.stdout.flush()
    ended.set()
    ticking.join()
    bar.close()

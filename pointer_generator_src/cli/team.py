"""Summarizing in several processes, through torch.distributed.

The first process, the leader, reads all documents and writes all results. In each round, every
process gets one window of documents. These are the windows that a lone process would have, so the
results are the same too.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

import torch
import torch.distributed as dist

from ..documents.document import Document
from ..options import Options
from ..pipelines.base import Pipeline, Watcher
from ..summarizer import Summarizer
from ..text.errors import InputError, plain_errors
from ..text.summary import Summary
from .launchers import Place

Window = list[Document]
Load = Callable[[str | None], Summarizer]  # from a device's name
_PATIENCE = timedelta(hours=12)  # for the slowest of a round; a process that dies is missed at once


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(
            f"another process of this job is gone, or cannot be reached ({reason}); run it again"
        ) from None


def join(place: Place, meeting: str = "env://") -> None:
    with _talking():
        dist.init_process_group("gloo", meeting, _PATIENCE, place.size, place.rank)


def leave() -> None:
    if dist.is_initialized():
        dist.destroy_process_group()


def all_agree(value: object) -> bool:
    values = [None] * dist.get_world_size()
    with _talking():
        dist.all_gather_object(values, value)
    return all(other == value for other in values)


def _deal(shares: list[Any] | None) -> Any:
    """The leader gives a share for each process, and each gets its own."""
    own = [None]
    with _talking():
        dist.scatter_object_list(own, shares)
    return own[0]


def _hand_in(result: Any) -> list[Any]:
    """The leader gets each process's result."""
    results = None if dist.get_rank() else [None] * dist.get_world_size()
    with _talking():
        dist.gather_object(result, results)
    return results or []


def assist(load: Callable[[], Summarizer]) -> None:
    """Summarize what the leader sends. It is the leader who reports a user's mistake."""
    try:
        pipeline: Pipeline | InputError = load().pipeline
    except InputError as error:
        pipeline = error
    while share := _deal(None):
        identity, texts, options = share
        try:
            if isinstance(pipeline, InputError):
                raise pipeline
            if pipeline.identity != identity:
                raise InputError("its model differs from the first process's; copy that one again")
            result: Any = pipeline.summarize(texts, options, Watcher())
        except InputError as error:
            result = InputError(f"process {dist.get_rank()}: {error}")
        _hand_in(result)


def _rounds(windows: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """If a document cannot be read, those before it are still done."""
    taken: list[Window] = []
    try:
        for window in filter(None, windows):
            taken.append(window)
            if len(taken) == size:
                yield taken
                taken = []
    except (InputError, OSError):
        yield taken
        raise
    yield taken


class Leader(Summarizer):
    def __init__(self, pipeline: Pipeline, size: int, call_assistants: Callable[[], None]) -> None:
        """Assistants that have not joined yet are called once there is work for them."""
        super().__init__(pipeline)
        self._size, self._call_assistants = size, call_assistants
        self.is_in_a_round = False

    def _work_on(
        self, windows: Iterable[Window], options: Options, watcher: Watcher
    ) -> Iterator[tuple[Window, list[Summary]]]:
        for taken in _rounds(windows, self._size):
            if len(taken) <= 1:
                yield from super()._work_on(taken, options, watcher)
                continue
            if not dist.is_initialized():
                self._call_assistants()
            texts = [[document.text for document in window] for window in taken]
            texts += [[]] * (self._size - len(taken))
            self.is_in_a_round = True
            _deal([(self.pipeline.identity, own, options) for own in texts])
            results = _hand_in(self.pipeline.summarize(texts[0], options, watcher))
            self.is_in_a_round = False
            for window, result in zip(taken, results, strict=False):
                if isinstance(result, InputError):
                    raise result
                yield window, result


@contextmanager
def leading(
    load: Callable[[], Summarizer], size: int, call: Callable[[], None]
) -> Iterator[Leader]:
    """At the end, assistants that wait are dismissed. Busy ones see their leader go."""
    leader = None
    try:
        yield (leader := Leader(load().pipeline, size, call))
    finally:
        if dist.is_initialized() and not (leader and leader.is_in_a_round):
            with suppress(InputError):
                _deal([None] * size)
        leave()


def _use_share_of_cores(size: int) -> None:
    torch.set_num_threads(max(1, torch.get_num_threads() // size))


@plain_errors()
def _local_assistant(load: Load, device: str, place: Place, meeting: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the leader hears it, and ends this process
    _use_share_of_cores(place.size)
    try:
        join(place, meeting)
        assist(partial(load, device))
    finally:
        leave()


@contextmanager
def local_team(load: Load, devices: list[str]) -> Iterator[Leader]:
    """A process for each device. They meet in a file and talk over loopback, unseen by others."""
    with ExitStack() as stack:

        def call_assistants() -> None:
            meeting = f"file://{stack.enter_context(tempfile.TemporaryDirectory())}/meeting"
            os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
            for rank, device in enumerate(devices[1:], 1):
                arguments = (load, device, Place(rank, len(devices), rank), meeting)
                process = multiprocessing.get_context("spawn").Process(
                    target=_local_assistant, args=arguments, daemon=True
                )
                process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
            _use_share_of_cores(len(devices))
            join(Place(0, len(devices), 0), meeting)

        with leading(partial(load, devices[0]), len(devices), call_assistants) as leader:
            yield leader

"""Searching many documents: in batches by length, on several cores or GPUs, in order."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from math import ceil
from queue import SimpleQueue
from threading import Event
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ..networks import Network
from ..networks.strategy import is_out_of_memory
from ..options import SearchOptions
from ..text.codec import PAD
from ..text.errors import InputError
from .beams import Hypothesis
from .candidates import Checks
from .search import SearchStoppedError, search

# A batch holds at most this many source tokens x model width, which bounds its keys and values.
_BATCH_SIZE = {"cpu": 8192 * 512, "cuda": 32768 * 512}
# Whoever follows a batch sees no text while it is encoded, and cannot cancel, so theirs is smaller.
_FOLLOWED_SIZE = 3072 * 512
_BATCH_BEAMS = 1024
# And this many beams x words. On a CPU, larger tensors come as fresh pages at every step.
_BATCH_SCORES = {"cpu": 6_000_000, "cuda": 2**28}
_MOST_THREADS = 4  # more would wait for each other's turn at the interpreter
_LEAST_SHARE = 600 * 512  # as would threads with less work than this, in the units of a batch


def plan_batches(
    lengths: Sequence[int], most_tokens: int, most_documents: int, workers: int
) -> list[list[int]]:
    """Indices, longest first, in batches of about equal work that `workers` can share evenly."""
    total = sum(lengths)
    rounds = ceil(max(total / most_tokens, len(lengths) / most_documents) / workers)
    target = total / max(1, rounds * workers)
    batches: list[list[int]] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if (
            not batches
            or tokens + lengths[index] / 2 > target
            or len(batches[-1]) == most_documents
        ):
            batches.append([])
            tokens = 0
        batches[-1].append(index)
        tokens += lengths[index]
    return batches


def search_all(
    replicas: Sequence[Network],
    sources: Sequence[list[int]],
    options: SearchOptions,
    checks: Sequence[Checks] = (),
    should_stop: Callable[[], bool] = bool,
    finish: Callable[[int, list[Hypothesis]], Any] = lambda _, found: found,
) -> list[Any]:
    """`replicas` holds the model once for each device.

    `finish` makes a source's result from its index and hypotheses, as soon as its batch is done.
    That frees the batch's `Trail`, which is large.
    """
    table, cores = replicas[0].decoder.embed_tokens.weight, torch.get_num_threads()
    on_cpu = table.device.type == "cpu"
    if on_cpu and len(replicas) == 1:
        # A core with a batch of its own is never idle between operations, as shared cores are.
        shares = sum(map(len, sources)) * replicas[0].width // _LEAST_SHARE
        replicas = [*replicas] * max(1, min(cores, _MOST_THREADS, shares))
    kind = "cpu" if on_cpu else "cuda"
    beams = min(_BATCH_BEAMS, _BATCH_SCORES[kind] // replicas[0].decoder.size)
    is_followed = on_cpu and any(own.show for own in checks)
    batches = plan_batches(
        list(map(len, sources)),
        max(1, (_FOLLOWED_SIZE if is_followed else _BATCH_SIZE[kind]) // replicas[0].width),
        max(1, beams // options.beam),
        len(replicas),
    )
    idle: SimpleQueue[Network] = SimpleQueue()
    for replica in replicas:
        idle.put(replica)

    abandoned = Event()  # as after Ctrl-C, which only the calling thread hears

    def is_unwanted() -> bool:
        return abandoned.is_set() or should_stop()

    def search_batch(model: Network, batch: list[int]) -> list[Any]:
        """If memory runs out, in two halves."""
        try:
            ids = pad_sequence([torch.tensor(sources[index]) for index in batch], True, PAD)
            ids = ids.to(model.decoder.embed_tokens.weight.device)
            own = [checks[index] for index in batch if checks]
            return list(map(finish, batch, search(model, ids, options, own, is_unwanted)))
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Only here has the error let go of the failed search's tensors.
        if len(batch) == 1:
            raise InputError(
                "memory ran out for a single document; lower the beam, or use another device"
            )
        half = len(batch) // 2
        return search_batch(model, batch[:half]) + search_batch(model, batch[half:])

    def run(batch: list[int]) -> list[Any]:
        if is_unwanted():
            raise SearchStoppedError
        model = idle.get()
        try:
            return search_batch(model, batch)
        finally:
            idle.put(model)

    workers = min(len(replicas), len(batches))
    if workers <= 1:
        found = list(map(run, batches))
    else:
        pool = ThreadPoolExecutor(
            workers, initializer=_use_cores, initargs=(max(1, cores // workers),)
        )
        try:
            found = list(pool.map(run, batches))
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)  # threads that start later inherit the last value set
    results = dict(zip(chain(*batches), chain(*found), strict=True))
    return [results[index] for index in range(len(sources))]


def _use_cores(count: int) -> None:
    torch.get_num_threads()  # a thread's first call applies the process's value, so make it now
    torch.set_num_threads(count)

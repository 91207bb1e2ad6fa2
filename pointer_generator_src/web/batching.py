"""One thread runs the model, on as many waiting requests at once as share their options."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..text.summary import Summary

_BATCH_TEXTS = 512
_LINGER_SECONDS = 0.02


class QueueFullError(Exception):
    pass


@dataclass(eq=False)
class _Job:
    texts: list[str]
    options: dict[str, Any]
    future: Future[list[Summary]] = field(default_factory=Future)


class Batcher:
    def __init__(self, summarize: Callable[..., list[Summary]], capacity: int) -> None:
        """At most `capacity` texts wait, apart from those that the model is working on."""
        self._summarize, self._capacity = summarize, capacity
        self._jobs: list[_Job] = []
        self._changed, self._stopping = threading.Condition(), False

    @property
    def waiting(self) -> int:
        with self._changed:
            return sum(len(job.texts) for job in self._jobs if not job.future.cancelled())

    def submit(self, texts: list[str], options: dict[str, Any]) -> Future[list[Summary]]:
        """Cancelling the future withdraws a job that has not started."""
        with self._changed:
            if self.waiting + len(texts) > self._capacity:
                raise QueueFullError
            job = _Job(texts, options)
            self._jobs = [*(other for other in self._jobs if not other.future.cancelled()), job]
            self._changed.notify()
        return job.future

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._work, name="summarizer", daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._stopping = True
                self._changed.notify()
            thread.join()

    def _work(self) -> None:
        clients = 0
        while True:
            with self._changed:
                # Clients that were just answered tend to ask again at once. Without a moment's
                # wait for them, the first would get a batch to itself.
                self._changed.wait_for(lambda n=clients: len(self._jobs) >= n, _LINGER_SECONDS)  # type: ignore[misc]
                self._changed.wait_for(lambda: self._jobs or self._stopping)
                if self._stopping:
                    return
                jobs = self._take()
            self._run([job for job in jobs if job.future.set_running_or_notify_cancel()])
            clients = len(jobs) + len(self._jobs)

    def _take(self) -> list[_Job]:
        """The oldest job, and those that can share its batch."""
        first, *others = self._jobs
        taken, self._jobs, size = [first], [], len(first.texts)
        for job in others:
            fits = job.options == first.options and size + len(job.texts) <= _BATCH_TEXTS
            (taken if fits else self._jobs).append(job)
            size += len(job.texts) * fits
        return taken

    def _run(self, jobs: list[_Job]) -> None:
        if not jobs:
            return
        try:
            results = iter(
                self._summarize([t for job in jobs for t in job.texts], **jobs[0].options)
            )
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].future.set_exception(error)
            else:  # one request's trouble is not the others'
                for job in jobs:
                    self._run([job])
        else:
            for job in jobs:
                job.future.set_result(list(islice(results, len(job.texts))))

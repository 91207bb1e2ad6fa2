"""One thread runs the model. Requests take turns, and those with equal options share a turn."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile

from ..options import Options
from ..pipelines.base import Pipeline, Watcher
from ..text.summary import Summary

# A new request waits for the turn that is running, so turns are short.
_TURN_TEXTS, _TURN_LOAD = 128, 0.25
_LINGER_SECONDS = 0.02


class QueueFullError(Exception):
    pass


@dataclass
class Live:
    """How far a job has come, for a client that follows it."""

    done: int = 0  # sections of a long document
    planned: int = 0
    drafts: list[str] = field(default_factory=list)  # what each search has written so far

    def count_sections(self, done: int, planned: int) -> None:
        self.done, self.planned = done, planned

    def new_draft(self) -> Callable[[str], None]:
        self.drafts.append("")
        return partial(self.drafts.__setitem__, len(self.drafts) - 1)


@dataclass(eq=False)
class _Job:
    texts: list[str]
    options: Options | str  # a string is a summary to trace
    live: Live | None  # with one, it shares no turn, so that its progress and its end are its own
    future: Future[list[Summary]] = field(default_factory=Future)
    started: int = 0  # texts that have been given a turn
    results: list[Summary] = field(default_factory=list)

    @property
    def current(self) -> list[str]:
        """Its texts in the turn that is running."""
        return self.texts[len(self.results) : self.started]


class Batcher:
    def __init__(self, pipeline: Pipeline, capacity: int) -> None:
        """At most `capacity` texts wait, apart from those that the model is working on."""
        self._pipeline, self._capacity = pipeline, capacity
        self._jobs: list[_Job] = []
        self._turn: list[_Job] = []
        self._changed, self._stopping = threading.Condition(), False

    @property
    def waiting(self) -> int:
        with self._changed:
            return sum(len(job.texts) - job.started for job in self._open_jobs())

    def _open_jobs(self) -> list[_Job]:
        return [job for job in self._jobs if not job.future.done()]

    def ahead_of(self, future: Future[list[Summary]]) -> int:
        """How many other jobs are running, or wait before this one."""
        with self._changed:
            if any(job.future is future for job in self._turn):
                return 0
            earlier = takewhile(lambda job: job.future is not future, self._jobs)
            return sum(not job.future.done() for job in {*self._turn, *earlier})

    def submit(
        self, texts: list[str], options: Options | str, live: Live | None = None
    ) -> Future[list[Summary]]:
        """Cancelling the future withdraws the job, and stops a search that nobody else shares."""
        with self._changed:
            if self.waiting + len(texts) > self._capacity:
                raise QueueFullError
            job = _Job(texts, options, live)
            self._jobs = [*self._open_jobs(), job]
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
                self._changed.wait_for(lambda: self._open_jobs() or self._stopping)
                if self._stopping:
                    return
                turn = self._turn = self._plan_turn()
            self._run(turn)
            with self._changed:
                clients = len({*turn, *self._open_jobs()})
                # Whoever has just had a turn goes to the back.
                self._jobs = sorted(self._open_jobs(), key=turn.__contains__)
                self._turn = turn = []  # nothing is kept of a request that has been answered

    def _plan_turn(self) -> list[_Job]:
        """The first job and those with its options get one text each, and then an equal share."""
        first, *others = self._open_jobs()
        alike = [job for job in others if job.options == first.options and not job.live]
        turn = [first] if first.live else [first, *alike][:_TURN_TEXTS]
        for job in turn:
            share = _TURN_LOAD / len(turn)
            for text in job.texts[job.started : job.started + _TURN_TEXTS // len(turn)]:
                job.started += 1
                share -= self._pipeline.load_of(text)
                if share <= 0:
                    break
        return turn

    def _run(self, turn: list[_Job]) -> None:
        def is_unwanted() -> bool:
            return self._stopping or all(job.future.cancelled() for job in turn)

        if is_unwanted():
            return
        texts = [text for job in turn for text in job.current]
        options, live = turn[0].options, turn[0].live
        watcher = Watcher(is_unwanted, *((live.count_sections, live.new_draft) if live else ()))
        try:
            results: Iterator[Summary] = iter(
                self._pipeline.trace(texts, options, is_unwanted)
                if isinstance(options, str)
                else self._pipeline.summarize(texts, options, watcher)
            )
        except Exception as error:
            if len(turn) == 1:
                with suppress(InvalidStateError):  # its client has left, which stopped the search
                    turn[0].future.set_exception(error)
            else:  # one request's trouble is not the others'
                for job in turn:
                    self._run([job])
            return
        for job in turn:
            job.results += islice(results, len(job.current))
            if len(job.results) == len(job.texts):
                with suppress(InvalidStateError):
                    job.future.set_result(job.results)

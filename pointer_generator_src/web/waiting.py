"""Waiting for work on behalf of a client, who may leave or may follow its progress."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import Future
from contextlib import aclosing, suppress
from typing import Any

from starlette.requests import Request

from ..options import Options
from ..text.errors import InputError
from ..text.summary import as_json
from .batching import Batcher, Live, QueueFullError
from .gate import BUSY

STOPPING = "the server is stopping; send the request again later"
_LOOK_SECONDS = 0.1
_SILENT_SECONDS = 5  # a proxy would drop a stream that says nothing for long


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def finishes(work: asyncio.Future[Any], request: Request) -> bool:
    """False if the client leaves or the server stops first, which cancels the work."""
    gone = asyncio.create_task(_disconnection(request))
    with suppress(asyncio.CancelledError):  # the server has waited long enough to stop
        await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    return not work.cancel()


async def _states(batcher: Batcher, future: Future[Any], live: Live) -> AsyncGenerator[str, None]:
    done = asyncio.wrap_future(future)
    told, told_at = "", 0.0
    try:
        while not done.done():
            state = as_json({"ahead": batcher.ahead_of(future), **vars(live)})
            if state != told or time.monotonic() - told_at > _SILENT_SECONDS:
                told, told_at = state, time.monotonic()
                yield state
            await asyncio.wait([done], timeout=_LOOK_SECONDS)
        yield as_json({"result": done.result()[0]})
    finally:
        done.cancel()


async def follow(batcher: Batcher, text: str, options: Options | str) -> AsyncIterator[str]:
    """Lines of JSON: each change in the job's state, and last its `result` or an error's `detail`.

    When its client leaves, Starlette cancels this, which stops the job.
    """
    live = Live()
    try:
        async with aclosing(
            _states(batcher, batcher.submit([text], options, live), live)
        ) as states:
            async for state in states:
                yield state + "\n"
    except (InputError, QueueFullError) as error:
        yield as_json({"detail": str(error) or BUSY}) + "\n"

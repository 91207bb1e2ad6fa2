"""A server in this process, whose model a test can hold at any step."""

import socket
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn

from pointer_generator_src import Summarizer
from pointer_generator_src.web.app import create_app

from ..files import ROOT
from .serving import ask


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def held_server():
    """It notes each turn's texts and each step's batch size. Only the first `free_steps` end
    before `release`.
    """
    pipeline = Summarizer.load(ROOT / "tests/fixtures/model-version-1").pipeline
    held = SimpleNamespace(steps=[], turns=[], free_steps=0, release=threading.Event())
    step, summarize = pipeline.model.decoder.step, pipeline.summarize

    def held_step(tokens, state):
        held.steps.append(len(state.source))
        if len(held.steps) > held.free_steps:
            held.release.wait(30)
        return step(tokens, state)

    pipeline.model.decoder.step = held_step
    pipeline.summarize = lambda *job: held.turns.append(job[0]) or summarize(*job)
    app = create_app(pipeline, "", None)
    held.server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=held.server.run, args=([listener],))
        thread.start()
        held.port = listener.getsockname()[1]
        held.url = f"http://127.0.0.1:{held.port}"
        try:
            yield held
        finally:
            held.release.set()
            held.server.should_exit = True
            thread.join()


def health(held):
    return ask(held.port, path="/api/health")[1]

"""No client can hold the server up."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch

from pointer_generator_src.text.errors import InputError
from pointer_generator_src.web import schema
from pointer_generator_src.web.batching import Batcher

from .holding import health, held_server, wait_until
from .serving import FLOOD, JSON, SUMMARY, ask, connect


def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(monkeypatch):
    monkeypatch.setattr(schema, "QUEUED_TEXTS", 3)
    monkeypatch.setattr(schema, "QUEUED_BYTES", 1000)
    with ThreadPoolExecutor() as clients, held_server() as held:
        answers = [clients.submit(ask, held.port, [FLOOD])]
        wait_until(lambda: held.steps)
        assert ask(held.port, ["a" * 990])[0] == 503
        with connect(held.port) as impatient:
            impatient.request("POST", "/api/summarize", '["a", "b", "c"]', JSON)
            wait_until(lambda: health(held)["waiting"] == 3)
            assert ask(held.port, ["d"])[0] == 503
        wait_until(lambda: health(held)["waiting"] == 0)
        answers += [clients.submit(ask, held.port, [FLOOD]) for _ in range(3)]
        wait_until(lambda: health(held)["waiting"] == 3)
        held.release.set()
        assert [answer.result()[1][0]["summary"] for answer in answers] == [SUMMARY] * 4
    assert list(map(len, held.turns)) == [1, 3]


def test_the_search_of_a_client_that_leaves_stops_at_its_next_step():
    with held_server() as held:
        with connect(held.port) as impatient:
            impatient.request("POST", "/api/summarize", json.dumps([FLOOD] * 200), JSON)
            wait_until(lambda: held.steps)
        wait_until(lambda: health(held)["waiting"] == 0)
        held.release.set()
        assert ask(held.port, [FLOOD])[1][0]["summary"] == SUMMARY
    batches = torch.get_num_threads()  # at most so many are searched at once
    assert sum(size > 1 for size in held.steps) <= batches


def test_a_long_list_takes_turns_with_a_small_request():
    texts = [FLOOD, "", FLOOD] * 150
    with ThreadPoolExecutor() as clients, held_server() as held:
        many = clients.submit(ask, held.port, texts)
        wait_until(lambda: held.steps)
        before = health(held)["waiting"]
        one = clients.submit(ask, held.port, {"text": FLOOD, "beam": 1})
        wait_until(lambda: health(held)["waiting"] > before)
        held.release.set()
        assert one.result()[1]["summary"] == SUMMARY
        found = [result["summary"] for result in many.result()[1]]
    assert found == [SUMMARY, "", SUMMARY] * 150
    assert held.turns[1] == [FLOOD] and len(held.turns) > 3


def test_stalled_uploads_show_in_health_and_time_out(monkeypatch):
    for name, value in {"MAX_BODY_BYTES": 100, "QUEUED_BYTES": 150, "STALL_SECONDS": 2}.items():
        monkeypatch.setattr(schema, name, value)
    with held_server() as held, connect(held.port) as stalled:
        stalled.request("POST", "/api/summarize", " " * 99, {**JSON, "Content-Length": 100})
        wait_until(lambda: health(held)["status"] == "busy")
        assert stalled.getresponse().status == 408
        wait_until(lambda: health(held)["status"] == "ok")


def test_a_server_that_is_stopping_tells_those_who_wait():
    with ThreadPoolExecutor() as clients, held_server() as held:
        answer = clients.submit(ask, held.port, [FLOOD])
        wait_until(lambda: held.steps)
        held.server.should_exit = True
        threading.Timer(3, held.release.set).start()
        status, body = answer.result()
    assert status == 503 and "stopping" in body["detail"]


def test_a_followed_request_tells_its_place_and_its_text_and_shares_no_turn():
    with ThreadPoolExecutor() as clients, held_server() as held, connect(held.port) as follower:
        clients.submit(ask, held.port, [FLOOD])
        wait_until(lambda: held.steps)
        follower.request("POST", "/api/follow", json.dumps({"text": FLOOD}), JSON)
        states = map(json.loads, follower.getresponse())
        assert next(states) == {"ahead": 1, "done": 0, "planned": 0, "drafts": []}
        later = clients.submit(ask, held.port, {"text": FLOOD})
        wait_until(lambda: health(held)["waiting"] == 2)
        held.release.set()
        assert list(states)[-1] == {"result": later.result()[1]}
    assert held.turns == [[FLOOD]] * 3


def test_only_equal_options_share_a_turn_and_a_failure_stays_its_own():
    def summarize(texts, beam, _):
        if "bad" in texts:
            raise InputError("no")
        return [f"{text}{beam}" for text in texts]

    batcher = Batcher(SimpleNamespace(summarize=summarize, load_of=lambda _: 0), 10)
    jobs = (["a", "b"], 0), (["c"], 2), (["bad"], 0), (["d"], 0)
    first, second, bad, last = (batcher.submit(*job) for job in jobs)
    with batcher.running():
        assert [f.result(30) for f in (first, second, last)] == [["a0", "b0"], ["c2"], ["d0"]]
        with pytest.raises(InputError):
            bad.result(30)

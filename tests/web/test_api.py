import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import uvicorn

from pointer_generator_src import Summarizer
from pointer_generator_src.cli import main
from pointer_generator_src.decoding.options import USER_OPTIONS
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.web import schema
from pointer_generator_src.web.app import create_app
from pointer_generator_src.web.batching import Batcher

from ..files import write_lines
from .serving import FLOOD, JSON, SUMMARY, ask, connect


def test_concurrent_clients_get_what_the_command_prints(server, work, tmp_path, capsys):
    texts = [FLOOD.replace("Rokemi", f"Łó{n}") + " More came." * (n % 5) for n in range(48)]
    main(
        [
            "summarize",
            str(write_lines(tmp_path / "a", texts)),
            "--lines",
            "--json",
            f"--model={work}/model",
        ]
    )
    expected = list(map(json.loads, capsys.readouterr().out.splitlines()))
    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(lambda text: ask(server.port, {"text": text})[1], texts))
    for found in (answers, ask(server.port, texts)[1], ask(server.port, {"text": texts})[1]):
        for ours, theirs in zip(found, expected, strict=True):
            assert {**ours, "words": 0} == {**theirs, "words": 0}
            assert ours["words"] == [
                {**word, "copied": pytest.approx(word["copied"], abs=0.002)}
                for word in theirs["words"]
            ]


def test_options_and_empty_input(server):
    assert (
        ask(server.port, {"text": FLOOD, "max_length": 2, "beam": None})[1]["summary"]
        == "Floods hit"
    )
    assert [result["summary"] for result in ask(server.port, ["", FLOOD])[1]] == ["", SUMMARY]
    assert ask(server.port, []) == (200, [])
    assert schema.Request.model_fields.keys() == {"text", *USER_OPTIONS}


def test_it_describes_itself(server, work):
    assert server.url.startswith("http://127.0.0.1:")
    assert ask(server.port, path="/api/health") == (200, {"status": "ok", "waiting": 0})
    for host in ("proxy.test", "PROXY.test:8443", "[::1]:80", "localhost"):
        assert ask(server.port, path="/api/health", headers={"Host": host})[0] == 200
    model = ask(server.port, path="/api/model")[1]
    assert (model["name"], model["limits"]["characters"]) == (work.name, schema.MAX_CHARACTERS)
    assert (
        "413"
        in ask(server.port, path="/openapi.json")[1]["paths"]["/api/summarize"]["post"]["responses"]
    )


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason"),
    [
        ({"txt": "Secret"}, JSON, 422, "text"),
        ({"text": ["Secret", 3]}, JSON, 422, "a list of strings"),
        ([0] * 5_000_000, JSON, 422, "a list of strings"),
        ({"text": "Secret", "bean": 2}, JSON, 422, "bean"),
        ({"text": "Secret", "\ud800": 2}, JSON, 422, ""),
        ({"text": "Secret", "beam": 33}, JSON, 422, "beam"),
        ({"text": "Secret", "beam": True}, JSON, 422, "beam"),
        ({"text": "Secret", "max_length": 10**400}, JSON, 422, "max-length"),
        ({"text": "Secret", "min_length": 9, "max_length": 3}, JSON, 422, "over max-length"),
        ({"text": "Secret", "sentences": 2}, JSON, 422, "extract sentences"),
        ({"text": "Secret \ud800"}, JSON, 422, "half a character"),
        ('{"text": "Secret", "length_penalty": NaN}', JSON, 422, "length-penalty"),
        ('{"text": "Secret', JSON, 422, "not valid JSON"),
        ("", JSON, 422, "text"),
        (b'["Secret \xff"]', JSON, 400, "body"),
        ("[" * 100_000, JSON, 400, "body"),
        (["Secret"] * 1001, JSON, 413, "1,000 texts"),
        (["", "Secret" * 400_000], JSON, 413, "text 2"),
        ({"text": "Secret"}, {"Content-Type": "text/plain"}, 415, "Content-Type"),
        ({"text": "Secret"}, {**JSON, "Host": "elsewhere.test"}, 400, "--allow-host"),
    ],
    ids=range(20),
)
def test_a_bad_request_gets_a_reason_and_not_its_text(server, body, headers, status, reason):
    found, answer = ask(server.port, body, headers=headers)
    assert found == status and reason in answer["detail"] and "Secret" not in answer["detail"]


def test_a_large_body_is_refused_before_its_end(server):
    with connect(server.port) as declared, connect(server.port) as chunked:
        declared.request("POST", "/api/summarize", headers={**JSON, "Content-Length": 10**10})
        assert declared.getresponse().status == 413
        chunked.request("POST", "/api/summarize", headers={**JSON, "Transfer-Encoding": "chunked"})
        for _ in range(33):
            chunked.send(b"100000\r\n" + b" " * 2**20 + b"\r\n")
        assert chunked.getresponse().status == 413


def test_nothing_is_logged(server):
    assert ask(server.port, {"text": "Qqqq Zzzz"}, "/api/summarize?text=Qqqq")[0] == 200
    assert server.log.read_text() == ""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def held_server(model):
    """Yields its port and the batches that it has begun. None ends until the block does."""
    summarizer, batches, release = Summarizer.load(model), [], threading.Event()
    summarize = summarizer.summarize
    summarizer.summarize = lambda texts: (
        batches.append(texts) or (release.wait(30) and summarize(texts))
    )
    server = uvicorn.Server(uvicorn.Config(create_app(summarizer, "", None), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1], batches
        finally:
            release.set()
            server.should_exit = True
            thread.join()


def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(work, monkeypatch):
    monkeypatch.setattr(schema, "QUEUED_TEXTS", 3)
    monkeypatch.setattr(schema, "QUEUED_BYTES", 1000)
    with ThreadPoolExecutor() as clients, held_server(work / "model") as (port, batches):

        def waiting(count):
            wait_until(lambda: ask(port, path="/api/health")[1]["waiting"] == count)

        answers = [clients.submit(ask, port, [FLOOD])]
        wait_until(lambda: batches)
        assert ask(port, ["a" * 990])[0] == 503
        with connect(port) as impatient:
            impatient.request("POST", "/api/summarize", '["a", "b", "c"]', JSON)
            waiting(3)
            assert ask(port, ["d"])[0] == 503
        waiting(0)
        answers += [clients.submit(ask, port, [FLOOD]) for _ in range(3)]
        waiting(3)
    assert [answer.result()[1][0]["summary"] for answer in answers] == [SUMMARY] * 4
    assert list(map(len, batches)) == [1, 3]


def test_only_equal_options_share_a_batch_and_a_failure_stays_its_own():
    def summarize(texts, beam=0):
        if "bad" in texts:
            raise InputError("no")
        return [f"{text}{beam}" for text in texts]

    batcher = Batcher(summarize, 10)
    jobs = (["a", "b"], {}), (["c"], {"beam": 2}), (["bad"], {}), (["d"], {})
    first, second, bad, last = (batcher.submit(*job) for job in jobs)
    with batcher.running():
        assert [f.result(30) for f in (first, second, last)] == [["a0", "b0"], ["c2"], ["d0"]]
        assert isinstance(bad.exception(30), InputError)

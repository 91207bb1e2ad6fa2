import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pointer_generator_src.cli import main
from pointer_generator_src.options import USER_OPTIONS
from pointer_generator_src.web import schema

from ..files import lines_of, write_lines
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
            apart = dict.fromkeys(("id", "file", "words", "evidence"))
            assert ours | apart == theirs | apart
            assert (
                ours["evidence"][0]["sources"][0]["span"]
                == theirs["evidence"][0]["sources"][0]["span"]
            )
            assert ours["words"] == [
                {**word, "copied": pytest.approx(word["copied"], abs=0.002)}
                for word in theirs["words"]
            ]


def test_options_and_empty_input(server):
    assert (
        ask(server.port, {"text": FLOOD, "max_length": 2, "beam": None})[1]["summary"]
        == "Floods hit…"
    )
    assert [result["summary"] for result in ask(server.port, ["", FLOOD])[1]] == ["", SUMMARY]
    assert ask(server.port, []) == (200, [])
    assert schema.Request.model_fields.keys() == {"text", *USER_OPTIONS}


def test_tracing(server):
    body = {"text": FLOOD, "summary": "Floods hit 4,120 homes in Rokemi."}
    status, result = ask(server.port, body, "/api/trace")
    assert (status, result["missing"], result["evidence"][0]["supported"]) == (
        200,
        ["4,120"],
        False,
    )
    for bad in ({"text": FLOOD}, {**body, "summary": "a" * 20_001}):
        status, answer = ask(server.port, bad, "/api/trace")
        assert status == 422 and "summary" in answer["detail"]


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
        ({"text": "Secret", "max_length": 10**400}, JSON, 422, "max_length"),
        ({"text": "Secret", "min_length": 10**9, "max_length": 10**9}, JSON, 422, "1024"),
        ({"text": "Secret", "min_length": 9, "max_length": 3}, JSON, 422, "over max-length"),
        ({"text": "Secret", "rerank": True}, JSON, 422, "extract sentences"),
        ({"text": "Secret \ud800"}, JSON, 422, "half a character"),
        ('{"text": "Secret", "length_penalty": NaN}', JSON, 422, "length_penalty"),
        ('{"text": "Secret', JSON, 422, "not valid JSON"),
        ("", JSON, 422, "text"),
        (b'["Secret \xff"]', JSON, 400, "body"),
        ("[" * 100_000, JSON, 400, "body"),
        (["Secret"] * 1001, JSON, 413, "1,000 texts"),
        (["", "Secret" * 400_000], JSON, 413, "text 2"),
        ({"text": "Secret"}, {"Content-Type": "text/plain"}, 415, "Content-Type"),
        ({"text": "Secret"}, {**JSON, "Host": "elsewhere.test"}, 400, "--allow-host"),
    ],
    ids=range(21),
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


def test_no_text_is_logged(server):
    assert ask(server.port, {"text": "Qqqq Zzzz"}, "/api/summarize?text=Qqqq")[0] == 200
    assert all("only unknown words; the" in line for line in lines_of(server.log))
    assert "Qqqq" not in server.log.read_text()

"""Files that a client sends, and files that it gets."""

import asyncio
import tempfile
from urllib.parse import quote

import psutil
import pytest

from pointer_generator_src.web import schema
from pointer_generator_src.web.uploads import Uploads

from ..documents.making import write_word
from .holding import held_server
from .serving import FLOOD, JSON, ask, connect


@pytest.fixture(scope="module")
def port():
    with held_server() as held:
        yield held.port


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def upload(port, name, content):
    headers = {"Content-Type": "application/octet-stream", "X-File-Name": quote(name)}
    return ask(port, content, "/api/read", headers)


def readers():
    return [x for x in psutil.Process().children() if "web.reading" in " ".join(x.cmdline())]


def test_a_name_is_only_a_name_and_nothing_is_kept(port, scratch, tmp_path):
    name, content = "../Łódź\n.DOCX", write_word(tmp_path / "a", [FLOOD]).read_bytes()
    document = {"id": name, "text": FLOOD, "pages": [], "warnings": []}
    assert upload(port, name, content) == (200, [document])
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "a", scratch]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.csv", b"x,y\nOne two.,Three four.\n", "name the column of texts"),
        ("a.csv", b"text\n" + b"Some words.\n" * 1001, "over 1,000 rows"),
        ("a.txt", b"word " * 400_001, "over 2,000,000 characters"),
        ("a.txt", "Él señor está aquí.\n".encode() * 9 + b"\xff", "line 10"),
        ("a.pdf", b"%PDF-1.4", "a.pdf"),
    ],
    ids=range(5),
)
def test_a_refusal_names_the_file_and_no_flag(port, scratch, name, content, reason):
    status, answer = upload(port, name, content)
    assert status == 422 and reason in answer["detail"] and answer["detail"].startswith(name)
    assert not any(part in answer["detail"] for part in ("--", "iconv", "uploaded-file"))
    assert not any(scratch.iterdir())


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("READING_SECONDS", 0.01, "seconds to read"), ("READING_BYTES", 1, "too much memory")],
)
def test_reading_is_bounded(port, scratch, monkeypatch, limit, value, reason):
    monkeypatch.setattr(schema, limit, value)
    status, answer = upload(port, "a.txt", b"word " * 300_000)
    assert status == 422 and reason in answer["detail"]
    assert not readers() and not any(scratch.iterdir())


def test_a_cancelled_reading_leaves_no_process_or_file(scratch):
    async def cancel_at_once():
        reading = asyncio.create_task(Uploads().read("a.txt", b"Some words."))
        while not readers():
            await asyncio.sleep(0.001)
        await asyncio.sleep(0.01)
        reading.cancel()
        await asyncio.wait([reading])
        return reading.cancelled()

    assert asyncio.run(cancel_at_once()) and not readers() and not any(scratch.iterdir())


def test_bad_requests(port):
    assert ask(port, b"a", "/api/read", {"Content-Type": "text/plain"})[0] == 415
    status, answer = ask(port, b"a", "/api/read", {"Content-Type": "application/octet-stream"})
    assert status == 422 and "X-File-Name" in answer["detail"]
    with connect(port) as large:
        large.request("POST", "/api/read", headers={"Content-Length": schema.MAX_FILE_BYTES + 1})
        assert large.getresponse().status == 413
    half = {"summary": "\ud800", "truncated": False, "read": 0, "words": []}
    for kind, body in (("exe", []), ("csv", [{}]), ("csv", [half]), ("html", [half])):
        assert ask(port, body, f"/api/download/{kind}", JSON)[0] == 422
    assert ask(port, {"text": [FLOOD]}, "/api/follow")[0] == 422

"""`pgsum serve` under 16 clients, beside `pgsum summarize` on the same documents."""

import http.client
import json
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from pointer_generator_src.text.files import read_lines

from . import workloads
from .harness import ROOT, pgsum, print_table
from .presets import MINUTES

CLIENTS, MEMORY_REQUESTS = 16, 2000


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout is not None
        self.pid, self.port = process.pid, int(process.stdout.readline().rsplit(":", 1)[1])
        self._local = threading.local()

    def ask(self, text: str | list[str]) -> bytes:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port)
        body, headers = json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
        self._local.connection.request("POST", "/api/summarize", body, headers)
        response = self._local.connection.getresponse()
        assert response.status == 200, response.read()
        return response.read()

    def ask_all(self, texts: Sequence[str]) -> list[bytes]:
        """Each client sends its next text once the last is answered."""
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(self.ask, texts))

    def megabytes(self) -> int:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) // 1024


@contextmanager
def serving(model: Path | str, *flags: object) -> Iterator[Server]:
    command = [sys.executable, "-m", "pointer_generator_src.cli", "serve", "--model", model]
    with subprocess.Popen(
        list(map(str, [*command, "--port", 0, *flags])), stdout=subprocess.PIPE, text=True, cwd=ROOT
    ) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def _timed_command(model: Path, texts: list[str], folder: Path) -> tuple[float, list[str]]:
    path, start = workloads.write_lines(folder / "requests.txt", texts), time.perf_counter()
    pgsum(
        "summarize",
        path,
        "--lines",
        "--json",
        "--model",
        model,
        "--out",
        folder / "answers",
        "--overwrite",
    )
    return time.perf_counter() - start, list(read_lines(folder / "answers"))


def measure(model: Path, texts: list[str], folder: Path, rounds: int) -> list[object]:
    """The command's start-up, which is its time for one document, is taken off."""
    alone, served = [], []
    with serving(model) as server:
        server.ask_all(texts[: 2 * CLIENTS])
        for _ in range(rounds):
            seconds, expected = _timed_command(model, texts, folder)
            alone.append(seconds - _timed_command(model, texts[:1], folder)[0])
            start = time.perf_counter()
            answers = server.ask_all(texts)
            served.append(time.perf_counter() - start)
    pairs = zip(map(json.loads, expected), map(json.loads, answers), strict=True)
    same = sum(first["summary"] == second["summary"] for first, second in pairs)
    command, http = (len(texts) / statistics.median(seconds) for seconds in (alone, served))
    return [f"{command:.1f}", f"{http:.1f}", f"{http / command:.0%}", f"{same} of {len(texts)}"]


def compare(folder: Path, inshorts: Path, xsum: Path, rounds: int) -> None:
    work = folder / inshorts.name / "small"
    pgsum("train", inshorts, "--out", work, "--preset", "small", "--minutes", MINUTES)
    items = list(islice(read_lines(inshorts / "train.document"), 3 * MEMORY_REQUESTS // 2))
    articles = workloads.real_documents(xsum, 96)
    large = workloads.write_untrained_model(folder, workloads.build_vocabulary(xsum))
    rows: list[Sequence[object]] = [
        ("", "the command", "HTTP", "share", "same summaries"),
        ("small", *measure(work / "model", items, folder, rounds)),
        ("xsum", *measure(large, articles, folder, rounds)),
    ]
    print_table(f"Documents a second, with {CLIENTS} clients", rows)

    texts, sizes = cycle(read_lines(inshorts / "train.document")), []
    with serving(work / "model") as server:
        for _ in range(8):
            server.ask_all(list(islice(texts, MEMORY_REQUESTS // 2)))
            sizes.append(server.megabytes())
    print(f"resident MB after each {MEMORY_REQUESTS // 2:,} requests:", *sizes)

"""Talking to a server as a client does."""

import http.client
import json
import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

FLOOD = "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
SUMMARY = "Floods hit 4,210 homes in Rokemi."
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>&amp;</b>"
ASIDE = "😀𠀀研究"
JSON = {"Content-Type": "application/json"}


def connect(port):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30))


def ask(port, body=None, path="/api/summarize", headers=JSON):
    """The status and the JSON of the answer. Without a body, the method is GET."""
    with connect(port) as connection:
        data = json.dumps(body) if isinstance(body, (dict, list)) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


@contextmanager
def running(command, log, **place):
    """A `pgsum serve` on any free port."""
    with (
        open(log, "w") as errors,
        subprocess.Popen(
            [*command, "--port", "0"], stdout=subprocess.PIPE, stderr=errors, text=True, **place
        ) as process,
    ):
        try:
            url = process.stdout.readline().split()[-1]
            yield SimpleNamespace(url=url, port=int(url.split(":")[-1]), log=log)
        finally:
            process.terminate()

"""Talking to a server as a client does."""

import http.client
import json
from contextlib import closing

FLOOD = "Heavy rain has brought floods to Rokemi, where 4,210 homes are under water."
SUMMARY = "Floods hit 4,210 homes in Rokemi."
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

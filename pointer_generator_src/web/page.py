"""The server's view of summaries as one file that needs nothing else."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

from ..text.outputs import output_file
from ..text.summary import as_json

STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("text.js", "pointing.js", "view.js", "report.js")


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _allowance(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


@contextmanager
def standalone_page(path: Path, overwrite: bool) -> Iterator[Callable[[str, dict], None]]:
    """Yields a function that adds a document and the fields of its summary."""
    style, script = _read("style.css"), "".join(map(_read, _SCRIPTS))
    policy = f"default-src 'none'; style-src {_allowance(style)}; script-src {_allowance(script)}"
    page = Template(_read("report.html")).substitute(style=style, script=script, policy=policy)
    head, tail = page.split("<!-- documents -->")
    with output_file(path, overwrite) as output:

        def add(document: str, result: dict) -> None:
            data = as_json([document, result]).replace("<", "\\u003c")  # it cannot end the element
            output.write(f'<script type="application/json">{data}</script>\n')

        output.write(head)
        yield add
        output.write(tail)

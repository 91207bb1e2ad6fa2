"""Results that a client holds, as one of the files that `pgsum summarize` writes."""

import tempfile
from pathlib import Path
from typing import Literal

from ..documents.results import TABLE_WRITERS, as_row
from ..text.errors import InputError
from ..text.summary import Trace
from .page import standalone_page

Kind = Literal["xlsx", "csv", "html"]


def as_file(results: list[Trace], kind: Kind) -> bytes:
    with tempfile.TemporaryDirectory(prefix="pgsum-download-") as folder:
        path = Path(folder) / f"summaries.{kind}"
        try:
            if kind == "html":
                with standalone_page(path, overwrite=False) as show:
                    for result in results:
                        show(result.document or "", vars(result) | {"document": None})
            else:
                TABLE_WRITERS[path.suffix](map(as_row, results), path)
        except UnicodeEncodeError:
            raise InputError("a result has half a character (a lone surrogate)") from None
        return path.read_bytes()

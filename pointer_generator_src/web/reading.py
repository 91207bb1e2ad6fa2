"""The process that reads one upload: `uploads.py` starts it, and gives it a job as JSON.

It prints the documents as JSON, or else the reason why it cannot.
"""

import json
import logging
import re
import resource
import sys
from contextlib import suppress
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path

from ..corpora.inputs import read_file
from ..corpora.records import ReadOptions
from ..text.errors import InputError

# The readers' remedies are flags of the command, which an upload does not have.
_REMEDIES = {
    r"pass --encoding": "save it as UTF-8",
    r"read one sheet with --sheet NAME": "save that sheet as a file of its own",
    r"choose one with --document-column.*": "name the column of texts `document`, in a header row",
    r", or convert it from its encoding.*": "",
}


def for_the_page(message: str, path: Path, name: str) -> str:
    for flag, remedy in _REMEDIES.items():
        message = re.sub(flag, remedy, message)
    return message.replace(str(path), name).replace(path.name, name)


def read_upload(path: Path, name: str, most_texts: int, most_characters: int) -> list[dict]:
    remarks = BufferingHandler(capacity=sys.maxsize)
    logging.getLogger("pointer_generator").addHandler(remarks)
    documents = list(islice(read_file(path, ReadOptions(), name=name), most_texts + 1))
    if len(documents) > most_texts:
        raise InputError(f"{name} has over {most_texts:,} rows; split it, or use pgsum summarize")
    if sum(len(document.text) for document in documents) > most_characters:
        raise InputError(
            f"{name} has over {most_characters:,} characters; split it, or use pgsum summarize"
        )
    if not any(document.text.strip() for document in documents):
        raise InputError(f"{name} holds no text")
    said = [each.getMessage().removeprefix("warning: ") for each in remarks.buffer]
    return [
        {
            "id": name if document.id == name else f"{name}: {document.id}",
            "text": document.text,
            "pages": document.pages,
            "warnings": [for_the_page(each, path, name) for each in (*said, *document.warnings)],
        }
        for document in documents
    ]


def main() -> None:
    job = json.load(sys.stdin)
    path, name, memory = Path(job["path"]), job["name"], job["memory"]
    with suppress(ValueError):  # a limit that is lower already, or a system that has none
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        json.dump(read_upload(path, name, job["texts"], job["characters"]), sys.stdout)
    except InputError as error:
        json.dump(for_the_page(str(error), path, name), sys.stdout)


if __name__ == "__main__":
    main()

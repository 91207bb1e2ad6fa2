"""The width of what people run without training: each reader and writer, and imported BART.

Each cell is one run. A command is timed from start to exit; Python and HTTP already hold the model.
"""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from pointer_generator_src import Summarizer
from pointer_generator_src.options import DEFAULT_MODEL
from pointer_generator_src.text.files import read_lines
from tests.documents import making

from .harness import pgsum, print_table
from .serving import serving
from .workloads import write_lines

_WORDS, _ROWS = (1_000, 100_000), (20, 2_000)
_RUN_WORDS = 5


def _write_word(path: Path, paragraphs: list[str]) -> None:
    """Word cuts an edited paragraph into short runs, each with its own formatting."""
    style = '<w:rPr><w:rFonts w:ascii="Calibri"/><w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr>'
    body = []
    for words in map(str.split, paragraphs):
        starts = range(0, len(words), _RUN_WORDS)
        texts = (escape(" ".join(words[start : start + _RUN_WORDS])) for start in starts)
        runs = (f'<w:r>{style}<w:t xml:space="preserve">{text} </w:t></w:r>' for text in texts)
        body.append(f"<w:p>{''.join(runs)}</w:p>")
    making.write_word_xml(path, "".join(body))


def _write_text(path: Path, paragraphs: list[str]) -> None:
    path.write_text("\n\n".join(paragraphs), encoding="utf-8")


_MAKERS: dict[str, Callable[[Path, list[str]], object]] = {
    "txt": _write_text,
    "md": _write_text,
    "pdf": making.write_pdf,
    "docx": _write_word,
    "html": making.write_page,
    "rtf": making.write_rtf,
    "eml": making.write_mail,
}


def _paragraphs(xsum: Path, count: int) -> list[str]:
    """In ASCII, as the PDF's font lacks other letters."""
    text = " ".join(read_lines(xsum / "train.document")).encode("ascii", "ignore").decode()
    words = text.split()[:count]
    return [" ".join(words[start : start + 100]) for start in range(0, count, 100)]


def _seconds(actions: Sequence[Callable[[], object]]) -> str:
    found = []
    for action in actions:
        start = time.perf_counter()
        action()
        found.append(f"{time.perf_counter() - start:.2f}")
    return " / ".join(found)


def time_formats(folder: Path, xsum: Path) -> None:
    lead, command = Summarizer.load("lead"), partial(pgsum, "summarize", "--model", "lead")
    rows: list[Sequence[object]] = [("", "pgsum", "Python")]
    for suffix, make in _MAKERS.items():
        paths = [folder / f"{words}.{suffix}" for words in _WORDS]
        for path, words in zip(paths, _WORDS, strict=True):
            make(path, _paragraphs(xsum, words))
        lead.summarize(paths[0])  # imports the reader
        ways: Any = (command, lead.summarize)
        rows.append((f"read {suffix}", *(_seconds([partial(w, p) for p in paths]) for w in ways)))
    articles = cycle(read_lines(xsum / "test.document"))
    tables = [write_lines(folder / f"{n}.lines", list(islice(articles, n))) for n in _ROWS]
    for suffix in ("txt", "jsonl", "csv", "xlsx", "parquet"):
        write = partial(command, "--lines", "--overwrite", "--out", folder / f"out.{suffix}")
        rows.append((f"write {suffix}", _seconds([partial(write, path) for path in tables]), ""))
    print_table(f"Seconds for {_WORDS} words, and for {_ROWS} articles", rows)


def time_bart(folder: Path, data: Path) -> None:
    articles = list(islice(read_lines(data / "xsum" / "test.document"), 9))
    story = json.loads(next(iter(read_lines(data / "long" / "stories.jsonl"))))["document"]
    inputs = {
        "one article": articles[:1],
        "8 articles": articles[1:],
        "a story of 4,000 words": [" ".join(story.split()[:4000])],
    }
    bart: Any = Summarizer.load()
    rows = [("", "pgsum", "Python", "HTTP", "trace, in Python")]
    bart.summarize(articles[-1], max_length=5)
    with serving(DEFAULT_MODEL) as server:
        for name, texts in inputs.items():
            path = write_lines(folder / "texts", texts)
            found: list[str] = []
            actions: list[Any] = [
                partial(pgsum, "summarize", path, "--lines"),
                lambda texts=texts, found=found: found.extend(map(str, bart.summarize(texts))),
                partial(server.ask_all, texts),
                lambda texts=texts, found=found: list(map(bart.trace, texts, found)),
            ]
            rows.append((name, *(_seconds([action]) for action in actions)))  # type: ignore[arg-type]
    print_table("Seconds with imported BART", rows)

"""Long documents and real files: quality beside the baselines, coverage, time and memory."""

import json
import sys
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

from pointer_generator_src import Summarizer
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.words import plain_words, rouge_1

from .harness import print_table, run, with_interval

_JOINED = 20


def _pairs(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in read_lines(path)]


def compare_long(bart: Summarizer, data: Path) -> None:
    """Each side is asked for as many words as the reference has."""
    sides = {
        "BART": bart,
        "TextRank": Summarizer.load("textrank"),
        "opening": Summarizer.load("lead"),
    }
    scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    for path in sorted(data.glob("*.jsonl")):
        rows = [("", "words", "ROUGE-1", "ROUGE-2", "BART's lead in ROUGE-1")]
        pairs, firsts = _pairs(path), {}
        for name, side in sides.items():
            scores, lengths = [], []
            for pair in pairs:
                summary = side.summarize(
                    pair["document"], words=len(pair["summary"].split())
                ).summary
                print(f"{path.stem}, {name}: {summary}", file=sys.stderr)
                scores.append(
                    [100 * x.fmeasure for x in scorer.score(pair["summary"], summary).values()]
                )
                lengths.append(len(summary.split()))
            firsts[name], seconds = np.array(scores).T
            lead = "" if side is bart else with_interval(firsts["BART"] - firsts[name], "+")
            words = f"{np.mean(lengths):.0f}"
            rows.append((name, words, with_interval(firsts[name]), f"{seconds.mean():.1f}", lead))
        print_table(f"{path.stem}: {len(pairs)} documents, at their references' length", rows)


def cover_joined(bart: Summarizer, cnndm: Path) -> None:
    """An article is represented if it holds the best source of a sentence."""
    articles = list(read_lines(cnndm / "test.document"))
    rows = [("articles", "joined by", "sentences", "represented", "of the last five")]
    for number, (name, joint) in enumerate([("a blank line", "\n\n")] * 2 + [("a space", " ")]):
        first = number * _JOINED
        own = articles[first : first + _JOINED]
        ends = list(accumulate(len(article + joint) for article in own))
        evidence = bart.summarize(joint.join(own), sentences=_JOINED).evidence
        found = {bisect_right(ends, each.sources[0].span[0]) for each in evidence}
        counts = (len(evidence), len(found), sum(index >= _JOINED - 5 for index in found))
        rows.append((f"{first + 1} to {first + _JOINED}", name, *map(str, counts)))  # type: ignore[arg-type]
    print_table(f"{_JOINED} unrelated articles as one document", rows)


def time_lengths(folder: Path, data: Path) -> None:
    """The whole command. With a sentence for each 750 words, the model reads every section."""
    stories = "\n\n".join(pair["document"] for pair in _pairs(data / "stories.jsonl"))
    rows = [("words", "asked for", "seconds", "peak MB")]
    for words in (10_000, 100_000):
        path = folder / "book.txt"
        path.write_text(" ".join(stories.split(" ")[:words]), encoding="utf-8")
        for length in ([], ["--sentences", str(words // 750)]):
            done = run(
                sys.executable, "-m", "pointer_generator_src.cli", "summarize", path, *length
            )
            asked = " ".join(length) or "nothing"
            rows.append((f"{words:,}", asked, f"{done.seconds:.0f}", f"{done.megabytes:.0f}"))
    print_table("One long document, from start to end", rows)


def score_pages(documents: Path) -> None:
    bodies = json.loads((documents / "page-bodies.json").read_bytes())
    results = Summarizer.load("lead").summarize(documents / "pages")
    scores = [rouge_1(plain_words(x.document or ""), plain_words(bodies[x.id])) for x in results]
    rows = [
        ("pages", "mean", "least"),
        (len(scores), f"{np.mean(scores):.3f}", f"{min(scores):.3f}"),
    ]
    print_table("Word F1 of the text that is read from saved pages", rows)

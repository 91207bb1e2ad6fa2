"""bart-large-cnn's evidence, support, faithful mode and lengths, on real articles."""

import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from pointer_generator_src import Summarizer
from pointer_generator_src.corpora.splitting import read_split
from pointer_generator_src.evaluation.rouge import rouge
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.summary import Summary
from pointer_generator_src.text.units import Holdings, find_facts, sentence_spans

from .harness import print_table
from .presets import ROUGES


def _ndcg(pair: dict[str, Any], result: Summary) -> float:
    """SourceSum splits sentences in its own way, so a score is shared out by characters."""
    scores = np.zeros(len(pair["votes"]))
    for source in (source for each in result.evidence for source in each.sources):
        start, end = source.span
        shared = [max(0, min(end, b) - max(start, a)) for a, b in pair["sentences"]]
        scores += source.score * np.array(shared) / (end - start)
    votes, discounts = np.array(pair["votes"]), 1 / np.log2(np.arange(len(scores)) + 2)
    return (
        votes[np.argsort(-scores, kind="stable")] @ discounts / (np.sort(votes)[::-1] @ discounts)
    )


def rank_sources(bart: Summarizer, path: Path) -> None:
    """A document's pairs are traced together, as paragraphs. The model reads each by itself."""
    documents: dict[str, list[Any]] = defaultdict(list)
    for pair in map(json.loads, read_lines(path)):
        documents[pair["document"]] += [pair] * any(pair["votes"])
    rows: list[Sequence[object]] = []
    for name, summarizer in (("shared words", Summarizer.load("lead")), ("BART", bart)):
        found = defaultdict(list)
        for number, (document, pairs) in enumerate(documents.items()):
            result, start = summarizer.trace(document, "\n\n".join(p["summary"] for p in pairs)), 0
            for pair in pairs:
                end = start + len(pair["summary"])
                own = [each for each in result.evidence if start <= each.span[0] < end]
                start, score = end + 2, _ndcg(pair, Summary("", False, 0, [], evidence=own))
                for key in (
                    pair["set"],
                    "all",
                    "odd documents" if number % 2 else "even documents",
                ):
                    found[key].append(score)
        rows = rows or [("", *sorted(found))]
        rows.append((name, *(f"{mean(found[key]):.4f}" for key in sorted(found))))
    print_table("NDCG on SourceSum", rows)


def _facts(text: str, kind: str) -> list[tuple[int, int]]:
    return [fact.span for fact in find_facts(text, lambda _: True) if fact.kind == kind]


def _corruptions(
    document: str, result: Summary, other: tuple[str, Summary], draw: random.Random
) -> Iterator[tuple[str, str]]:
    """Each kind of damage, and a sentence of `result` with it."""
    yield "a sentence of another article", other[1].summary[slice(*other[1].evidence[0].span)]
    for kind in ("number", "name"):
        for origin, text in (("another", other[0]), ("the same", document)):
            sentences = [result.summary[slice(*each.span)] for each in result.evidence]
            places = [(one, span) for one in sentences for span in _facts(one, kind)]
            if places:
                sentence, (start, end) = draw.choice(places)
                spare = sorted({text[slice(*span)] for span in _facts(text, kind)})
                if spare := [word for word in spare if word.lower() not in sentence.lower()]:
                    damaged = sentence[:start] + draw.choice(spare) + sentence[end:]
                    yield f"a {kind} from {origin} article", damaged


def judge_support(bart: Summarizer, documents: list[str], results: list[Summary]) -> None:
    flags: dict[str, list[bool]] = defaultdict(list)
    draw = random.Random(1)
    for number, (document, result) in enumerate(zip(documents, results, strict=True)):
        flags["BART's own"] += [not each.supported for each in result.evidence]
        damaged = list(
            _corruptions(document, result, (documents[number - 1], results[number - 1]), draw)
        )
        traced, start = bart.trace(document, "\n\n".join(text for _, text in damaged)), 0
        for kind, text in damaged:
            own = [each for each in traced.evidence if start <= each.span[0] < start + len(text)]
            flags[kind].append(not all(each.supported for each in own))
            start += len(text) + 2
    rows = [(kind, len(found), f"{mean(found):.1%}") for kind, found in sorted(flags.items())]
    print_table("Sentences that are marked as not supported", [("", "sentences", "marked"), *rows])


def _places_in_evidence(document: str, result: Summary) -> Iterator[bool]:
    """For each name or figure that the article has more than once."""
    facts = [fact.span for fact in find_facts(result.summary, lambda _: True)]
    for word in result.words:
        is_fact = any(word.span[0] <= start < word.span[1] for start, _ in facts)
        if is_fact and word.source and document.count(word.text) > 1:
            own = next(each for each in result.evidence if word.span[0] < each.span[1])
            yield any(one.span[0] <= word.source[0] < one.span[1] for one in own.sources)


def compare_faithful(bart: Summarizer, corpus: Path, articles: int, judged: int) -> None:
    documents, references = map(
        list, zip(*islice(read_split(corpus, "test"), articles), strict=True)
    )
    pipeline: Any = bart.pipeline
    passage, spent = pipeline.passage, []

    def timed_passage(*arguments: Any) -> Any:
        start = time.thread_time()
        found = passage(*arguments)
        spent.append(time.thread_time() - start)
        return found

    pipeline.passage = timed_passage
    rows: list[Sequence[object]] = [("faithful", *ROUGES, "missing", "s an article", "for sources")]
    for faithful in (False, True):
        spent.clear()
        start = time.perf_counter()
        results = bart.summarize(documents, faithful=faithful, whole=False)
        seconds = time.perf_counter() - start
        scores = [rouge(str(a), b, ROUGES) for a, b in zip(results, references, strict=True)]
        missing = sum(
            not Holdings(document).holds(fact)
            for document, result in zip(documents, results, strict=True)
            for fact in find_facts(result.summary, pipeline.is_ordinary)
        )
        means = (f"{mean(score[key] for score in scores):.2f}" for key in ROUGES)
        rows.append(
            (faithful, *means, missing, f"{seconds / articles:.2f}", f"{sum(spent) / seconds:.1%}")
        )
    print_table(f"{articles} articles of {corpus.name}", rows)
    places = Counter(
        x for pair in zip(documents, results, strict=True) for x in _places_in_evidence(*pair)
    )
    print(f"repeated facts placed in the evidence: {places[True]} of {places.total()}")
    print(
        "unsupported:",
        sum(len(r.unsupported) for r in results),
        "of",
        sum(len(r.evidence) for r in results),
    )
    judge_support(bart, documents[:judged], results[:judged])


def meet_lengths(bart: Summarizer, corpus: Path, articles: int) -> None:
    """An article is long enough if it has at least ten sentences."""
    texts = (text for text, _ in read_split(corpus, "test") if len(sentence_spans(text)) >= 10)
    documents = list(islice(texts, articles))
    rows: list[Sequence[object]] = [
        ("", "exactly so many sentences", "fewest words", "most", "cut")
    ]
    for name, size in [
        ("sentences", 1),
        ("sentences", 3),
        ("sentences", 5),
        ("words", 30),
        ("words", 100),
    ]:
        choice: dict[str, Any] = {name: size}
        results = bart.summarize(documents, **choice)
        met = sum(len(sentence_spans(r.summary)) == size and not r.cut for r in results)
        words, cut = [len(r.summary.split()) for r in results], sum(r.cut for r in results)
        rows.append(
            (f"--{name} {size}", met if name == "sentences" else "", min(words), max(words), cut)
        )
    print_table(f"Lengths on {len(documents)} articles", rows)

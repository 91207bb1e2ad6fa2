"""Extracting and rewriting: each stage's quality, and its speed beside the LSTM."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.corpora.builtin import write_builtin_corpus
from pointer_generator_src.decoding.options import SearchOptions
from pointer_generator_src.model_folder import ModelFolder
from pointer_generator_src.models.lstm import LSTMPointerGenerator
from pointer_generator_src.models.lstm.settings import LSTMSettings, RecurrentSettings
from pointer_generator_src.models.rewriter import RewriterPointerGenerator
from pointer_generator_src.models.rewriter.extractor import ExtractorSettings, SentenceExtractor
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.tokenizers import WordTokenizer

from .harness import pgsum, print_table
from .lstm import build_dictionary, median_seconds
from .presets import score
from .workloads import run_stage

# With a rate this small, one update shows the stop as it starts.
UNTRAINED_STOP = "REINFORCE_UPDATES=1 REINFORCE_LEARNING_RATE=1e-12"
ROUGES = ("rouge1", "rouge2", "rougeLsum", "repeated_3grams")


def _rewards(log: str) -> list[tuple[str, ...]]:
    """Those of validation alone."""
    return re.findall(r"valid on .*\| reward (\S+) \| sentences (\S+) \| right_length (\S+)", log)


def _print_rewards(title: str, work: Path) -> None:
    best = max(_rewards((work / "train.log").read_text()), key=lambda row: float(row[0]))
    run_stage("train", f"PRESET=rewriter-tiny {UNTRAINED_STOP}", work)
    phase = (work / "checkpoints" / "phase").read_text().strip()
    untrained = (work / "checkpoints" / phase / "train.log").read_text()
    header = ("", "reward", "sentences", "right length, %")
    print_table(title, [header, ("before", *_rewards(untrained)[-1]), ("after", *best)])


def time_generated(folder: Path) -> None:
    corpus, work = folder / "long", folder / "long-rewriter-tiny"
    write_builtin_corpus(corpus, long=True)
    done = run_stage("xsum", "PRESET=rewriter-tiny", corpus, work)
    exact: dict[bool, list[bool]] = {False: [], True: []}
    files = corpus / "test.document", work / "summaries.txt", corpus / "test.names"
    for document, summary, names in zip(*map(read_lines, files), strict=True):
        for name in names.split("\t"):
            late = len(WordTokenizer().split(document[: document.index(name)])) > 2000
            exact[late].append(
                re.search(rf"(?<!\S){re.escape(name)}\.?(?!\S)", summary) is not None
            )
    print(f"\nrewriter-tiny took {done.seconds:.0f} s")
    for late, found in exact.items():
        print(f"names {'past' if late else 'within'} 2,000 tokens: {sum(found)} of {len(found)}")
    _print_rewards("Validation on the generated task", work)


def compare_stages(folder: Path, corpus: Path) -> None:
    work = folder / f"{corpus.name}-rewriter-tiny"
    rows: list[Sequence[object]] = [("", *ROUGES, "sentences")]

    def measure(name: str, model: object, *flags: object) -> None:
        lines = pgsum(
            "summarize", corpus / "test.document", "--lines", "--json", "--model", model, *flags
        )
        results = [json.loads(line) for line in lines.split("\n") if line.startswith("{")]
        (folder / "stage.txt").write_text("".join(result["summary"] + "\n" for result in results))
        scores = score(folder / "stage.txt", corpus)
        count = sum(len(result["sentences"]) for result in results) / len(results)
        rows.append((name, *(f"{scores[key]:.1f}" for key in ROUGES), f"{count:.1f}"))

    greedy = ("--beam", 1, "--no-rerank")
    measure("Lead-3", "lead")
    measure("TextRank", "textrank")
    run_stage("xsum", "PRESET=rewriter-tiny REINFORCE_UPDATES=0", corpus, work)
    measure("extract", work / "model", "--no-rewrite")
    measure("rewrite", work / "model", *greedy)
    run_stage("train", "PRESET=rewriter-tiny", work)
    measure("reinforce, not rewritten", work / "model", "--no-rewrite")
    measure("reinforce", work / "model", *greedy)
    measure("rerank", work / "model")
    print_table(f"rewriter-tiny on {corpus.name}, test set", rows)
    _print_rewards(f"Validation on {corpus.name}", work)


def _random_models(corpus: Path, device: str, precision: str) -> tuple[Summarizer, Summarizer]:
    """The LSTM and the rewriter at their papers' sizes, each set to write 60 tokens."""
    torch.manual_seed(1)
    settings = LSTMSettings(400, coverage=True, max_source_positions=401)
    lstm = LSTMPointerGenerator(settings, build_dictionary(corpus, 50_000, 400))
    dictionary = build_dictionary(corpus, 30_000, 100)
    rewriter = RewriterPointerGenerator(
        RecurrentSettings(100, max_source_positions=101), dictionary
    )
    extractor = SentenceExtractor(ExtractorSettings(), dictionary).eval()
    options = SearchOptions(5, 20, 20, no_repeat_ngram_size=3, sentences=3)
    first, second = (
        Summarizer(folder, [torch.device(device)], precision)
        for folder in (
            ModelFolder(lstm.eval(), WordTokenizer(), SearchOptions(4, 60, 60)),
            ModelFolder(rewriter.eval(), WordTokenizer(), replace(options, diversity=1), extractor),
        )
    )
    return first, second


def compare_speed(corpus: Path, articles: int, device: str, rounds: int) -> None:
    documents = list(read_lines(corpus / "test.document"))
    rows: list[Sequence[object]] = [("", "precision", "seconds", "speed", "one article, s")]
    for precision in ("fp32", "auto"):
        lstm, rewriter = _random_models(corpus, device, precision)
        sides: dict[str, Callable[..., object]] = {
            "LSTM, beam 4": lstm.summarize,
            "rewriter, greedy": partial(rewriter.summarize, beam=1),
            "rewriter, beam 5 and rerank": partial(rewriter.summarize, rerank=True),
        }
        many, one = (
            median_seconds(
                {name: partial(side, texts) for name, side in sides.items()}, rounds, device
            )
            for texts in (documents[:articles], documents[:1])
        )
        for name, seconds, single in zip(sides, many, one, strict=True):
            rows.append(
                (name, precision, f"{seconds:.2f}", f"{many[0] / seconds:.1f}x", f"{single:.3f}")
            )
    print_table(f"{articles} articles of {corpus.name}, 60 tokens each", rows)

    words, sizes = " ".join(documents).split(), (12_500, 50_000, 200_000)
    rows = [("words", *sizes)]
    for name, drop in (("prose", ""), ("no punctuation", ".!?")):
        texts = {
            str(size): " ".join(words[:size]).translate(dict.fromkeys(map(ord, drop)))
            for size in sizes
        }
        jobs = {
            size: partial(rewriter.summarize, text, rerank=True) for size, text in texts.items()
        }
        rows.append((name, *(f"{seconds:.2f}" for seconds in median_seconds(jobs, rounds, device))))
    print_table("Seconds for one long document", rows)

"""Extracting and rewriting: each stage's quality, and its speed beside the LSTM."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from pointer_generator_src import Summarizer
from pointer_generator_src.corpora.builtin import write_builtin_corpus
from pointer_generator_src.networks.lstm.network import LSTMNetwork
from pointer_generator_src.networks.rewriter.extractor import ExtractorSettings, SentenceExtractor
from pointer_generator_src.networks.rewriter.network import RewriterNetwork
from pointer_generator_src.options import RewriteOptions, SearchOptions
from pointer_generator_src.pipelines.rewriting import ExtractAndRewrite
from pointer_generator_src.pipelines.sections import BySections
from pointer_generator_src.storage.model_folder import ModelFolder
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


def _random_folder(corpus: Path, family: Any, words: int, tokens: int, **settings: Any) -> tuple:
    """The network, dictionary and tokenizer of a `ModelFolder`."""
    symbols = build_dictionary(corpus, words, tokens).symbols
    sizes = {"source_position_markers": tokens, "max_source_positions": tokens + 1}
    network = family(family.Settings(**sizes, **settings), len(symbols)).eval()
    return network, "".join(f"{symbol} 1\n" for symbol in symbols[4:]), WordTokenizer()


def _random_models(corpus: Path, device: str, precision: str) -> tuple[Summarizer, Summarizer]:
    """The LSTM and the rewriter at their papers' sizes, each set to write 60 tokens."""
    torch.manual_seed(1)
    model, dictionary, tokenizer = _random_folder(corpus, LSTMNetwork, 50_000, 400, coverage=True)
    search = SearchOptions(beam=4, min_length=60, max_length=60)
    lstm = ModelFolder(model, dictionary, tokenizer, search)

    model, dictionary, tokenizer = _random_folder(corpus, RewriterNetwork, 30_000, 100)
    extractor = SentenceExtractor(ExtractorSettings(), 30_000).eval()
    search = RewriteOptions(
        beam=5, min_length=20, max_length=20, no_repeat_ngram_size=3, diversity=1, sentences=3
    )
    rewriter = ModelFolder(model, dictionary, tokenizer, search, extractor)
    devices = [torch.device(device)]
    return (
        Summarizer(BySections(lstm, devices, precision)),
        Summarizer(ExtractAndRewrite(rewriter, devices, precision)),
    )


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

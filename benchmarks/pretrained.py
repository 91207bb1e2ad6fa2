"""Imported BART beside `generate` of transformers, both with the checkpoint's own settings."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from pointer_generator_src import Summarizer
from pointer_generator_src.evaluation.rouge import rouge
from pointer_generator_src.pipelines.writing import WritingPipeline
from pointer_generator_src.text.files import read_lines

from .harness import pgsum, print_table
from .presets import ROUGES

NAME = "facebook/bart-large-cnn"
TURN = 16  # articles that a side summarizes before the next has its turn
PEER_BATCH = 4


class Peer:
    def __init__(self, device: str) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(NAME)
        self.model: Any = AutoModelForSeq2SeqLM.from_pretrained(NAME).to(device)

    def encode(self, texts: list[str]) -> Any:
        options = {"padding": True, "truncation": True, "max_length": 1024, "return_tensors": "pt"}
        return self.tokenizer(texts, **options).to(self.model.device)

    def summarize(self, texts: list[str], **options: Any) -> list[str]:
        ordered = sorted(texts, key=len)
        found: dict[str, str] = {}
        for start in range(0, len(texts), PEER_BATCH):
            batch = ordered[start : start + PEER_BATCH]
            ids = self.model.generate(**self.encode(batch), **options)
            found |= dict(zip(batch, self.tokenizer.batch_decode(ids, True), strict=True))
        return [" ".join(found[text].split()) for text in texts]


@torch.no_grad()
def _check_agreement(peer: Peer, ours: Summarizer, documents: list[str], summary: str) -> None:
    source, target = peer.encode(documents[:1]).input_ids, peer.encode([summary]).input_ids
    fed = target.roll(1, dims=1)  # </s> <s> and the words
    expected = peer.model(source, decoder_input_ids=fed).logits[:, 1:]
    found = cast(WritingPipeline, ours.pipeline).model(
        source[:, 1:], torch.cat([fed[:, :1], fed[:, 2:]], 1)
    )
    greedy = map(
        str,
        ours.summarize(
            documents,
            beam=1,
            faithful=False,
            whole=False,
            min_length=ours.pipeline.options.min_length,
        ),
    )
    same = sum(map(str.__eq__, greedy, peer.summarize(documents, num_beams=1)))
    print(
        f"fp32: logits differ by at most {(found.logits - expected).abs().max():.1e}; "
        f"{same} of {len(documents)} greedy summaries are the same"
    )


def compare(folder: Path, corpus: Path, articles: int, device: str) -> None:
    documents, references = (
        list(islice(read_lines(corpus / f"test.{side}"), articles))
        for side in ("document", "summary")
    )
    pgsum("import", NAME, "--out", folder / "imported")
    peer, load = Peer(device), partial(Summarizer.load, folder / "imported", device=device)
    _check_agreement(peer, load("fp32"), documents[:PEER_BATCH], references[0])
    ours = load("auto")
    ours.summarize(documents[0], min_length=1, max_length=2)  # warm-up, as the peer has had
    sides: dict[str, Callable[[list[str]], Sequence[object]]] = {
        "transformers": peer.summarize,
        f"ours, {ours.pipeline.traits.precision}": lambda x: ours.summarize(x, whole=False),
    }
    seconds = dict.fromkeys(sides, 0.0)
    summaries: dict[str, list[str]] = {name: [] for name in sides}
    for first in range(0, len(documents), TURN):
        for name, side in sides.items():
            start = time.perf_counter()
            summaries[name] += map(str, side(documents[first : first + TURN]))
            seconds[name] += time.perf_counter() - start
    rows: list[Sequence[object]] = [("", "seconds an article", "speed", *ROUGES, "same")]
    for name, found in summaries.items():
        scores = [rouge(*pair, ROUGES) for pair in zip(found, references, strict=True)]
        rows.append(
            (
                name,
                f"{seconds[name] / len(found):.2f}",
                f"{seconds['transformers'] / seconds[name]:.1f}x",
                *(f"{sum(score[key] for score in scores) / len(found):.2f}" for key in ROUGES),
                sum(map(str.__eq__, found, summaries["transformers"])),
            )
        )
    print_table(f"{NAME} on {len(documents)} CNN/DailyMail articles", rows)

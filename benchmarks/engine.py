"""One side of the decoding benchmark, in a process of its own. It prints one JSON object."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pointer_generator_src.text.files import read_lines

from .workloads import BEAM, OUTPUT_TOKENS

Engine = Callable[[list[str]], list[str]]


def ours(model: str, device: str, precision: str) -> Engine:
    from pointer_generator_src import Summarizer

    summarizer = Summarizer.load(model, precision, "cuda:0" if device == "cuda" else device)
    # A minimum that is asked for holds on short documents too, as it does for the other engines.
    return lambda texts: list(map(str, summarizer.summarize(texts, min_length=OUTPUT_TOKENS)))


def ctranslate2(model: str, device: str, workers: str, threads: str, batch: str) -> Engine:
    from ctranslate2 import Translator

    translator = Translator(
        model, device, compute_type="int8", inter_threads=int(workers), intra_threads=int(threads)
    )

    def translate(texts: list[str]) -> list[str]:
        results = translator.translate_batch(
            [text.split() for text in texts],
            beam_size=BEAM,
            min_decoding_length=OUTPUT_TOKENS,
            max_decoding_length=OUTPUT_TOKENS,
            max_batch_size=int(batch),
        )
        return [" ".join(result.hypotheses[0]) for result in results]

    return translate


def _timed(engine: Engine, texts: list[str]) -> tuple[float, list[str]]:
    start = time.perf_counter()
    summaries = engine(texts)
    return time.perf_counter() - start, summaries


if __name__ == "__main__":
    name, source, *arguments = sys.argv[1:]
    engine = ours(*arguments) if name == "ours" else ctranslate2(*arguments)
    documents = list(read_lines(Path(source)))
    typical = sorted(documents, key=len)[len(documents) // 2]
    engine([typical] * 2)  # warm-up
    one = statistics.median(_timed(engine, [typical])[0] for _ in range(5))
    seconds, summaries = _timed(engine, documents)
    print(json.dumps({"seconds": seconds, "one": one, "summaries": summaries}))

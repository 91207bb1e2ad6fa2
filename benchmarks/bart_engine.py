"""One side of the BART benchmarks, in a process of its own. It prints one JSON object."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from pointer_generator_src.options import DEFAULT_MODEL
from pointer_generator_src.text.files import read_lines

from .engine import Engine


def ours(beam: int, precision: str) -> Engine:
    """With faithful mode and sources. Like the peer, it reads only an article's opening."""
    from pointer_generator_src import Summarizer

    bart = Summarizer.load(precision=precision, device="cpu")
    return lambda texts: list(map(str, bart.summarize(texts, beam=beam, whole=False)))


def ctranslate2(beam: int, model: str, workers: str, threads: str, batch: str) -> Engine:
    """With the checkpoint's own search. Its lengths count <s>, and not the start token."""
    from ctranslate2 import Translator
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_pretrained(DEFAULT_MODEL)
    tokenizer.enable_truncation(1024)
    translator = Translator(
        model, compute_type="int8", inter_threads=int(workers), intra_threads=int(threads)
    )

    def translate(texts: list[str]) -> list[str]:
        results = translator.translate_batch(
            [tokenizer.encode(text).tokens for text in texts],
            target_prefix=[["<s>"]] * len(texts),
            beam_size=beam,
            min_decoding_length=55,
            max_decoding_length=140,
            length_penalty=2,
            no_repeat_ngram_size=3,
            max_batch_size=int(batch),
        )
        found = [list(map(tokenizer.token_to_id, result.hypotheses[0])) for result in results]
        return [" ".join(text.split()) for text in tokenizer.decode_batch(found)]

    return translate


if __name__ == "__main__":
    source, manner, beam, name, *arguments = sys.argv[1:]
    engine = (ours if name == "ours" else ctranslate2)(int(beam), *arguments)
    articles = list(read_lines(Path(source)))
    engine([articles[0][:600]])  # warm-up
    calls = [articles] if manner == "together" else [[article] for article in articles]
    start = time.perf_counter()
    summaries = [summary for texts in calls for summary in engine(texts)]
    print(json.dumps({"seconds": time.perf_counter() - start, "summaries": summaries}))

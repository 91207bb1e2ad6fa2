"""The model and the documents that the benchmarks share."""

import random
import sys
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS, mark_source, split_words
from pointer_generator_src.text.vocabulary import Vocabulary

from .harness import OURS, ROOT, Run, pgsum, run, run_fairseq

WORDS, MARKERS = 10_000, 1_000
BEAM, OUTPUT_TOKENS, BATCH = 6, 24, 32
XSUM_MODEL = (
    "--arch transformer_pointer_generator --share-all-embeddings --layernorm-embedding "
    "--encoder-normalize-before --decoder-normalize-before --alignment-layer -2 "
    f"--alignment-heads 1 --source-position-markers {MARKERS} --dropout 0.1 --attention-dropout 0.1"
).split()


def build_vocabulary(data: Path) -> Vocabulary:
    lines = chain(read_lines(data / "train.document"), read_lines(data / "train.summary"))
    vocabulary = Vocabulary.build(map(split_words, lines), WORDS, MARKERS)
    if len(vocabulary.counts) + len(SPECIAL_SYMBOLS) < WORDS:
        raise SystemExit(f"{data} has fewer than {WORDS} different words; use a larger corpus")
    return vocabulary


def synthetic_documents(
    vocabulary: Vocabulary, count: int, shortest: int, longest: int
) -> list[str]:
    """Random words, one in ten of them unknown."""
    generator, words = random.Random(1), list(vocabulary.counts)
    return [
        " ".join(
            generator.choice(words)
            if generator.random() < 0.9
            else f"Name{generator.getrandbits(16)}"
            for _ in range(generator.randint(shortest, longest))
        )
        for _ in range(count)
    ]


def real_documents(data: Path, count: int) -> list[str]:
    lines = islice(read_lines(data / "test.document"), count)
    return [" ".join(split_words(line, MARKERS)) for line in lines]


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def write_marked(path: Path, documents: list[str], vocabulary: Vocabulary) -> Path:
    marked = (mark_source(split_words(document), vocabulary.known)[0] for document in documents)
    return write_lines(path, [" ".join(words) for words in marked])


def write_untrained_model(folder: Path, vocabulary: Vocabulary, sizes: Sequence[str] = ()) -> Path:
    """The XSum recipe's model with its random starting weights, beside its dictionaries.

    Returns its model folder, which is set to write exactly `OUTPUT_TOKENS`. `sizes` are flags.
    """
    for side in ("src", "tgt"):
        vocabulary.write(folder / f"dict.{side}.txt")
        write_lines(folder / f"train.src-tgt.{side}", [next(iter(vocabulary.counts))])
    run_fairseq(
        "train",
        *(
            folder,
            "--user-dir",
            OURS,
            *XSUM_MODEL,
            *sizes,
            "--dataset-impl",
            "raw",
            "--save-dir",
            folder,
        ),
        *"--max-tokens 64 --max-update 1 --optimizer sgd --lr 0 --stop-min-lr -1 --cpu".split(),
        *"--disable-validation --no-epoch-checkpoints --no-save-optimizer-state".split(),
    )
    pgsum(
        *("export", folder / "checkpoint_last.pt", "--data", folder, "--out", folder / "model"),
        *(
            "--beam",
            BEAM,
            "--min-length",
            OUTPUT_TOKENS,
            "--max-length",
            OUTPUT_TOKENS,
            "--overwrite",
            "--no-faithful",
        ),
    )
    return folder / "model"


def run_stage(stage: str, settings: str, *arguments: object) -> Run:
    return run(
        "env",
        f"PYTHON={sys.executable}",
        *settings.split(),
        ROOT / "scripts" / f"{stage}.sh",
        *arguments,
    )


def prepare_for_example(data: Path, folder: Path, tokenizer: str = "words") -> Path:
    """Lower-cased, as Reuters' headlines are in capitals; 4,000 tokens, and sources cut to 100."""
    (folder / "lower").mkdir(parents=True, exist_ok=True)
    for path in (*data.glob("*.document"), *data.glob("*.summary")):
        write_lines(folder / "lower" / path.name, [line.lower() for line in read_lines(path)])
    settings = f"PRESET=xsum TOKENIZER={tokenizer} VOCABULARY_SIZE=4000 MAX_SOURCE_TOKENS=100"
    run_stage("prepare", settings, folder / "lower", folder / "work")
    return folder / "work"

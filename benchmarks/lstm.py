"""The LSTM at the paper's sizes, beside the plain equations that are the tests' reference."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import torch
from fairseq.data import Dictionary
from torch.nn.utils.rnn import pad_sequence

from pointer_generator_src.decoding.precision import set_precision_
from pointer_generator_src.decoding.workers import search_all
from pointer_generator_src.models.recurrent import LSTMPointerGenerator
from pointer_generator_src.networks.lstm.network import LSTMNetwork
from pointer_generator_src.networks.lstm.settings import LSTMSettings
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.text.codec import EOS, PAD, Codec
from pointer_generator_src.text.files import read_lines
from pointer_generator_src.text.markers import marker
from pointer_generator_src.text.tokenizers import WordTokenizer
from pointer_generator_src.text.vocabulary import Vocabulary
from pointer_generator_src.training import PointerGeneratorCriterion
from tests.models import plain_lstm

from .harness import print_table

WORDS, SOURCE, TARGET, BATCH, BEAM, OUTPUT = 50_000, 400, 100, 16, 4, 50


def median_seconds(
    sides: Mapping[str, Callable[[], object]], rounds: int, device: str
) -> list[float]:
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds + 1):  # the first is a warm-up
        for name, side in sides.items():
            start = time.perf_counter()
            side()
            torch.zeros(1, device=device).item()  # waits for a GPU
            seconds[name].append(time.perf_counter() - start)
    return [statistics.median(found[1:]) for found in seconds.values()]


def build_dictionary(corpus: Path, size: int, markers: int) -> Dictionary:
    """The corpus's words, filled up to `size` with spare ones."""
    dictionary = Dictionary()
    texts = map(WordTokenizer().split, read_lines(corpus / "train.document"))
    words = [*Vocabulary.build(texts, size, 0).counts, *(f"spare{n}" for n in range(size))]
    for symbol in (*words[: size - len(dictionary)], *map(marker, range(markers))):
        dictionary.add_symbol(symbol)
    return dictionary


def compare(corpus: Path, device: str, rounds: int) -> None:
    """Random weights and coverage, in fp32. A target is the start of its article."""
    dictionary = build_dictionary(corpus, WORDS, SOURCE)
    codec = Codec(WordTokenizer(), dictionary.symbols, SOURCE)
    ids = [codec.encode(text).ids for text in islice(read_lines(corpus / "test.document"), BATCH)]
    sources = [torch.tensor(row, device=device) for row in ids]
    targets = [torch.tensor([*row[:-1][: TARGET - 1], EOS], device=device) for row in ids]

    torch.manual_seed(1)
    settings = LSTMSettings(source_position_markers=SOURCE, coverage=True)
    model = LSTMNetwork(settings, len(dictionary)).to(device)
    in_fairseq = LSTMPointerGenerator(model, dictionary)
    criterion = PointerGeneratorCriterion(
        SimpleNamespace(target_dictionary=dictionary), 0, False, 1, True
    )
    fed = [target.roll(1) for target in targets]
    source, previous, target = (pad_sequence(x, True, PAD) for x in (sources, fed, targets))
    inputs = {"src_tokens": source, "src_lengths": None, "prev_output_tokens": previous}
    batch = {"net_input": inputs, "target": target, "ntokens": sum(map(len, targets))}
    training = median_seconds(
        {
            "plain": lambda: plain_lstm.loss(model, sources, targets, 1).backward(),
            "ours": lambda: criterion(in_fairseq, batch)[0].backward(),
        },
        rounds,
        device,
    )

    set_precision_(model.eval(), "fp32")
    options = SearchOptions(beam=BEAM, min_length=OUTPUT, max_length=OUTPUT)
    found: dict[str, list[list[int]]] = {}
    searching = median_seconds(
        {
            "plain": lambda: found.update(
                plain=[plain_lstm.beam_search(model, row, BEAM, OUTPUT, OUTPUT) for row in sources]
            ),
            "ours": lambda: found.update(
                ours=[beams[0].tokens for beams in search_all([model], ids, options)]
            ),
        },
        rounds,
        device,
    )
    rows: list[Sequence[object]] = [("", "plain, s", "ours, s", "speed")]
    for name, (plain, ours) in (("forward and backward", training), ("beam search", searching)):
        rows.append((name, f"{plain:.2f}", f"{ours:.2f}", f"{plain / ours:.1f}x"))
    print_table(f"The LSTM on {BATCH} CNN/DailyMail articles", rows)
    print(f"{sum(map(list.__eq__, *found.values()))} of {BATCH} summaries are the same")

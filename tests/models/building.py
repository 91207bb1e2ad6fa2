"""Small untrained models, built as fairseq-train would build them."""

from types import SimpleNamespace

import torch
from fairseq import models, options
from fairseq.data import Dictionary
from fairseq.sequence_generator import SequenceGenerator

import pointer_generator_src.tasks  # noqa: F401

from ..fairseq_tools import MARKERS, SMALL, WORDS

PAIRS = [
    ("w2 <unk-1> w3 w4 <unk-1> <unk-5> w9 w9 w7", "<unk-5> w3 <unk-1> w11"),
    ("w5 w6 w7 w8", "w6"),
    ("<unk-0> w1 w12 w8", "w4 <unk-0> w4 w2 w3 w8"),
    ("", "w3 w2"),
    ("w3 <unk-1> <unk-2> <unk-3> w4 w5", ""),
]


def make_dictionary(symbols=None):
    dictionary = Dictionary()
    for symbol in symbols or WORDS + [f"<unk-{index}>" for index in range(MARKERS)]:
        dictionary.add_symbol(symbol)
    return dictionary


def parse(flags):
    arguments = f"data --arch transformer_pointer_generator {flags}".split()
    return options.parse_args_and_arch(options.get_training_parser(), arguments)


def build(flags="", dictionary=None, source_dictionary=None, seed=1):
    dictionary = dictionary or make_dictionary()
    task = SimpleNamespace(
        source_dictionary=source_dictionary or dictionary, target_dictionary=dictionary
    )
    torch.manual_seed(seed)
    return models.build_model(parse(f"{SMALL} {flags}"), task).eval()


def build_lstm(flags="", dictionary=None, seed=1, sizes="--embed-dim 12 --hidden-size 10"):
    """Its weights are large enough for every term to matter, coverage included."""
    dictionary = dictionary or make_dictionary()
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    torch.manual_seed(seed)
    model = models.build_model(parse(f"--arch lstm_pointer_generator {sizes} {flags}"), task)
    for weight in model.parameters():
        weight.data.normal_(std=0.4)
    return model.eval()


def search(ensemble, batch, **options):
    options = {"beam_size": 3, "max_len_b": 8, **options}
    return SequenceGenerator(ensemble, ensemble[0].decoder.dictionary, **options).generate(
        ensemble, batch
    )


def tokens_of(results):
    return [[hypothesis["tokens"].tolist() for hypothesis in beams] for beams in results]

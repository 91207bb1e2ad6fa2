"""Running fairseq's commands inside the test process, on small generated data.

Nothing here imports our package, so a process that has loaded fairseq's example can use it too.
"""

import contextlib
import importlib
import io
import random
import re
import sys
from unittest import mock

import torch
from fairseq import checkpoint_utils
from fairseq.data.data_utils import collate_tokens

from .files import ROOT, write_lines

USER_DIR = ROOT / "pointer_generator_src"
WORDS = [f"w{index}" for index in range(20)]
MARKERS = 12
SMALL = (
    "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 32 --encoder-ffn-embed-dim 48 "
    "--encoder-attention-heads 2 --decoder-attention-heads 2"
)
TRAINING = (
    "--arch transformer_pointer_generator --optimizer adam --lr 0.003 --batch-size 32 "
    "--criterion label_smoothed_cross_entropy --label-smoothing 0.1 --no-epoch-checkpoints"
)


def run_fairseq(tool, *arguments):
    """Strings are split into flags; paths are passed whole. Returns what the command printed."""
    argv = [tool]
    for argument in arguments:
        argv += argument.split() if isinstance(argument, str) else [str(argument)]
    module = importlib.import_module(f"fairseq_cli.{tool}")
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # left by an earlier run
    with mock.patch.object(sys, "argv", argv), contextlib.redirect_stdout(io.StringIO()) as output:
        module.cli_main()
    return output.getvalue()


def train(data, folder, flags="", updates=2, user_dir=USER_DIR):
    run_fairseq(
        "train",
        *(data, "--user-dir", user_dir, "--save-dir", folder, SMALL, TRAINING),
        f"--max-update {updates} --num-workers 0 --cpu {flags}",
    )
    return folder / "checkpoint_last.pt"


def records(output, kind="H"):
    """The (id, last field) of each line of one kind that a generating command printed."""
    found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)$", output, re.MULTILINE)
    return [(int(index), text) for index, text in found]


def copy_pairs(count, seed, markers=MARKERS):
    """Marked pairs whose summary is `w0` and the unknown word that follows `w1`."""
    generator = random.Random(seed)
    for _ in range(count):
        source = generator.choices(WORDS[2:], k=generator.randint(3, MARKERS))
        cue = generator.randrange(len(source) - 1)
        source[cue] = "w1"
        if markers:
            source[cue + 1] = f"<unk-{cue + 1}>"
        yield " ".join(source), f"w0 {source[cue + 1]}"


def write_data(folder, markers=MARKERS):
    """Binarize a copy task with 256 training pairs and 20 each for validation and test."""
    entries = [f"{word} 1" for word in WORDS] + [f"<unk-{index}> 0" for index in range(markers)]
    flags = ["--srcdict", write_lines(folder / "dict.txt", entries), "--destdir", folder / "bin"]
    for seed, (split, count) in enumerate([("train", 256), ("valid", 20), ("test", 20)]):
        sources, targets = zip(*copy_pairs(count, seed, markers), strict=True)
        write_lines(folder / f"{split}.src", sources)
        write_lines(folder / f"{split}.tgt", targets)
        flags += [f"--{split}pref", folder / split]
    run_fairseq("preprocess", "-s src -t tgt --joined-dictionary", *flags)
    return folder / "bin"


def make_batch(dictionary, pairs, left_pad=True):
    def encode(lines):
        return [dictionary.encode_line(line, add_if_not_exist=False).long() for line in lines]

    sources, targets = map(encode, zip(*pairs, strict=True))
    pad, eos = dictionary.pad(), dictionary.eos()
    return {
        "net_input": {
            "src_tokens": collate_tokens(sources, pad, left_pad=left_pad),
            "src_lengths": torch.tensor([len(source) for source in sources]),
            "prev_output_tokens": collate_tokens(targets, pad, eos, move_eos_to_beginning=True),
        },
        "target": collate_tokens(targets, pad),
        "ntokens": sum(map(len, targets)),
    }

"""Train and observe models under one --user-dir. As a program, it does so under the example's.

The example's package has our name, so the two cannot share a process.
"""

import argparse
import shutil
import sys
from pathlib import Path

import fairseq
import torch
from fairseq import checkpoint_utils, utils
from fairseq.sequence_generator import SequenceGenerator

from ..fairseq_tools import MARKERS, copy_pairs, make_batch, train

PRE_NORM = "--encoder-normalize-before --decoder-normalize-before"
TIED = f"--share-all-embeddings --source-position-markers {MARKERS}"
CASES = {  # name: (markers in the dictionary, flags)
    "pre-norm": (MARKERS, f"{TIED} {PRE_NORM} --layernorm-embedding --alignment-layer -2"),
    "post-norm": (MARKERS, f"{TIED} --alignment-heads 2"),
    "pre-norm-no-markers": (0, f"--source-position-markers 0 {PRE_NORM} --no-decoder-final-norm"),
    "post-norm-no-markers": (0, "--source-position-markers 0 --decoder-embed-dim 16"),
    "learned": (
        MARKERS,
        f"{TIED} --encoder-learned-pos --decoder-learned-pos --activation-fn gelu",
    ),
    "forced": (MARKERS, f"{TIED} --force-generation 0.3 --no-scale-embedding --activation-fn tanh"),
    "cross-self": (MARKERS, f"{TIED} --cross-self-attention --no-token-positional-embeddings"),
    "noise": (MARKERS, f"{TIED} --quant-noise-pq 0.1 --activation-fn gelu_accurate"),
    "miscounted": (MARKERS, "--share-all-embeddings --source-position-markers 15"),
}


def train_case(root, name, side, user_dir):
    markers, flags = CASES[name]
    if name == "miscounted" and side == "ours":
        flags += " --trust-marker-count"
    return train(root / f"data{markers}" / "bin", root / name / side, flags, 3, user_dir)


def resume(root, source, side, user_dir):
    """Take one more update from another side's checkpoint, optimizer state included."""
    folder = shutil.copytree(root / "pre-norm" / source, root / f"{source}-resumed-by-{side}")
    flags = CASES["pre-norm"][1] + " --dropout 0"
    return train(root / f"data{MARKERS}" / "bin", folder, flags, 4, user_dir)


def observe(checkpoint, markers):
    (model,), cfg, task = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    model.prepare_for_inference_(cfg)
    pairs = [
        (source, source[: 3 * index]) for index, (source, _) in enumerate(copy_pairs(6, 9, markers))
    ]
    batch = make_batch(task.target_dictionary, pairs)
    with torch.no_grad():
        output = model(**batch["net_input"])
    generator = SequenceGenerator([model], task.target_dictionary, beam_size=4, max_len_b=10)
    beams = [beam for document in generator.generate([model], batch) for beam in document]
    return {
        "log_probabilities": model.get_normalized_probs(output, log_probs=True),
        "attention": output[1]["attn"][0],
        "tokens": [beam["tokens"].tolist() for beam in beams],
        "scores": torch.stack([beam["score"] for beam in beams]),
        "parameters": [name for name, _ in model.named_parameters()],
    }


if __name__ == "__main__":
    root = Path(sys.argv[1])
    example = Path(fairseq.__file__).parent / "examples/pointer_generator/pointer_generator_src"
    utils.import_user_module(argparse.Namespace(user_dir=str(example)))
    assert sys.modules["pointer_generator_src"].__path__ == [str(example)]
    torch.serialization.add_safe_globals([argparse.Namespace])
    for name, (markers, _) in CASES.items():
        train_case(root, name, "example", example)
        for side in ("example", "ours"):
            seen = observe(root / name / side / "checkpoint_last.pt", markers)
            torch.save(seen, root / name / side / "seen_by_example.pt")
    for side in ("example", "ours"):
        resume(root, side, "example", example)

"""Opening checkpoints written by other versions of fairseq and by other models."""

import argparse
import logging
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, models
from fairseq.data import Dictionary
from torch import Tensor

from ..text.errors import InputError
from .dictionary import require_joined

logger = logging.getLogger(__name__)

_UNUSED_KEY = re.compile(
    r"\.embed_positions\.(_float_tensor|weights)$"  # sinusoids, which we compute
    r"|^encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)$"  # copies in fairseq 0.12.2
)
_GATE_KEYS = ("decoder.project_p_gens.weight", "decoder.project_p_gens.bias")
_WORD_TABLES = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)


def allow_fairseq_checkpoints() -> None:
    """Tell torch's safe loader about the plain data types that fairseq stores."""
    # --eval-bleu leaves NumPy counts in the meters. NumPy 2 moved the functions that rebuild them.
    rebuilders = [np.empty(0).__reduce__()[0], np.int64(0).__reduce__()[0]]
    allowed: list = [
        argparse.Namespace,
        np.ndarray,
        np.dtype,
        *(type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")),
        *(
            (function, f"numpy.{core}.multiarray.{getattr(function, '__name__', '')}")
            for function in rebuilders
            for core in ("core", "_core")
        ),
    ]
    torch.serialization.add_safe_globals(allowed)


def read_checkpoint(
    path: Path, data: Path, dictionaries: list[Dictionary], families: tuple[str, ...], kind: str
) -> Any:
    """The model in a checkpoint, which must be of one of `families`. `kind` says so in words."""
    path.stat()
    try:
        state = checkpoint_utils.load_checkpoint_to_cpu(str(path))
        args = state["cfg"].model
    except Exception as error:  # a file that is not a checkpoint can fail in any way
        reason = f"{type(error).__name__}: {str(error).splitlines()[0][:100] if str(error) else ''}"
        raise InputError(f"{path} is not a whole fairseq checkpoint ({reason})") from None
    architecture = getattr(args, "_name", None) or args.arch
    if not architecture.startswith(families):
        raise InputError(f"{path} holds a {architecture}, which is not {kind}")
    try:
        require_joined(dictionaries[0], dictionaries[-1])
        task = SimpleNamespace(source_dictionary=dictionaries[0], target_dictionary=dictionaries[0])
        args.encoder_embed_path = args.decoder_embed_path = None
        model = models.build_model(args, task)
        model.load_state_dict(state["model"])
    except ValueError as error:
        raise InputError(f"{path} does not fit {data}: {error}") from None
    return model.eval()


def upgrade_weights(
    stored: dict[str, Tensor], own: dict[str, Tensor], dictionary_size: int
) -> None:
    """Rewrite `stored` in place to fit a model whose state dict is `own`."""
    for key in [key for key in stored if _UNUSED_KEY.search(key)]:
        del stored[key]

    if not any(key in stored for key in _GATE_KEYS):
        logger.info("the checkpoint is a plain Transformer: the gate starts untrained")
        stored.update({key: own[key] for key in _GATE_KEYS})
        for key in _WORD_TABLES:
            if key in stored and len(stored[key]) == dictionary_size:
                stored[key] = stored[key][: len(own[key])]  # its markers had rows of their own

    rows, own_rows = len(stored[_WORD_TABLES[0]]), len(own[_WORD_TABLES[0]])
    if rows != own_rows:
        remedy = "use the dictionary that it was trained with"
        if rows <= dictionary_size:
            markers = dictionary_size - rows
            remedy += f", or pass --source-position-markers {markers} --trust-marker-count"
        raise ValueError(f"the checkpoint embeds {rows} words and this model {own_rows}; {remedy}")

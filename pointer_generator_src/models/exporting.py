"""From checkpoints to a model folder."""

import io
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import checkpoint_utils, models
from fairseq.data import Dictionary

from ..networks import FAMILIES
from ..options import SearchOptions
from ..storage.model_folder import ModelFolder
from ..text.conventions import Conventions
from ..text.errors import InputError
from ..text.saved import load_tokenizer
from .dictionary import require_joined
from .extractor import NAME as EXTRACTOR


def export_checkpoints(
    paths: Sequence[Path], data: Path, search: SearchOptions, extractor: Path | None = None
) -> ModelFolder:
    """The mean of the checkpoints. `data` is the binarized folder that they were trained on."""
    dictionaries = [Dictionary.load(str(file)) for file in sorted(data.glob("dict.*.txt"))]
    if not dictionaries:
        raise InputError(f"{data} holds no dict.*.txt; give the --destdir of fairseq-preprocess")
    networks = (_read(path, data, dictionaries, tuple(FAMILIES)).network for path in paths)
    mean = next(networks)
    for count, (path, network) in enumerate(zip(paths[1:], networks, strict=True), 2):
        if network.settings != mean.settings:
            raise InputError(f"{path} has other settings than the first; give those of one run")
        with torch.no_grad():
            for ours, theirs in zip(mean.parameters(), network.parameters(), strict=True):
                ours.lerp_(theirs, 1 / count)
    picker = _read(extractor, data, dictionaries, (EXTRACTOR,)).core if extractor else None
    dictionaries[0].save(entries := io.StringIO())
    tokenizer, conventions = load_tokenizer(data), Conventions.load(data)
    return ModelFolder(mean, entries.getvalue(), tokenizer, search, picker, conventions)


def _read(path: Path, data: Path, dictionaries: list[Dictionary], families: tuple[str, ...]) -> Any:
    """The model in a checkpoint, which must be of one of `families`."""
    path.stat()
    try:
        state = checkpoint_utils.load_checkpoint_to_cpu(str(path))
        args = state["cfg"].model
    except Exception as error:  # a file that is not a checkpoint can fail in any way
        reason = f"{type(error).__name__}: {str(error).splitlines()[0][:100] if str(error) else ''}"
        raise InputError(f"{path} is not a whole fairseq checkpoint ({reason})") from None
    architecture = getattr(args, "_name", None) or args.arch
    if not architecture.startswith(families):
        kind = "an extractor" if EXTRACTOR in families else "a pointer-generator"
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

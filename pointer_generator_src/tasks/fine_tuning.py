"""`--init-model`: training that starts from a model folder."""

import re
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary
from torch import Tensor

from ..storage.model_folder import ModelFolder
from ..text.errors import InputError

# These flags do not shape the weights, so the command line keeps its say.
_FREE = re.compile(r"dropout|layerdrop|force_generation|_activations|max_source|scheduled_sampling")
_ADDABLE = ("copy_hints", "coverage")  # parts that a trained model can gain
_SOURCE_POSITIONS = "encoder.embed_positions.weight"


def adopt_model(path: Path, args: Any, dictionary: Dictionary, positions: int) -> dict[str, Tensor]:
    """Write the folder's sizes into `args`. Returns its weights, for sources up to `positions`."""
    folder = ModelFolder.load(path)
    model = folder.model
    if folder.symbols != dictionary.symbols:
        raise InputError(
            f"the data's dictionary is not that of {path}; prepare the data with INIT={path}"
        )
    if not args.arch.startswith(model.family):
        raise InputError(f"{path} needs --arch {model.family}, or in a recipe a preset that has it")
    for name, value in model.settings.as_flags().items():
        if not (_FREE.search(name) or (name in _ADDABLE and not value)):
            setattr(args, name, value)
    spare = max(0, model.settings.max_source_positions - positions)
    args.max_source_positions = model.settings.max_source_positions - spare
    weights = model.state_dict()
    if spare and _SOURCE_POSITIONS in weights:
        weights[_SOURCE_POSITIONS] = weights[_SOURCE_POSITIONS][:-spare]
    return weights

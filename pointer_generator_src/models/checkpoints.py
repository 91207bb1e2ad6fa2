"""The weights of checkpoints that other versions of fairseq and other models wrote."""

import logging
import re

from torch import Tensor

logger = logging.getLogger(__name__)

_UNUSED_KEY = re.compile(
    r"\.embed_positions\.(_float_tensor|weights)$"  # sinusoids, which we compute
    r"|^encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)$"  # copies in fairseq 0.12.2
)
ADAPTER_KEY = ".adapter."  # in the names of weights that only a resumed training needs
_GATE_KEYS = ("decoder.project_p_gens.weight", "decoder.project_p_gens.bias")
_WORD_TABLES = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)


def upgrade_weights(
    stored: dict[str, Tensor], own: dict[str, Tensor], dictionary_size: int
) -> None:
    """Rewrite `stored` in place to fit a model whose state dict is `own`."""
    for key in list(stored):
        if _UNUSED_KEY.search(key) or (ADAPTER_KEY in key and key not in own):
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

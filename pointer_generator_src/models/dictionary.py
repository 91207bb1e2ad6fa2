"""Where a dictionary's words end and its position markers begin."""

import hashlib
import logging
import re
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary

from ..pointer.embedding import Embedding
from ..text.markers import marker, marker_position

logger = logging.getLogger(__name__)

_FILLER = re.compile(r"madeupword\d+")  # fairseq rounds a dictionary's size up with these


def require_joined(source: Dictionary, target: Dictionary) -> None:
    if source != target:
        raise ValueError(
            "a pointer-generator needs a joined dictionary; "
            "run fairseq-preprocess with --joined-dictionary"
        )


def stamp_dictionary(args: Any, dictionary: Dictionary) -> None:
    """Checkpoints keep a digest in `args`, as any other dictionary of the same size would load."""
    digest = hashlib.sha256("\n".join(dictionary.symbols).encode()).hexdigest()
    if getattr(args, "dictionary_sha256", None) not in (None, digest):
        raise ValueError("the checkpoint was trained with another dictionary; give its own data")
    args.dictionary_sha256 = digest


def count_markers(dictionary: Dictionary, stated: int | None, trust: bool) -> int:
    """How many ids at the dictionary's end share the vector of unk.

    `stated` is --source-position-markers. With `trust`, it stands even if the dictionary
    disagrees, because weights were trained that way.
    """
    limit = len(dictionary) - dictionary.nspecial
    if stated is not None and not 0 <= stated <= limit:
        raise ValueError(
            f"--source-position-markers {stated} is outside the valid range, 0 to {limit}; "
            "leave the flag out to count the dictionary's markers"
        )
    symbols = dictionary.symbols
    found = [index for index, symbol in enumerate(symbols) if marker_position(symbol) is not None]
    tail = symbols[found[0] :] if found else []
    in_order = all(
        symbol == marker(position) if position < len(found) else _FILLER.fullmatch(symbol)
        for position, symbol in enumerate(tail)
    )
    if trust and stated is not None:
        if stated != len(tail) or not in_order:
            logger.warning(
                f"treating the last {stated} dictionary entries as markers, as in training, "
                f"although the dictionary holds {len(found)} markers"
            )
        return stated
    if not in_order:
        raise ValueError(
            "the dictionary must end with <unk-0>, <unk-1> and so on, in order and with no word "
            "among them; write it that way and give it to fairseq-preprocess as --srcdict"
        )
    if stated not in (None, len(found), len(tail)):
        raise ValueError(
            f"--source-position-markers is {stated} but the dictionary holds {len(found)} markers; "
            "leave the flag out, or give fairseq-preprocess the intended dictionary as --srcdict"
        )
    return len(tail)


@torch.no_grad()
def load_word_vectors(embedding: Embedding, dictionary: Dictionary, path: str) -> None:
    """Fill in the vectors of a word2vec text file. Markers have no rows, so theirs are ignored."""
    for word, vector in utils.parse_embedding(path).items():
        if word in dictionary and dictionary.index(word) < embedding.num_embeddings:
            if len(vector) != embedding.embedding_dim:
                raise ValueError(
                    f"{path}: {word!r} has {len(vector)} numbers, but the embedding's width is "
                    f"{embedding.embedding_dim}; set --encoder-embed-dim and --decoder-embed-dim"
                )
            embedding.weight[dictionary.index(word)] = vector

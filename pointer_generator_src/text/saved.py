"""Opening the tokenizer that lies in a folder."""

import json
from pathlib import Path

from .byte_pairs import BytePairTokenizer
from .errors import InputError
from .tokenizers import PieceTokenizer, Tokenizer, WordTokenizer

KINDS = {cls.kind: cls for cls in (WordTokenizer, PieceTokenizer, BytePairTokenizer, Tokenizer)}


def load_tokenizer(folder: Path) -> Tokenizer:
    """Data that was prepared without one is already tokenized."""
    path = folder / "tokenizer.json"
    if not path.exists():
        return Tokenizer()
    try:
        settings = json.loads(path.read_bytes())
        cls = KINDS[settings["kind"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f'{path} must give a "kind" from {", ".join(KINDS)}; prepare the data again'
        ) from None
    return cls.load(folder, settings)

"""BLEU, from sacrebleu, with a tokenizer that suits the script."""

from collections.abc import Iterable

import regex
from sacrebleu.metrics import BLEU

from ..text.tokenizers import UNSPACED


def bleu_for(references: Iterable[str]) -> BLEU:
    """sacrebleu's default would take a whole Chinese or Thai sentence for one word."""
    text = "".join(references)
    chinese, unspaced = (
        len(regex.findall(f"[{script}]", text)) for script in (r"\p{Han}", UNSPACED)
    )
    if unspaced <= 0.3 * len(text):
        return BLEU(force=True)
    return BLEU(tokenize="zh" if chinese > 0.7 * unspaced else "char", force=True)

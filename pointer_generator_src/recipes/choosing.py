"""`PRESET=auto`: the preset that suits a corpus and this machine."""

import os
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import psutil

from ..text.files import read_lines
from ..text.language import language_name, language_of
from . import stamps
from .processes import count_gpus
from .settings import PRESETS, preset_values

_SAMPLE_PAIRS, _SAMPLE_TOGETHER = 400, 10  # a headline alone is too short to tell its language
_ENGLISH_SHARE = 0.9
_BART_GIGABYTES = 6
# xsum makes 20,000 large updates, which only GPUs and a large corpus can use.
_LARGE_PAIRS, _LARGE_BYTES = 100_000, 170_000_000
# A pretrained model brings its own.
_FROM_SCRATCH = (
    *("TOKENIZER", "VOCABULARY_SIZE", "MIN_COUNT", "ARCHITECTURE", "EXTRACT"),
    *("LAYERS", "WIDTH", "FEED_FORWARD_WIDTH", "HEADS", "ALIGNMENT_LAYER"),
)


def _other_language(path: Path) -> str | None:
    """What a file's texts are in, unless that is English."""
    texts = list(islice(read_lines(path), _SAMPLE_PAIRS))
    starts = range(0, len(texts), _SAMPLE_TOGETHER)
    groups = (texts[start : start + _SAMPLE_TOGETHER] for start in starts)
    found = Counter(language_of(" ".join(text[:100] for text in group)) for group in groups)
    unknown, english = found.pop(None, 0), found.pop("en", 0)
    if english > unknown and english >= _ENGLISH_SHARE * (english + found.total()):
        return None
    return language_name(str(found.most_common(1)[0][0])) if found else "no known language"


def _is_on_hand(name: str) -> bool:
    """In Hugging Face's cache, or on a hub that answers."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        return bool(hf_hub_download(name, "config.json"))
    except Exception:  # its HTTP client's errors are not OSErrors
        return False


def _against_bart(text: Path) -> str | None:
    if chosen := [name for name in _FROM_SCRATCH if os.environ.get(name)]:
        return f"{chosen[0]} is set, which only a model that starts from nothing can follow"
    for side, plural in (("document", "documents"), ("summary", "summaries")):
        if language := _other_language(text / f"train.{side}"):
            return f"the {plural} are in {language}, and BART knows only English"
    if psutil.virtual_memory().total < _BART_GIGABYTES * 10**9:
        return f"BART needs a machine with {_BART_GIGABYTES} GB of memory"
    name = preset_values(PRESETS / "bart.sh")["INIT"]
    return None if os.path.isdir(name) or _is_on_hand(name) else f"{name} cannot be downloaded"


def _choice(text: Path, prepared: Path) -> tuple[str, str]:
    earlier = stamps.read(prepared / "preset")
    is_same_corpus = stamps.corpus_in(prepared / "stamp") == stamps.of_corpus(str(text))
    if earlier in ("small", "xsum", "bart") and is_same_corpus:
        return earlier, "the earlier run on this data used it"
    if os.environ.get("INIT"):
        return "bart", "INIT names a model to fine-tune"
    objection = _against_bart(text)
    if objection is None:
        return "bart", "the pairs are English, and a pretrained model writes better than a new one"
    documents = text / "train.document"
    is_large = documents.stat().st_size >= _LARGE_BYTES and _count(documents) >= _LARGE_PAIRS
    if is_large and count_gpus():
        return "xsum", f"the corpus is large, there is a GPU, and {objection}"
    return "small", objection


def _count(path: Path) -> int:
    with open(path, "rb") as lines:
        return sum(1 for _ in lines)


def choose_preset(text: str, prepared: str) -> str:
    """For the six files in the folder `text`. `prepared` may hold an earlier run's data."""
    preset, reason = _choice(Path(text), Path(prepared))
    print(f"choosing the preset {preset}, as {reason}; --preset picks another", file=sys.stderr)
    return preset

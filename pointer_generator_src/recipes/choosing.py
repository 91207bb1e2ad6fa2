"""`PRESET=auto` and `ADAPTER_RANK=auto`: what suits a corpus and this machine."""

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
ADAPTER_RANK, _LARGE_MODEL_BYTES = 16, 10**8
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
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if isinstance(try_to_load_from_cache(name, "model.safetensors"), str):
        return True
    try:
        return bool(get_hf_file_metadata(hf_hub_url(name, "config.json")))
    except Exception:  # its HTTP client's errors are not OSErrors
        return False


def _memory_bytes() -> int:
    """A container may have less than its machine."""
    limit = stamps.read("/sys/fs/cgroup/memory.max")
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdigit() else total


def _settings_against_bart() -> str | None:
    chosen = next(filter(os.environ.get, _FROM_SCRATCH), None)
    return chosen and f"{chosen} is set, which only a model that starts from nothing can follow"


def _against_bart(text: Path) -> str | None:
    for side, plural in (("document", "documents"), ("summary", "summaries")):
        if language := _other_language(text / f"train.{side}"):
            return f"the {plural} are in {language}, and BART knows only English"
    if _memory_bytes() < _BART_GIGABYTES * 10**9:
        return f"BART needs a machine with {_BART_GIGABYTES} GB of memory"
    name = preset_values(PRESETS / "bart.sh")["INIT"]
    return None if os.path.isdir(name) or _is_on_hand(name) else f"{name} cannot be downloaded"


def _choice(text: Path, prepared: Path) -> tuple[str, str]:
    earlier = stamps.read(prepared / "preset")
    is_same_corpus = stamps.corpus_in(prepared / "stamp") == stamps.of_corpus(str(text))
    if earlier and is_same_corpus and not (earlier == "bart" and _settings_against_bart()):
        return earlier, "the earlier run on this data used it"
    if os.environ.get("INIT"):
        return "bart", "INIT names a model to fine-tune"
    objection = _settings_against_bart() or _against_bart(text)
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


def adapter_rank(init: str) -> int:
    """A GPU has the speed to train all of a model's weights, and so has a CPU for a small model."""
    is_large = Path(init, "model.safetensors").stat().st_size >= _LARGE_MODEL_BYTES
    return ADAPTER_RANK if is_large and not count_gpus() else 0

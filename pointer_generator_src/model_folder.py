"""The model folder: weights, settings and tokenizer, with no pickle and no local path.

docs/model-folder.md describes the format.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .decoding.options import USER_OPTIONS, SearchOptions
from .models import FAMILIES
from .models.checkpoints import read_checkpoint
from .models.family import PointerModel
from .models.rewriter.extractor import NAME as EXTRACTOR
from .models.rewriter.extractor import ExtractorSettings, SentenceExtractor
from .text.conventions import Conventions
from .text.errors import InputError
from .text.outputs import output_folder
from .text.saved import load_tokenizer
from .text.tokenizers import Tokenizer

FORMAT_VERSION = 2
SETTINGS, WEIGHTS, DICTIONARY = "settings.json", "model.safetensors", "dict.txt"
EXTRACTOR_WEIGHTS = "extractor.safetensors"
_OPTIONAL_FILES = (EXTRACTOR_WEIGHTS, "pieces.model", "byte-pairs.json")


@dataclass(frozen=True)
class ModelFolder:
    model: PointerModel
    tokenizer: Tokenizer
    search: SearchOptions
    extractor: SentenceExtractor | None = None  # with one, `model` rewrites single sentences
    conventions: Conventions = field(default_factory=Conventions)

    def __post_init__(self) -> None:
        if self.extractor is None:
            self.search.refuse_extracting()

    def save(self, path: Path, overwrite: bool = False) -> None:
        if path.is_file() or (path.is_dir() and any(path.iterdir()) and not is_model_folder(path)):
            raise InputError(f"{path} exists and is not a model folder; choose another name")
        with output_folder(path, overwrite, _OPTIONAL_FILES) as folder:
            _write_weights(self.model, folder / WEIGHTS)
            if self.extractor:
                _write_weights(self.extractor, folder / EXTRACTOR_WEIGHTS)
            with open(folder / DICTIONARY, "w", encoding="utf-8", newline="\n") as stream:
                self.model.decoder.dictionary.save(stream)
            self.tokenizer.save(folder)
            settings = {
                "format_version": FORMAT_VERSION,
                "architecture": self.model.family,
                "model": asdict(self.model.settings),
                "extractor": self.extractor and asdict(self.extractor.settings),
                "search": {name: getattr(self.search, name) for name in USER_OPTIONS},
                "sha256": {file.name: _digest(file) for file in sorted(folder.iterdir())},
            }
            if self.search.stopping != SearchOptions.stopping:
                settings["stopping"] = self.search.stopping
            if self.conventions != Conventions():
                settings["conventions"] = asdict(self.conventions)
            (folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")

    @classmethod
    def load(cls, path: Path) -> "ModelFolder":
        if not (path / SETTINGS).is_file():
            raise InputError(
                f"{path} is not a model folder, as it has no {SETTINGS}; `pgsum train` leaves one "
                "in WORK/model, and `pgsum export` makes one from a checkpoint"
            )
        try:
            return cls._read(path)
        except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
            if isinstance(error, InputError):
                raise
            raise _damaged(path, f"{SETTINGS} does not fit ({error!r:.200})") from None

    @classmethod
    def _read(cls, path: Path) -> "ModelFolder":
        settings = json.loads((path / SETTINGS).read_bytes())
        if settings["format_version"] > FORMAT_VERSION or settings["architecture"] not in FAMILIES:
            raise InputError(
                f"{path} has format version {settings['format_version']} and comes from a newer "
                f"release; this one reads up to version {FORMAT_VERSION}, so upgrade it"
            )
        for name in {WEIGHTS, DICTIONARY, "tokenizer.json", *settings["sha256"]}:
            if not (path / name).is_file():
                raise _damaged(path, f"{name} is missing")
            if _digest(path / name) != settings["sha256"][name]:
                raise _damaged(path, f"{name} has changed since it was written")

        dictionary = Dictionary.load(str(path / DICTIONARY))
        weights = safetensors.torch.load_file(path / WEIGHTS)
        family = FAMILIES[settings["architecture"]]
        try:
            model = assemble(family.Settings.from_dict(settings["model"]), dictionary, weights)
            extractor = None
            if sizes := settings.get("extractor"):
                weights = safetensors.torch.load_file(path / EXTRACTOR_WEIGHTS)
                extractor = _holding(
                    weights, SentenceExtractor, ExtractorSettings(**sizes), dictionary
                )
        except InputError as error:
            raise _damaged(path, str(error)) from None
        stopping = settings.get("stopping", SearchOptions.stopping)
        search = SearchOptions(**settings["search"], stopping=stopping).as_defaults()
        conventions = Conventions(**settings.get("conventions", {}))
        return cls(model, load_tokenizer(path), search, extractor, conventions)

    @classmethod
    def from_checkpoint(
        cls,
        checkpoint: Path,
        data: Path,
        search: SearchOptions,
        extractor: Path | None = None,
        averaged_with: Sequence[Path] = (),
    ) -> "ModelFolder":
        """`data` is the binarized folder that the checkpoints were trained on."""
        dictionaries = [Dictionary.load(str(file)) for file in sorted(data.glob("dict.*.txt"))]
        if not dictionaries:
            raise InputError(
                f"{data} holds no dict.*.txt; give the --destdir of fairseq-preprocess"
            )
        read = partial(
            read_checkpoint,
            data=data,
            dictionaries=dictionaries,
            families=tuple(FAMILIES),
            kind="a pointer-generator",
        )
        model = read(checkpoint)
        for count, path in enumerate(averaged_with, 2):
            _average_(model, read(path), count, path)
        picker = None
        if extractor:
            picker = read_checkpoint(extractor, data, dictionaries, (EXTRACTOR,), "an extractor")
        return cls(model, load_tokenizer(data), search, picker, Conventions.load(data))


@torch.no_grad()
def _average_(mean: PointerModel, model: PointerModel, count: int, path: Path) -> None:
    """Take the model from `path`, which is number `count`, into the mean of those before it."""
    if model.settings != mean.settings:
        raise InputError(
            f"{path} has other settings than the first; average checkpoints of one run"
        )
    for ours, theirs in zip(mean.parameters(), model.parameters(), strict=True):
        ours.lerp_(theirs, 1 / count)


def assemble(settings: Any, dictionary: Dictionary, weights: dict[str, Tensor]) -> PointerModel:
    """A model that holds `weights` themselves, if they are fp32."""
    (family,) = (family for family in FAMILIES.values() if type(settings) is family.Settings)
    return _holding(weights, family, settings, dictionary)


def _write_weights(model: nn.Module, path: Path) -> None:
    # named_parameters lists a tied weight once, as safetensors needs.
    weights = {name: value.detach().contiguous() for name, value in model.named_parameters()}
    path.write_bytes(safetensors.torch.save(weights))


def _holding(weights: dict[str, Tensor], build: Callable[..., Any], *arguments: Any) -> Any:
    with _SkipRandomWeights():
        model = build(*arguments)
    parameters = dict(model.named_parameters())
    if {k: v.shape for k, v in weights.items()} != {k: v.shape for k, v in parameters.items()}:
        raise InputError("the sizes in its settings are not those of its weights")
    for name, parameter in parameters.items():
        parameter.data = weights[name].float()
    return model.eval()


class _SkipRandomWeights(TorchFunctionMode):
    """Drawing starting weights takes longer than reading the trained ones."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", "") in ("uniform_", "normal_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def is_model_folder(path: Path) -> bool:
    """Other libraries' folders have files of the same names."""
    settings = (path / SETTINGS).read_bytes() if (path / SETTINGS).is_file() else b""
    return b'"format_version"' in settings and WEIGHTS.encode() in settings


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"the model folder {path} is damaged: {reason}; copy or export it again")

"""The model folder: weights, settings and tokenizer, with no pickle and no local path.

docs/model-folder.md describes the format.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..networks import FAMILIES, Network
from ..networks.rewriter.extractor import ExtractorSettings, SentenceExtractor
from ..options import RewriteOptions, SearchOptions
from ..text.codec import Codec
from ..text.conventions import Conventions
from ..text.declaring import declared
from ..text.errors import InputError
from ..text.markers import SPECIAL_SYMBOLS
from ..text.outputs import output_folder
from ..text.saved import load_tokenizer
from ..text.tokenizers import Tokenizer
from .digests import digest, is_intact
from .probe import find_evidence_heads_

FORMAT_VERSION = 3
SETTINGS, WEIGHTS, DICTIONARY = "settings.json", "model.safetensors", "dict.txt"
EXTRACTOR_WEIGHTS = "extractor.safetensors"
_OPTIONAL_FILES = (EXTRACTOR_WEIGHTS, "pieces.model", "byte-pairs.json")


@dataclass(frozen=True)
class ModelFolder:
    model: Network
    dictionary: str  # as fairseq writes it: a line for each symbol but the special ones
    tokenizer: Tokenizer
    search: SearchOptions
    extractor: SentenceExtractor | None = None  # with one, `model` rewrites single sentences
    conventions: Conventions = field(default_factory=Conventions)
    identity: str = ""  # tells a stored folder from any other

    @property
    def symbols(self) -> list[str]:
        lines = self.dictionary.split("\n")[:-1]
        return [*SPECIAL_SYMBOLS, *(line.rpartition(" ")[0] for line in lines)]

    @property
    def codec(self) -> Codec:
        return Codec(self.tokenizer, self.symbols, self.model.settings.max_source_positions - 1)

    def save(self, path: Path, overwrite: bool = False) -> None:
        if path.is_file() or (path.is_dir() and any(path.iterdir()) and not is_model_folder(path)):
            raise InputError(f"{path} exists and is not a model folder; choose another name")
        with output_folder(path, overwrite, _OPTIONAL_FILES) as folder:
            _write_weights(self.model, folder / WEIGHTS)
            if self.extractor:
                _write_weights(self.extractor, folder / EXTRACTOR_WEIGHTS)
            (folder / DICTIONARY).write_bytes(self.dictionary.encode())
            self.tokenizer.save(folder)
            settings = {
                "format_version": FORMAT_VERSION,
                "architecture": self.model.family,
                "model": asdict(self.model.settings),
                "extractor": self.extractor and asdict(self.extractor.settings),
                "search": {o.name: getattr(self.search, o.name) for o in declared(self.search)},
                "conventions": asdict(self.conventions),
                "sha256": {file.name: digest(file) for file in sorted(folder.iterdir())},
            }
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
            if not is_intact(path / name, settings["sha256"][name]):
                raise _damaged(path, f"{name} has changed since it was written")

        settings = _upgraded(settings)
        dictionary = (path / DICTIONARY).read_bytes().decode()
        size = len(SPECIAL_SYMBOLS) + dictionary.count("\n")
        family, extractor = FAMILIES[settings["architecture"]], None
        try:
            weights = safetensors.torch.load_file(path / WEIGHTS)
            model = holding(weights, family, family.Settings.from_dict(settings["model"]), size)
            if sizes := settings["extractor"]:
                weights = safetensors.torch.load_file(path / EXTRACTOR_WEIGHTS)
                words = len(weights["encoder.embed_tokens.weight"])
                extractor = holding(weights, SentenceExtractor, ExtractorSettings(**sizes), words)
        except InputError as error:
            raise _damaged(path, str(error)) from None
        stopping = settings["search"].pop("stopping")
        search = (RewriteOptions if extractor else SearchOptions)(stopping=stopping)
        search = search.with_choices(**settings["search"]).as_defaults()
        folder = cls(model, dictionary, load_tokenizer(path), search, extractor)
        if not model.has_pointer and model.source_lead and not model.settings.evidence_heads:
            find_evidence_heads_(model, folder.codec)  # a BART that release 0.2 imported
        conventions = Conventions(**settings["conventions"])
        return replace(folder, conventions=conventions, identity=digest(path / SETTINGS))


def _upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of any format version, as the newest would have them."""
    if settings["format_version"] < 3:
        settings = {"extractor": None, "conventions": {}} | settings
        settings["search"]["stopping"] = "fairseq"
        is_bart = settings["model"].get("leading_bos", "none") != "none"
        settings["model"]["has_outliers"] = is_bart
        if is_bart and settings["model"]["force_generation"] == 1:  # as it was imported
            settings["search"]["whole"] = settings["conventions"]["prose_only"] = True
    return settings


def _write_weights(model: nn.Module, path: Path) -> None:
    # named_parameters lists a tied weight once, as safetensors needs.
    weights = {name: value.detach().contiguous() for name, value in model.named_parameters()}
    path.write_bytes(safetensors.torch.save(weights))


def holding(weights: dict[str, Tensor], build: Callable[..., Any], *arguments: Any) -> Any:
    """The network that `build` makes. It holds `weights` themselves, if they are fp32."""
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


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"the model folder {path} is damaged: {reason}; copy or export it again")

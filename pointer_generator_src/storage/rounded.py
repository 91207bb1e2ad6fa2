"""The int8 weights of large models, kept in the user's cache.

A start then maps a quarter of the bytes, and never reads the fp32 matrices.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch

from ..decoding.precision import calibrate_, choose_precision, set_precision_
from ..networks import Network
from ..networks.int8 import Rounded, int8_kernel
from ..text.outputs import output_folder
from .digests import digest, is_intact
from .location import cache_folder

_VERSION = 1  # of the rounding and the calibration
_WEIGHTS, _DIGEST = "rounded.safetensors", "sha256"
_LARGE_WEIGHTS = 100_000_000  # fewer are rounded in a moment
_MOST_MODELS = 4


def set_cached_precision_(model: Network, requested: str, identity: str) -> str:
    """Like `set_precision_`, for the model of a folder with that `identity`."""
    precision = choose_precision(requested, model.decoder.embed_tokens.weight.device, model.width)
    is_large = sum(weight.numel() for weight in model.parameters()) >= _LARGE_WEIGHTS
    if precision == "int8" and is_large and identity:
        folder = cache_folder() / "int8" / f"{identity}-{_VERSION}"
        with suppress(OSError):  # without a cache, the weights are rounded at each start
            if not _is_whole(folder):
                _write(model, folder)
            set_precision_(model, precision, calibrates=False)
            _read_(model, folder / _WEIGHTS)
            return precision
    return set_precision_(model, precision)


def _is_whole(folder: Path) -> bool:
    with suppress(FileNotFoundError):
        return is_intact(folder / _WEIGHTS, (folder / _DIGEST).read_text("latin-1"))
    return False


def _write(model: Network, folder: Path) -> None:
    with output_folder(folder, overwrite=True) as draft:
        used = calibrate_(model)
        tensors = {
            f"{name}/{field}": tensor
            for name, product in model.named_modules()
            if product in used
            for field, tensor in product.rounded()._asdict().items()
        }
        (draft / _WEIGHTS).write_bytes(safetensors.torch.save(tensors))
        (draft / _DIGEST).write_text(digest(draft / _WEIGHTS))
    newest_first = sorted(folder.parent.glob("[!.]*"), key=lambda path: -path.stat().st_mtime)
    for old in newest_first[_MOST_MODELS:]:
        shutil.rmtree(old, ignore_errors=True)


def _read_(model: Network, path: Path) -> None:
    def read(name: str) -> None:
        # The kernel has its own layout. With a map for each product, no second copy builds up.
        with safetensors.safe_open(path, "pt") as file:
            rounded = Rounded(*(file.get_tensor(f"{name}/{field}") for field in Rounded._fields))
            product: Any = model.get_submodule(name)
            product.kernel = int8_kernel(rounded, product.activation)

    with safetensors.safe_open(path, "pt") as file:
        names = {key.partition("/")[0] for key in file.keys()}  # noqa: SIM118
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, sorted(names)))

"""fairseq's checkpoints under torch's safe loading."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch


def allow_fairseq_checkpoints() -> None:
    """Tell torch's safe loader about the plain data types that fairseq stores."""
    # --eval-bleu leaves NumPy counts in the meters. NumPy 2 moved the functions that rebuild them.
    rebuilders = [np.empty(0).__reduce__()[0], np.int64(0).__reduce__()[0]]
    allowed: list = [
        argparse.Namespace,
        np.ndarray,
        np.dtype,
        *(type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")),
        *(
            (function, f"numpy.{core}.multiarray.{getattr(function, '__name__', '')}")
            for function in rebuilders
            for core in ("core", "_core")
        ),
    ]
    torch.serialization.add_safe_globals(allowed)


def load_checkpoint(path: str | Path) -> dict[str, Any]:
    allow_fairseq_checkpoints()
    return torch.load(path, "cpu", weights_only=True, mmap=True)

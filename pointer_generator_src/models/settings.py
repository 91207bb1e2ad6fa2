"""Reading a model's settings from fairseq's flat arguments."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from typing import Any

from omegaconf import DictConfig, open_dict

from ..text.errors import flag


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ValueError(f"{flag(name)} {value} is outside the valid range, {low} to {high}")


def read_flags(cls: type, args: Any, prefix: str = "") -> dict[str, Any]:
    """The values that `args` has for the fields of a dataclass."""
    values = {field.name: getattr(args, prefix + field.name, None) for field in fields(cls)}
    return {name: value for name, value in values.items() if value is not None}


def writable(args: Any) -> AbstractContextManager:
    """Lets new names be set, whether `args` came from a command line or from Hydra."""
    return open_dict(args) if isinstance(args, DictConfig) else nullcontext()

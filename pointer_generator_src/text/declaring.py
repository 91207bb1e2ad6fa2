"""Declaring an option once, as a field of a dataclass. Its check and its flag follow from that."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable
from dataclasses import field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

from .errors import InputError, flag

_KINDS = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


class Option(NamedTuple):
    name: str
    kind: Any
    default: Any
    help: str  # without one, it is checked but has no flag
    low: float | None
    high: float | None
    choices: tuple[str, ...] | None = None
    served_high: float | None = None  # the server's limit, if that is lower
    label: str = ""  # of its control on the page


def option(
    default: Any, help: str = "", low: float | None = None, high: float | None = None, **more: Any
) -> Any:
    """A dataclass field. fairseq reads the `help` of its own dataclasses from the same place."""
    return field(default=default, metadata={"help": help, "low": low, "high": high, **more})


def declared(cls: Any) -> list[Option]:
    """The options of a dataclass or its instance. An option of `int | None` is of kind `int`."""
    return [
        Option(each.name, (get_args(each.type) or [each.type])[0], each.default, **each.metadata)
        for each in fields(cls)
        if "low" in each.metadata
    ]


def require_range(name: str, value: Any, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{flag(name)[2:]} is {value!s:.20} but must be from {low} to {high:,}")


def check_options(instance: Any, prefix: str = "") -> None:
    for each in declared(instance):
        name, value = prefix + each.name, getattr(instance, each.name)
        if value is None and each.default is None:
            continue
        kind, in_words = _KINDS.get(each.kind, (object, ""))
        if not isinstance(value, kind):
            raise InputError(f"{flag(name)[2:]} must be {in_words}")
        if each.low is not None:
            require_range(name, value, each.low, each.high or 10**9)
        if each.choices and value not in each.choices:
            raise InputError(f"{flag(name)[2:]} is {value} but must be one of {each.choices}")


def add_flags(parser: ArgumentParser, options: Iterable[Option], defaults: bool = True) -> None:
    """Without `defaults`, a flag that is left out is None."""
    for each in (each for each in options if each.help):
        default = each.default if defaults else None
        form: dict[str, Any] = {"type": each.kind, "choices": each.choices}
        if each.kind is bool:
            form = {"action": BooleanOptionalAction}
        elif each.kind in (int, float):
            form["metavar"] = "N"
        shown = "" if default is None or each.kind is bool else f" ({default})"
        parser.add_argument(flag(each.name), default=default, help=each.help + shown, **form)


def from_flags(cls: Any, args: Any, prefix: str = "", **given: Any) -> Any:
    """The dataclass, with the values that `args` has for its fields."""
    values = {each.name: getattr(args, prefix + each.name, None) for each in fields(cls)}
    return cls(**{name: value for name, value in values.items() if value is not None} | given)

"""Who does the work of `pgsum summarize`: one process, one for each GPU, or a launcher's."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from .launchers import Place, launched_place
from .startup import slow_imports

if TYPE_CHECKING:
    from ..summarizer import Summarizer

# It loads the model. What it returns must be entered, and gives a `Summarizer`.
Opener = Callable[[], Any]


def _load(model: str, precision: str, device: str | None) -> "Summarizer":
    with slow_imports():
        import torch

        from ..summarizer import Summarizer

        if device and device.startswith("cuda:"):  # or each process would also open the first GPU
            torch.cuda.set_device(device)
        return Summarizer.load(model, precision, device)


def _devices(args: argparse.Namespace) -> list[str]:
    with slow_imports():
        from ..pipelines.writing import choose_devices

    return list(map(str, choose_devices(args.device)))


def _on_this_machine(args: argparse.Namespace, is_typed: bool) -> Any:
    with slow_imports():
        from ..pipelines.baselines import BASELINES
        from ..summarizer import Summarizer

    if args.model in BASELINES:
        return nullcontext(Summarizer.load(args.model))
    load, devices = partial(_load, args.model, args.precision), _devices(args)
    if len(devices) == 1 or is_typed:
        return nullcontext(load(devices[0]))
    from .team import local_team

    return local_team(load, devices)


@contextmanager
def share_of_the_work(args: argparse.Namespace, is_typed: bool) -> Iterator[Opener | None]:
    """Under a launcher, all but the first process do their work in here, and get None."""
    place: Place | None = None if args.alone else launched_place()
    if place is None:
        yield partial(_on_this_machine, args, is_typed)
        return
    with slow_imports():
        from . import team

    if not place.rank:
        print(f"joining {place.size} processes; --alone works without them", file=sys.stderr)
    team.join(place)
    try:
        devices = _devices(args)
        load = partial(_load, args.model, args.precision, devices[place.on_node % len(devices)])
        if not team.all_agree((args.files, args.out, args.html)):  # the user has shared it out
            team.leave()
            yield lambda: nullcontext(load())
        elif place.rank:
            team.assist(load)
            yield None
        else:
            with team.leading(load, place.size, lambda: None) as leader:
                yield lambda: nullcontext(leader)
    finally:
        team.leave()

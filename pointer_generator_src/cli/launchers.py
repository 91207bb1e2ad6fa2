"""This process's place among those that torchrun or SLURM's srun has started."""

import os
import subprocess
from typing import NamedTuple

from ..text.errors import InputError

_FIRST_PORT, _PORTS = 20_000, 10_000


class Place(NamedTuple):
    rank: int
    size: int
    on_node: int  # its rank among the processes of its machine


def _first_slurm_node() -> str:
    command = ["scontrol", "show", "hostnames", os.environ.get("SLURM_STEP_NODELIST", "")]
    try:
        return subprocess.check_output(command, text=True).split()[0]
    except (OSError, IndexError, subprocess.CalledProcessError):
        raise InputError("scontrol cannot name the first node; set MASTER_ADDR to it") from None


def launched_place() -> Place | None:
    """None for a process that is alone. Otherwise MASTER_ADDR and MASTER_PORT are now set."""
    given = os.environ
    if "TORCHELASTIC_RUN_ID" in given:
        place = Place(*(int(given[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
        return place if place.size > 1 else None
    # A batch script has SLURM_NTASKS too, but only the tasks of a step have this.
    if int(given.get("SLURM_STEP_NUM_TASKS", 1)) == 1:
        return None
    if "MASTER_ADDR" not in given:
        given["MASTER_ADDR"] = _first_slurm_node()
    step = 100 * int(given.get("SLURM_JOB_ID", 0)) + int(given.get("SLURM_STEP_ID", 0))
    given.setdefault("MASTER_PORT", str(_FIRST_PORT + step % _PORTS))
    names = ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID")
    return Place(*(int(given[name]) for name in names))

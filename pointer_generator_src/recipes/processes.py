"""A recipe's processes: starting several, stopping all, and keeping a second run out."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import NoReturn

import psutil

from ..text.errors import InputError, warn

_GRACE_SECONDS, _LOCK_SECONDS = 10, 3
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _exit_as(status: int) -> NoReturn:
    sys.exit(status if status >= 0 else 128 - status)  # as a shell reports a signal


def supervise(*command: str) -> None:
    """Run a stage. When it is told to stop, bash alone would leave its children running."""

    def stop(number: int, _: object) -> None:
        for other in _STOP_SIGNALS:  # a second signal must not cut the stopping short
            signal.signal(other, signal.SIG_IGN)
        _exit_as(-number)

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        # Paths such as /dev/fd/63 need the descriptors that we were given.
        _exit_as(subprocess.Popen(command, close_fds=False).wait())
    finally:
        _stop_descendants()


def in_parallel(count: str, *command: str) -> None:
    """Run the command once for each RANK. If one fails, the others are stopped."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    for rank in map(str, range(int(count))):
        environment = os.environ | meeting | {"RANK": rank, "LOCAL_RANK": rank}
        os.posix_spawn(command[0], command, environment, setsigdef=[signal.SIGPIPE])
    for _ in range(int(count)):
        if status := os.waitstatus_to_exitcode(os.wait()[1]):
            _stop_descendants()
            _exit_as(status)


def lock(descriptor: str, work: str) -> None:
    """Lock a file that the recipe has open. That holds until it and all its children have ended."""
    deadline = time.monotonic() + _LOCK_SECONDS  # processes that were just killed take a moment
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(int(descriptor), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        except OSError:  # some file systems have no locks
            return None
    raise InputError(f"another run is working in {work}; wait for it, or stop it")


def count_gpus() -> int:
    if not (shutil.which("nvidia-smi") or any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd")))):
        return 0  # without two seconds of importing torch
    import torch

    if torch.cuda.is_available():  # as fairseq asks; `device_count` also counts what it cannot use
        return torch.cuda.device_count()
    if torch.cuda.device_count():
        warn("torch cannot use this machine's GPUs, so the CPU is used; update their driver")
    return 0


def count_cores() -> int:
    """Those that this process may use, which under a scheduler are not all of the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _stop_descendants() -> None:
    """Each is first paused, so that none can start another while they are being listed."""
    found: set[psutil.Process] = set()
    while new := set(psutil.Process().children(recursive=True)) - found:
        _signal_all(new, signal.SIGSTOP)
        found |= new
    _signal_all(found, signal.SIGTERM)
    _signal_all(found, signal.SIGCONT)
    _, stubborn = psutil.wait_procs(found, _GRACE_SECONDS)
    _signal_all(set(stubborn), signal.SIGKILL)


def _signal_all(processes: set[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):  # it has ended by itself
            process.send_signal(number)

"""Stopping a recipe with all that it started. Bash alone would leave its children running."""

import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import psutil

_GRACE_SECONDS = 10
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _StoppedError(Exception):
    pass


def supervise(command: Sequence[str]) -> int:
    """Run `command`, and return its exit status as a shell would give it."""
    heard = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object) -> None:
        for other in heard:  # a second signal must not cut the stopping short
            signal.signal(other, signal.SIG_IGN)
        raise _StoppedError(number)

    try:
        for number in heard:
            signal.signal(number, stop)
        # Paths such as /dev/fd/63 need the descriptors that we were given.
        status = subprocess.Popen(command, close_fds=False).wait()
    except _StoppedError as stopped:
        stop_descendants()
        status = -stopped.args[0]
    return status if status >= 0 else 128 - status


def stop_descendants() -> None:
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

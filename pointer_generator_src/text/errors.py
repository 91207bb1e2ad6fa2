"""How a user's mistake is reported: one line, exit status 2, no traceback."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user can fix. The message names the place and the remedy."""


def warn(message: str) -> None:
    logging.getLogger("pointer_generator").warning("warning: %s", message)


def reason_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Wrap a command's body, so that bad input and file trouble end it with one line."""
    if threading.current_thread() is threading.main_thread():  # so that outputs are left in order
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        yield
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except MemoryError:
        print("error: there is not enough memory for this input; split it", file=sys.stderr)
        raise SystemExit(2) from None
    except (InputError, OSError) as error:
        print(f"error: {reason_of(error)}", file=sys.stderr)
        raise SystemExit(2) from None


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Wrap the imports that an optional extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from an optional extra; in the checkout, run "
            f"pip install '.[{name}]'"
        ) from None


def flag(name: str) -> str:
    """How an option is spelt on a command line."""
    return "--" + name.replace("_", "-")

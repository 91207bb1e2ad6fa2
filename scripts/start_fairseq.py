"""`start_fairseq.py train FLAGS` is `fairseq-train FLAGS`, but starts and ends a second sooner."""

import atexit
import gc
import importlib
import os
import sys


def leave_before_teardown() -> None:
    """A thread of gloo's that frees a tensor while Python shuts down aborts the process."""
    if has_trained:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    has_trained = False
    atexit.register(leave_before_teardown)  # the first to be registered is the last to run
    # pgsum does the same, but fairseq would skip a --user-dir that had been imported for this.
    gc.disable()
    tool = importlib.import_module(f"fairseq_cli.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    sys.argv[:2] = [f"fairseq-{sys.argv[1]}"]
    tool.cli_main()
    has_trained = sys.argv[0] == "fairseq-train"

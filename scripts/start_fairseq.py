"""`start_fairseq.py train FLAGS` is `fairseq-train FLAGS`, but starts and ends a second sooner."""

import gc
import importlib
import sys

if __name__ == "__main__":
    # pgsum does the same, but fairseq would skip a --user-dir that had been imported for this.
    gc.disable()
    tool = importlib.import_module(f"fairseq_cli.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    sys.argv[:2] = [f"fairseq-{sys.argv[1]}"]
    tool.cli_main()

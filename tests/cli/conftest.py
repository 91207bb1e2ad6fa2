import io
import sys

import pytest

from pointer_generator_src.cli import main


@pytest.fixture
def pgsum(capsys, monkeypatch, tmp_path):
    """Runs the command in `tmp_path`, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(flags, *paths, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        main([*flags.split(), *map(str, paths)])
        return capsys.readouterr().out

    return run


@pytest.fixture
def refused(pgsum, capsys):
    """Like `pgsum`, for a command that must fail. It returns the error."""

    def run(flags, *paths):
        with pytest.raises(SystemExit, match="2"):
            pgsum(flags, *paths)
        return capsys.readouterr().err.splitlines()[-1]

    return run

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from ..files import ROOT


@pytest.fixture(scope="session")
def server(work, tmp_path_factory):
    """`pgsum serve`, installed from a wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    python = [sys.executable, "-m"]
    subprocess.run(
        [*python, "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    flags = ["--no-deps", "--no-index", "--no-compile", "--target", folder / "site"]
    subprocess.run([*python, "pip", "install", *flags, *folder.glob("*.whl")], check=True)
    pgsum = [sys.executable, folder / "site/bin/pgsum"]
    place = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(folder / "site")}, "text": True}
    assert subprocess.check_output([*pgsum, "user-dir"], **place).startswith(str(folder.resolve()))

    command = [*pgsum, "serve", "--model", work / "model", "--port", "0"]
    command += ["--allow-host", "Proxy.test:8443"]
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, **place) as process,
    ):
        try:
            url = process.stdout.readline().split()[-1]
            yield SimpleNamespace(url=url, port=int(url.split(":")[-1]), log=folder / "log")
        finally:
            process.terminate()

import os
import shutil
import subprocess
import sys

import pytest

from ..files import ROOT
from .serving import running

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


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
    place = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(folder / "site")}}
    assert subprocess.check_output([*pgsum, "user-dir"], **place).startswith(
        bytes(folder.resolve())
    )

    command = [*pgsum, "serve", "--model", work / "model", "--allow-host", "Proxy.test:8443"]
    with running(command, folder / "log", **place) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(params=["desktop", "phone", "keyboard"])
def user(request, browser):
    """It fails the test if a script breaks, or asks for anything from elsewhere."""
    from .users import User

    user = User(browser, request.param)
    yield user
    user.page.context.close()
    assert not user.errors
    assert all(url.startswith(("http://127.0.0.1:", "file:", "blob:")) for url in user.urls)

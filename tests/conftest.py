import logging
import os
import subprocess
import sys

import pytest
from hypothesis import settings

from .files import ROOT

# Before fairseq is imported: one of its modules would otherwise turn on debug logging for all.
logging.basicConfig(level=logging.WARNING)

# The hub's client overflows on a timeout of years, which some machines set to mean "never".
os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or writes the cache of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGSUM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A binarized copy task with markers."""
    import pointer_generator_src.tasks  # noqa: F401

    from .fairseq_tools import write_data

    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def checkpoint(data, tmp_path_factory):
    """A model that has learnt `data` under the translation task."""
    from .fairseq_tools import train

    flags = "--dropout 0 --encoder-normalize-before --decoder-normalize-before --save-interval 99"
    return train(data, tmp_path_factory.mktemp("trained"), f"{flags} --validate-interval 99", 120)


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """What `pgsum train --preset tiny` leaves for the built-in corpus, which is in `corpus`."""
    from pointer_generator_src.corpora.builtin import write_builtin_corpus

    work = tmp_path_factory.mktemp("it's a run")
    write_builtin_corpus(work / "corpus")
    command = [sys.executable, "-m", "pointer_generator_src.cli", "train", work / "corpus"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    subprocess.run(
        [*command, "--out", work, "--preset", "tiny", "--tensorboard"], check=True, env=environment
    )
    return work


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two processes with half the threads each finish sooner than one with all."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.cpu_count() // 2)))
    return 2


# Each of these trains a model from start to end.
SLOW_FIXTURES = {"work", "corpus", "trained", "root"}
# The tests that use one of these run in one process, so that its model is made once.
SHARED_FIXTURES = ("work", "finished_run", "bart")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests marked so")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
        if item.get_closest_marker("thorough") and not config.getoption("thorough"):
            item.add_marker(pytest.mark.skip(reason="it needs --thorough"))
        shared = (name for name in SHARED_FIXTURES if name in item.fixturenames)
        item.add_marker(pytest.mark.xdist_group(next(shared, item.module.__name__)))

import shutil

import pytest

from .running import recipe, write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("my data"))


@pytest.fixture(scope="session")
def finished_run(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    recipe("xsum", corpus, folder, TOKENIZER="pieces")
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    """A copy of a finished run, to change at will."""
    return shutil.copytree(finished_run, tmp_path / "my work")

import pytest

import pointer_generator_src.models  # noqa: F401

from ..fairseq_tools import train, write_data


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def checkpoint(data, tmp_path_factory):
    """A model that has learnt the copy task."""
    flags = "--dropout 0 --encoder-normalize-before --decoder-normalize-before --save-interval 99"
    return train(data, tmp_path_factory.mktemp("trained"), f"{flags} --validate-interval 99", 120)

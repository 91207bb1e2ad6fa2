"""What a start keeps in the user's cache: checked digests, and int8 weights."""

import os
import platform

import pytest
import torch

from pointer_generator_src.decoding.precision import set_precision_
from pointer_generator_src.storage import digests, rounded

from .models.building import build

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
SOURCE = torch.tensor([[5, 9, 7, 11, 2]])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PGSUM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(digests, "_LARGE_BYTES", 0)
    monkeypatch.setattr(rounded, "_LARGE_WEIGHTS", 0)
    return tmp_path / "cache"


def test_a_file_is_read_once_until_it_is_touched(tmp_path, monkeypatch):
    path, digest, reads = tmp_path / "weights", digests.digest, []
    path.write_text("right")
    expected, before = digest(path), path.stat()
    monkeypatch.setattr(digests, "digest", lambda file: reads.append(file) or digest(file))
    assert digests.is_intact(path, expected) and digests.is_intact(path, expected)
    assert len(reads) == 1 and not digests.is_intact(path, "another digest")
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # until the file system's clock ticks
        path.write_text("wrong")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not digests.is_intact(path, expected)


@torch.no_grad()
def logits(identity, seed=1):
    model = build("--has-outliers", seed=seed).network
    if identity:
        assert rounded.set_cached_precision_(model, "int8", identity) == "int8"
    else:
        set_precision_(model, "int8")
    return model(SOURCE, SOURCE).logits


@needs_x86
def test_cached_weights_are_those_that_rounding_gives(monkeypatch):
    expected = logits(None)
    assert torch.equal(logits("first"), expected)
    assert not torch.equal(logits("second", seed=2), expected)
    monkeypatch.setattr("pointer_generator_src.networks.linear.round_weights", None)
    assert torch.equal(logits("first"), expected)


@needs_x86
@pytest.mark.parametrize("damage", ["cut", "zeroed", "no digest"])
def test_a_damaged_cache_is_made_again(cache, damage):
    expected = logits("model")
    (path,) = cache.rglob("*.safetensors")
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:-500] + (b"" if damage == "cut" else bytes(500)))
    if damage == "no digest":
        path.with_name("sha256").unlink()
    assert torch.equal(logits("model"), expected) and path.read_bytes() == content


@needs_x86
def test_it_works_without_a_cache(cache):
    cache.write_text("a file, so that no folder can be made here")
    assert torch.equal(logits("model"), logits(None))


@needs_x86
def test_only_the_newest_models_are_kept(cache, monkeypatch):
    monkeypatch.setattr(rounded, "_MOST_MODELS", 2)
    for age, identity in enumerate("abc"):
        logits(identity)
        os.utime(next(cache.glob(f"int8/{identity}*")), (age, age))
    assert sorted(path.name[0] for path in cache.glob("int8/*")) == ["b", "c"]

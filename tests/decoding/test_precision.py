import platform

import pytest
import torch
from fairseq.data import Dictionary
from hypothesis import given
from hypothesis import strategies as st

from pointer_generator_src.decoding import precision, workers
from pointer_generator_src.decoding.search import search
from pointer_generator_src.models.exporting import export_checkpoints
from pointer_generator_src.networks import int8, kernels
from pointer_generator_src.networks.linear import Linear, pack_
from pointer_generator_src.options import SearchOptions
from pointer_generator_src.text.errors import InputError

from ..files import lines_of

CPU = torch.device("cpu")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def model(data, checkpoint):
    return export_checkpoints([checkpoint], data, SearchOptions()).model


@pytest.fixture
def sources(data):
    dictionary, lines = (
        Dictionary.load(str(data / "dict.src.txt")),
        lines_of(data.parent / "test.src"),
    )
    return [dictionary.encode_line(line, add_if_not_exist=False).tolist() for line in lines]


def best(replicas, sources):
    return [found[0] for found in workers.search_all(replicas, sources, SearchOptions(beam=3))]


def assert_close_but_not_equal(found, exact):
    assert [hypothesis.tokens for hypothesis in found] == [
        hypothesis.tokens for hypothesis in exact
    ]
    errors = [abs(a.score - b.score) for a, b in zip(found, exact, strict=True)]
    assert 1e-5 < max(errors) < 0.05


@pytest.mark.parametrize(("name", "bf16"), [("int8", False), ("int8", True), ("bf16", True)])
def test_lower_precisions_keep_the_summaries(model, sources, monkeypatch, name, bf16):
    """torch emulates bf16 where the CPU lacks it."""
    if name == "int8" and platform.machine() != "x86_64":
        pytest.skip("needs x86")
    exact = best([model], sources)
    monkeypatch.setattr(precision, "has_bf16", lambda device: bf16)
    assert precision.set_precision_(model, name) == name
    assert_close_but_not_equal(best([model], sources), exact)
    precision.set_precision_(model, "fp32")
    assert [h.score for h in best([model], sources)] == pytest.approx(
        [h.score for h in exact], abs=1e-5
    )


@needs_gpu
@pytest.mark.parametrize("name", ["bf16", "fp16"])
def test_lower_precisions_on_cuda(model, sources, name):
    exact = best([model], sources)
    if precision.set_precision_(model.cuda(), name) != name:
        pytest.skip(f"this GPU has no {name}")
    assert_close_but_not_equal(best([model], sources), exact)


@pytest.mark.parametrize(
    ("has_int8", "bf16", "width", "expected"),
    [
        (True, True, 512, "int8"),
        (False, True, 512, "bf16"),
        (False, False, 512, "fp32"),
        (True, True, 128, "fp32"),
    ],
)
def test_auto(monkeypatch, has_int8, bf16, width, expected):
    monkeypatch.setattr(precision, "has_int8", lambda device: has_int8)
    monkeypatch.setattr(precision, "has_bf16", lambda device: bf16)
    assert precision.choose_precision("auto", CPU, width) == expected


def test_a_precision_that_the_device_lacks_falls_back(caplog):
    assert precision.choose_precision("fp16", CPU, 512) == "fp32" and "no fast fp16" in caplog.text
    with pytest.raises(InputError, match="int4"):
        precision.choose_precision("int4", CPU, 512)


@pytest.mark.parametrize("name", ["fp32", "int8"])
def test_kernels_are_portable(monkeypatch, name):
    for module in (kernels, int8):
        monkeypatch.setattr(module, "x86_vector_bits", lambda: 0)
    layer, x = Linear(8, 5, bias=False), torch.randn(3, 8)
    pack_(layer, name)
    with torch.no_grad():
        assert torch.equal(layer(x), x @ layer.weight.T)


@given(
    st.lists(st.integers(1, 50), max_size=40),
    st.integers(1, 200),
    st.integers(1, 9),
    st.integers(1, 4),
)
def test_batches_hold_each_document_once_and_are_bounded(lengths, tokens, documents, count):
    batches = workers.plan_batches(lengths, tokens, documents, count)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert 0 < len(batch) <= documents and sum(lengths[index] for index in batch[:-1]) <= tokens


@pytest.mark.parametrize("replicas", [1, 3])
def test_workers_return_results_in_order(model, sources, monkeypatch, replicas):
    monkeypatch.setitem(workers._BATCH_SIZE, "cpu", 20 * 32)
    monkeypatch.setattr(workers, "_LEAST_SHARE", 1)
    threads = torch.get_num_threads()
    alone = [
        search(model, torch.tensor([source]), SearchOptions(beam=3))[0][0].tokens
        for source in sources
    ]
    assert [found.tokens for found in best([model] * replicas, sources)] == alone
    assert torch.get_num_threads() == threads


@needs_x86
@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_the_training_product_has_the_gradients_of_the_plain_one(shape, monkeypatch):
    monkeypatch.setattr(kernels, "_WORTH_A_KERNEL", 0)
    monkeypatch.setattr(kernels, "x86_vector_bits", lambda: 512)
    inputs = [torch.randn(size).requires_grad_() for size in ((3, 5, shape[1]), shape, shape[:1])]
    outputs = [linear(*inputs) for linear in (kernels.trainable_linear, torch.nn.functional.linear)]
    assert "OneDnn" in outputs[0].grad_fn.next_functions[0][0].name()
    torch.testing.assert_close(*outputs)
    gradients = (torch.autograd.grad(output.relu_().sin().sum(), inputs) for output in outputs)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@needs_x86
@pytest.mark.parametrize("activation", kernels.ACTIVATIONS)
def test_the_packed_kernel_is_in_use_and_is_the_plain_product(activation, monkeypatch):
    monkeypatch.setattr(kernels, "x86_vector_bits", lambda: 512)
    weight, bias, x = torch.randn(24, 40), torch.randn(24), torch.randn(70, 40)
    assert kernels._works(kernels._packed, torch.float32)
    found = kernels._packed(weight, bias, activation)(x)
    expected = kernels.ACTIVATIONS[activation](x @ weight.T + bias)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)

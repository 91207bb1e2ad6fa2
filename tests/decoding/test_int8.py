"""The int8 products and the fp16 attention, against plain fp32."""

import os
import platform
import re
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from pointer_generator_src.decoding.precision import set_precision_
from pointer_generator_src.networks import int8
from pointer_generator_src.networks.hardware import x86_vector_bits
from pointer_generator_src.networks.transformer.attention import attend
from pointer_generator_src.networks.transformer.memory import SourceBlock

from ..files import ROOT
from ..models.building import build

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
each_way = pytest.mark.parametrize("way", [int8._as_matrix_product, int8._as_convolution])


def kernel_of(way, weight, bias=None, peaks=None):
    return int8._kernel(way, int8.round_weights(weight, bias, peaks), "linear")


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


@each_way
def test_rows_are_independent_and_never_saturate(way):
    assert int8._works(way)
    weight = torch.cat([torch.ones(1, 256), torch.randn(31, 256)])
    x = torch.randn(4, 256) * torch.tensor([[0], [0], [1e4], [1e-3]])
    x[0] = 1
    kernel = kernel_of(way, weight)
    exact, found = x @ weight.T, kernel(x)
    assert ((found - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()
    torch.testing.assert_close(kernel(x[3:]), found[3:])


@each_way
@settings(max_examples=25)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(8, 99), st.integers(8, 70))
def test_any_shape_and_layout_gives_the_plain_product(way, leading, inputs, outputs):
    weight, bias = torch.randn(outputs, inputs), torch.randn(outputs)
    x = torch.randn(inputs, *leading).movedim(0, -1)
    assert error(kernel_of(way, weight, bias)(x), x @ weight.T + bias) < 0.04


PRODUCTS = """
import torch
from pointer_generator_src.networks import int8
kernel = int8.int8_kernel(int8.round_weights(torch.randn(1024, 1024), None), "linear")
kernel(torch.randn(1, 1024))
with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
    for rows in (4, 64, 500):
        kernel(torch.randn(rows, 1024))
"""


@pytest.mark.parametrize(("one_dnn", "aten"), [("AVX2", "avx2"), ("AVX512_CORE", "avx512")])
def test_no_number_of_rows_packs_the_weights_again(one_dnn, aten):
    if aten == "avx512" and x86_vector_bits() < 512:
        pytest.skip("needs AVX-512")
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": one_dnn, "ATEN_CPU_CAPABILITY": aten}
    log = subprocess.check_output([sys.executable, "-c", PRODUCTS], cwd=ROOT, env=environment)
    operations = re.findall(r",exec,cpu,(\w+)", log.decode())
    assert operations == ["convolution" if aten == "avx2" else "matmul"] * 3


@given(st.integers(1, 40))
def test_no_two_neighbours_can_overflow_sixteen_bits(inputs):
    weight = int8.round_weights(torch.randn(50, inputs) + torch.randn(50, 1), None).weight
    pairs = F.pad(weight.long(), (0, inputs % 2)).view(50, -1, 2)
    for signed in (pairs.clamp(min=0), -pairs.clamp(max=0)):
        assert 255 * signed.sum(-1).max() < 2**15


@each_way
def test_smoothing_keeps_small_inputs_beside_huge_ones(way):
    sizes = torch.ones(256).index_fill(0, torch.tensor([3, 100]), 100)
    weight, x = torch.randn(64, 256) / sizes, torch.randn(20, 256) * sizes
    plain, smoothed = (kernel_of(way, weight, None, peaks)(x) for peaks in (None, 3 * sizes))
    assert error(smoothed, x @ weight.T) < 0.02 < 0.1 < error(plain, x @ weight.T)


@torch.no_grad()
def test_auto_smooths_a_model_that_states_outliers():
    source, errors = torch.randint(4, 12, (2, 9)), []
    for flag in ("", "--has-outliers"):
        torch.manual_seed(0)
        model = build(f"--encoder-embed-dim 256 --decoder-embed-dim 256 {flag}").network.eval()
        for layer in model.decoder.layers:  # one hidden unit is huge, and means no more for it
            layer.fc1.weight[0] *= 1000
            layer.fc1.bias[0] = 1000
            layer.fc2.weight[:, 0] /= 1000
        exact = model(source, source).logits
        assert set_precision_(model, "auto") == "int8"
        errors.append(error(model(source, source).logits, exact))
    assert errors[1] < errors[0] / 2


@torch.no_grad()
@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(1, 12), st.booleans())
def test_attention_over_halves_is_plain_attention(lengths, count, drops_first):
    block = SourceBlock.of(
        torch.randn(sum(lengths), 2, 3, 8),
        torch.arange(max(lengths)) < torch.tensor(lengths)[:, None],
    )
    kept = list(range(len(lengths)))[drops_first and len(lengths) > 1 :]
    queries = torch.randn(len(kept), 3, count, 8)
    exact, found = (
        attend(queries, *vars(each.select(kept)).values(), 0) for each in (block, block.halved())
    )
    torch.testing.assert_close(found.float(), exact, atol=0.01, rtol=0.01)

"""Float16 and bfloat16 models on a host: 16-bit weights, and float32 between the layers."""

import numpy as np
import pytest

from pteron.native.library import micro_tables
from support.programs import Builder, check_optimized, operators

both_dtypes = pytest.mark.parametrize("dtype", ["float16", "bfloat16"])


def whole(b, dtype, *shape):
    """Small whole numbers keep sums exact."""
    return b.rng.integers(-3, 4, shape).astype(dtype)


def small(b, dtype, *shape, low=-0.4):
    return b.constant(b.rng.uniform(low, 0.4, shape).astype(dtype))


def cast(b, x, dtype):
    return b.call("aten::_to_copy.out", x, dtype=np.dtype(dtype))


def between_casts(model):
    first, *middle, last = operators(model)
    assert first == last == "to_copy"
    return middle


@both_dtypes
def test_weights_are_packed_at_their_own_size(dtype):
    b = Builder()
    x, weight = whole(b, dtype, 99, 1100), whole(b, dtype, 1100, 96)
    y = b.addmm(b.constant(whole(b, dtype, 96)), b.input(x, dynamic=True), b.constant(weight))
    model = check_optimized(b, y, calls=[[x], [x[:1]]], kernels=("reference", *micro_tables()), tolerance=0)
    assert between_casts(model) == ["half_linear"]
    assert model.methods["forward"].nodes[1]["weight"].nbytes < 1.01 * weight.nbytes
    assert operators(check_optimized(b, y, calls=[[x[:1]]], target="dsp")) == ["addmm"]


@both_dtypes
@pytest.mark.parametrize("dynamic", [False, True])
def test_what_lies_between_layers_is_fused_as_in_float32(dtype, dynamic):
    b = Builder()
    x = b.mm(b.input(whole(b, dtype, 6, 4), dynamic=dynamic), small(b, dtype, 4, 8))
    hidden = cast(b, b.addmm(small(b, dtype, 16), x, small(b, dtype, 8, 16)), np.float32)
    hidden = cast(b, b.mul(hidden, b.sigmoid(hidden)), dtype)  # as SiLU is exported
    y = b.native_layer_norm(b.add(b.mm(hidden, small(b, dtype, 16, 8)), x), [8], None, None, 1e-5)[0]
    assert between_casts(check_optimized(b, y, tolerance=3e-2)) == [*["half_linear"] * 3, "layer_norm"]


@both_dtypes
def test_a_batch_norm_scales_the_sums_and_leaves_the_weights(dtype):
    b = Builder()
    weight = small(b, dtype, 16, 3, 2, 2)
    y = b.convolution(b.input(whole(b, dtype, 1, 3, 2, 2)), weight, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1)
    statistics = (small(b, dtype, 16, low=0.1) for _ in range(4))
    y = b.relu(b.call("aten::_native_batch_norm_legit_no_training.out", y, *statistics, 0.1, 1e-5)[0])
    nodes = check_optimized(b, y, tolerance=2e-2).methods["forward"].nodes
    (layer,) = (node for node in nodes if getattr(node, "op", "") == "pteron::half_convolution.out")
    assert layer["scale"] and layer["min"] == 0
    assert set(layer["weight"].data.tolist()) == {0, *weight.data.ravel().tolist()}


def test_roundings_that_decide_the_result_stay():
    """2049 is no float16."""
    b = Builder()
    x = np.array([[2048, 1]], np.float16)
    y = b.mm(b.input(x), b.constant(np.ones((2, 1), np.float16)))
    meant = cast(b, cast(b, b.mul_scalar(cast(b, y, np.float32), 1 + 2**-20), np.float16), np.float32)
    results = b.eq_scalar(y, 2048), b.remainder_scalar(y, 2), b.sub_scalar(meant, 2048)
    model = check_optimized(b, *results[:2], calls=[[x]], tolerance=0)
    assert "half_linear" in operators(model)
    x[0, 1] = 0
    check_optimized(b, results[2], calls=[[x]], tolerance=0)


def test_state_keeps_its_dtype_and_its_order_of_updates():
    b = Builder()
    total, x = b.state(np.zeros((2, 4), np.float16)), whole(b, np.float16, 2, 3)
    y = b.mm(b.input(x), b.constant(whole(b, np.float16, 3, 4)))
    before = b.add(y, total)
    b.copy_inplace(total, before)
    check_optimized(b, b.add(b.add(y, total), before), calls=[[x]] * 3, tolerance=0)


@both_dtypes
def test_attention_reads_a_16_bit_cache_in_place(dtype):
    b = Builder()
    x, position = b.input(whole(b, dtype, 1, 8)), b.input(np.array([0]))
    q, k, v = (b.view(b.mm(x, small(b, dtype, 8, 4 * heads)), (1, heads, 1, 4)) for heads in (4, 2, 2))
    caches = [b.state(np.zeros((1, 2, 5, 4), dtype)) for _ in range(2)]
    updated = [b.index_put(cache, [None, None, position], new) for cache, new in zip(caches, (k, v), strict=True)]
    k, v = (b.view(b.expand_copy(b.unsqueeze_copy(each, 2), [1, 2, 2, 5, 4]), (1, 4, 5, 4)) for each in updated)
    q, k, v = (cast(b, each, np.float32) for each in (q, k, v))
    scores = b.bmm(b.view(q, (4, 1, 4)), b.view(b.permute_copy(k, [0, 1, 3, 2]), (4, 4, 5)))
    is_future = b.gt_tensor(b.constant(np.arange(5)), position)
    weights = b.softmax(
        b.where_self(is_future, b.constant(np.float32(-np.inf)), b.view(scores, (1, 4, 1, 5))), -1, False
    )
    y = cast(b, b.view(b.bmm(b.view(weights, (4, 1, 5)), b.view(v, (4, 5, 4))), (1, 4, 1, 4)), dtype)
    for cache, each in zip(caches, updated, strict=True):
        b.copy_inplace(cache, each)
    calls = [[whole(b, dtype, 1, 8), np.array([at])] for at in range(3)]
    assert "cached_attention" in operators(check_optimized(b, y, calls=calls, tolerance=3e-2))

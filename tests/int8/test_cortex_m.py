"""A Cortex-M file reaches Pteron's own kernels, and gives the same bytes as when it runs as exported."""

import numpy as np
import pytest

import pteron
from support.programs import Builder, check_optimized, operators
from support.quantized import same_bytes_when_optimized

NHWC = (0, 2, 3, 1)


def _bytes(b, *shape):
    return b.rng.integers(-128, 128, shape, np.int8)


def _int32s(b, count, low, high):
    return b.constant(b.rng.integers(low, high, count, np.int32))


def _scratch(b):
    return b.state(np.zeros(64, np.uint8))


def _conv(b, x, name, shape, padding, *multiplier, order=NHWC):
    outputs = shape[3 if multiplier else 0]
    scaling = _int32s(b, outputs, 2**30, 2**31), _int32s(b, outputs, -10, -7)
    weights = b.constant(_bytes(b, *shape)), _int32s(b, outputs, -9000, 9000)
    geometry = [1, 1], [padding] * 2, [1, 1]
    op = f"cortex_m::quantized_{name}.out"
    return b.call(op, x, *weights, *geometry, *multiplier, 7, -7, *scaling, -100, 127, _scratch(b), order=order)


@pytest.mark.parametrize("has_kernel_sum", [False, True])
def test_a_small_network(has_kernel_sum):
    b = Builder()
    x = _conv(b, b.input(_bytes(b, 1, 1, 6, 5), order=NHWC), "depthwise_conv2d", (1, 3, 3, 8), 1, 8)
    hidden = _conv(b, x, "depthwise_conv2d", (1, 3, 3, 8), 1, 1)
    hidden = _conv(b, hidden, "conv2d", (8, 1, 1, 8), 0)
    summed = b.cortex_m_quantized_add(
        x, -7, 2**30, 0, hidden, -7, 1462914781, -1, 3, 1686089605, -19, 3, 127, order=NHWC
    )
    pooled = b.cortex_m_quantized_avg_pool2d(
        summed, [2, 2], [2, 2], [0, 0], False, 3, 2**30, 0, _scratch(b), order=NHWC
    )
    bias = _int32s(b, 5, -9000, 9000)
    biases = (None, bias) if has_kernel_sum else (bias, None)
    rows = b.view(b.clone_dim_order(pooled), (1, 48))
    y = b.cortex_m_quantized_linear(rows, b.constant(_bytes(b, 5, 48)), *biases, -3, 0, 9, [2**30], [-7], 127, -128)
    expected = ["int8_convolution", "int8_depthwise", "int8_linear", "cortex_m_quantized_avg_pool2d", "int8_linear"]
    assert same_bytes_when_optimized(b, y) == expected


@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "extra"),
    [(2, 2, 0, 0), (4, 2, 1, 0), (3, 2, 1, 1), (3, 2, 0, 0), (3, 1, 1, 0), (5, 3, 3, 2)],
)
def test_a_transposed_convolution_becomes_an_ordinary_one(kernel, stride, padding, extra):
    b = Builder()
    x, weight = b.input(_bytes(b, 2, 3, 4, 5), order=NHWC), b.constant(_bytes(b, 6, kernel, kernel, 3))
    geometry = [stride] * 2, [padding] * 2, [extra] * 2, [1, 1]
    scaling = 7, -7, _int32s(b, 6, 2**30, 2**31), _int32s(b, 6, -10, -7), -100, 127
    y = b.cortex_m_quantized_transpose_conv2d(
        x, weight, _int32s(b, 6, -9000, 9000), *geometry, *scaling, _scratch(b), _scratch(b), order=NHWC
    )
    assert operators(check_optimized(b, y))[0] in ("int8_convolution", "int8_linear")


def test_explicit_layouts_need_no_copies():
    b = Builder()
    x = b.cortex_m_pad(b.input(_bytes(b, 1, 6, 5, 3)), [0, 2, 1, 0], [0, 0, 1, 0], -7)
    x = _conv(b, x, "conv2d_nhwc", (4, 3, 3, 3), 0, order=())
    y = b.cortex_m_quantized_max_pool2d_nhwc(x, [2, 2], [2, 2], [0, 0], [1, 1], False, -7, -7, -128, 127)
    assert same_bytes_when_optimized(b, y) == ["constant_pad_nd", "int8_convolution", "cortex_m_quantized_max_pool2d"]


@pytest.mark.parametrize("options", [{}, {"optimize": False}, {"optimize": False, "kernels": "reference"}])
def test_pad_counts_dimensions_in_memory_order(options):
    b = Builder()
    image = _bytes(b, 1, 4, 5, 3).transpose(0, 3, 1, 2)
    y = b.cortex_m_pad(b.input(image, order=NHWC), [0, 2, 1, 0], [0, 0, 3, 1], 9, order=NHWC)
    expected = np.pad(image, ((0, 0), (0, 1), (2, 0), (1, 3)), constant_values=9)
    np.testing.assert_array_equal(pteron.load(b.pte(y), **options).run(image)[0], expected)


def test_the_exporters_hardswish_is_one_table():
    b = Builder()
    x = b.input(np.arange(-128, 128, dtype=np.int8))
    y = b.cortex_m_quantized_mul(x, 10, b.cortex_m_minimum(x, b.constant(np.int8(90))), -162, -82, 1693800464, -7)
    assert same_bytes_when_optimized(b, y) == ["cortex_m_quantized_activation"]


def test_fixed_point_softmax_is_within_a_step_of_the_real_one():
    logits, scale = np.random.default_rng(0).integers(-128, 128, (200, 10), np.int8), 0.1
    found = getattr(pteron.ops, "cortex_m::softmax.out")(logits, 1, 0, -128, 1717986918, 23, -248)
    powers = np.exp(scale * logits)
    assert np.abs(found - (256 * powers / powers.sum(1, keepdims=True) - 128)).max() <= 1

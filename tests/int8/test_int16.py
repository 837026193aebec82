"""Graphs with int16 activations, alone or among int8 ones, reach integer kernels with no float between."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.firmware import Image, Invocation, Library
from support.programs import operators
from support.quantized import QuantizedBuilder
from support.toolchains import need_board

WIDTHS = [(np.int16, np.int16), (np.int8, np.int16), (np.int16, np.int8)]


def kernels(b, y, steps=1):
    """The conversions at the ends aside, and without the copies that change a dim order."""
    names = operators(b.check(y, steps)[1])
    assert sum("quantize_per_tensor" in name for name in names) == len(b.sample_inputs()) + 1
    return [name for name in names if "quantize_per_tensor" not in name and name != "clone"]


@pytest.mark.parametrize(("dtype", "symmetric"), [(np.int16, True), (np.int16, False), (np.uint16, False)])
@pytest.mark.parametrize(
    ("sizes", "options", "kernel"),
    [
        ((9, 8), {"stride": 2, "padding": 1}, "int16_convolution"),
        ((13,), {"dilation": 2, "groups": 2, "axis": None, "bias": None}, "int16_convolution"),
        ((9, 8), {"groups": 6, "padding": 2}, "int16_depthwise"),
        ((9, 8), {"kernel": 1}, "int16_linear"),
    ],
)
def test_convolutions(dtype, symmetric, sizes, options, kernel):
    b = QuantizedBuilder(dtype=dtype, symmetric=symmetric)
    y = b.rounded(b.hardtanh(b.conv(b.given((2, 6, *sizes)), 6, **options), -0.5, 1.5))
    assert kernels(b, y) == [kernel]


@pytest.mark.parametrize(("source", "result"), WIDTHS[1:])
@pytest.mark.parametrize(("options", "kernel"), [({}, "int16_convolution"), ({"groups": 8}, "int16_depthwise")])
def test_a_layer_reads_one_width_and_writes_the_other(source, result, options, kernel):
    b = QuantizedBuilder(dtype=source)
    y = b.rounded(b.relu(b.conv(b.given((1, 8, 5, 6)), 8, padding=1, **options)), dtype=result)
    widening = ["int16_requantize"] if options and source == np.int8 else []
    assert kernels(b, y, steps=1 if source == np.int16 else 2) == [*widening, kernel]


@pytest.mark.parametrize(("depth", "sums"), [(300, np.int32), (3000, np.int64)])
def test_sums_get_64_bits_only_if_they_could_overflow(depth, sums):
    b = QuantizedBuilder(dtype=np.int16)
    _, model = b.check(b.rounded(b.dense(b.given((3, depth)), 5)))
    (layer,) = (node for node in model.methods["forward"].nodes if node.op == "pteron::int16_linear.out")
    assert layer["scaling"].dtype == sums


@pytest.mark.parametrize("groups", [1, 2])
def test_a_bias_beyond_32_bits(groups):
    b = QuantizedBuilder(dtype=np.int16)
    y = b.rounded(b.conv(b.given((1, 2, 5, 5)), 2, groups=groups, bias=b.constant(np.float32([4000, -900]))))
    assert kernels(b, y) == ["int16_convolution"]


@pytest.mark.parametrize(("stride", "dilation"), [([2, 2], [1, 1]), ([2, 3], [1, 2]), ([1, 4], [3, 1])])
def test_transposed_convolutions(stride, dilation):
    b = QuantizedBuilder(dtype=np.int16)
    x, weight = b.given((2, 4, 5, 3)), b.weights((4, 7, 3, 2), axis=1)
    y = b.rounded(b.convolution(x, weight, b.constant((7,)), stride, [3, 0], dilation, True, [1, 0], 1))
    assert "int16_convolution" in kernels(b, y)


@pytest.mark.parametrize("first", [np.int8, np.int16])
def test_a_residual_sum_is_part_of_its_layer(first):
    b = QuantizedBuilder(dtype=np.int16)
    x = b.given((1, 8, 6, 6))
    hidden = b.rounded(b.input((1, 8, 6, 6)), dtype=first)
    y = b.rounded(b.relu(b.add(x, b.rounded(b.conv(hidden, 8, padding=1)))))
    assert kernels(b, y, steps=4) == ["int16_convolution"]


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(("source", "result"), WIDTHS)
@pytest.mark.parametrize(("name", "kernel"), [("add", "int16_add"), ("sub", "int16_add"), ("mul", "int16_mul")])
def test_arithmetic(symmetric, source, result, name, kernel):
    b = QuantizedBuilder(dtype=np.int16, symmetric=symmetric)
    x, other = b.rounded(b.abs(b.input((3, 40))), dtype=source), b.rounded(b.abs(b.input((40,))))
    assert kernels(b, b.rounded(getattr(b, name)(x, other), dtype=result)) == ["abs", "abs", kernel]


@pytest.mark.parametrize(("source", "result"), WIDTHS)
@pytest.mark.parametrize("function", [lambda b, x: x, lambda b, x: b.hardtanh(x, -0.3, 1.0), lambda b, x: b.relu(x)])
def test_a_clamp_or_a_change_of_width_needs_no_table(source, result, function):
    b = QuantizedBuilder(dtype=source)
    x = b.given((500,))
    y = b.rounded(function(b, x), dtype=result)
    assert kernels(b, y) in (["int16_requantize"], [] if source == result else None)


@pytest.mark.parametrize(("source", "result"), WIDTHS)
@pytest.mark.parametrize("name", ["sigmoid", "tanh", "gelu"])
def test_tables(source, result, name):
    b = QuantizedBuilder(dtype=source)
    x = b.given((2000,))
    y = b.rounded(getattr(b, name)(x), dtype=result)
    assert kernels(b, y, steps=3 if source == result else 1) == ["int16_table"]


def test_a_function_with_jumps_stays_float():
    b = QuantizedBuilder(dtype=np.int16)
    assert b.check(b.rounded(b.floor(b.given((300,)))), steps=0)[0].count("floor") == 1


@pytest.mark.parametrize(("source", "result"), WIDTHS)
@pytest.mark.parametrize(
    ("pool", "shape"),
    [
        (lambda b, x: b.avg_pool2d(x, [3, 3], [2, 2], [1, 1], True, False), (2, 5, 8, 7)),
        (lambda b, x: b.mean(x, [2, 3]), (2, 5, 8, 7)),
        (lambda b, x: b.mean(x, [2, 3], True), (1, 2, 100, 90)),
    ],
)
def test_averages(source, result, pool, shape):
    b = QuantizedBuilder(dtype=source)
    names = kernels(b, b.rounded(pool(b, b.given(shape)), dtype=result))
    assert [name for name in names if name != "int16_requantize"] == ["int16_avg_pool2d"]


def test_moves_keep_every_level():
    b = QuantizedBuilder(dtype=np.int16)
    x = b.given((1, 3, 6, 6))
    pooled = b.max_pool2d_with_indices(x, [2, 2], [2, 2], [0, 0], [1, 1])[0]
    y = b.rounded(b.maximum(b.upsample_nearest2d_vec(pooled, [6, 6], None), x), like=x)
    assert kernels(b, y, steps=0) == ["int16_max_pool2d", "upsample_nearest2d_vec", "maximum"]


@pytest.mark.parametrize(("source", "result"), WIDTHS)
def test_softmax_is_within_a_few_32768ths(source, result):
    b = QuantizedBuilder(dtype=source)
    y = b.rounded(b.softmax(b.given((20, 12)), 1, False), dtype=result)
    names = kernels(b, y, steps=1 + 4 / 32768 / b.mappings[y][0])
    assert [name for name in names if name != "int16_requantize"] == ["int16_softmax"]


def test_a_multiplier_of_15_bits_gives_the_rounding_of_tensorflow_lite_micro():
    rng = np.random.default_rng(0)
    bias, reduced, shifts = (
        rng.integers(-(2**30), 2**30, 400),
        rng.integers(2**14, 2**15, 400),
        rng.integers(-31, 8, 400),
    )
    bias >>= np.maximum(shifts + 14, 0)
    expected = np.clip((bias * reduced + 2 ** (14 - shifts)) >> (15 - shifts), -32768, 32767)
    for sums in np.int32, np.int64:
        scaling = np.concatenate([bias, reduced << 16, shifts]).astype(sums)
        operands = np.zeros(4, np.int16), np.zeros(1600, np.int8), scaling, [0, -32768, 32767], 1, -1
        np.testing.assert_array_equal(pteron.ops.int16_linear(*operands), expected)


def _mixed_network():
    b = QuantizedBuilder(dtype=np.int16)
    x = b.rounded(b.relu(b.conv(b.given((1, 3, 8, 7)), 8, padding=1)), dtype=np.int8)
    x = b.rounded(b.conv(b.rounded(b.conv(x, 8, 1), dtype=np.int8), 8, groups=8, padding=1))
    x = b.rounded(b.mul(x, b.rounded(b.sigmoid(b.rounded(b.mean(x, [2, 3], True))))))
    logits = b.rounded(b.dense(b.rounded(b.mean(x, [2, 3]), dtype=np.int8), 5))
    return b, b.pte(b.rounded(b.softmax(logits, 1, False)))


def test_int16_ends():
    b, stock = _mixed_network()
    optimized, (image,) = pteron.optimize(stock, int8_io=True), b.sample_inputs()
    assert all(name.startswith(("int8_", "int16_")) for name in operators(formats.read(optimized)))
    program = pteron.load(optimized)
    (pixels,), (shares,) = program.quantization()
    (stored,) = program.run(pixels.quantize(image))
    assert stored.dtype == np.int16
    np.testing.assert_array_equal(shares.dequantize(stored), pteron.load(stock).run(image)[0])
    header = Library(optimized).files()["model.h"]
    assert f"MODEL_FORWARD_OUTPUT_0_ZERO_POINT ({shares.zero_point})" in header
    assert "MODEL_FORWARD_INPUT_0_DTYPE PT_I16" in header


def test_a_mixed_network_gives_the_same_bytes_on_a_board(tmp_path):
    board, (b, stock) = need_board("mps3-an547"), _mixed_network()
    library = Library(pteron.optimize(stock, target=board.target))
    (call,) = Image(library, board, tmp_path, [Invocation(b.sample_inputs())]).run().calls
    np.testing.assert_array_equal(call.outputs[0], pteron.load(stock).run(*b.sample_inputs())[0])

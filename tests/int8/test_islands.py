"""Resizing, norms, attention and shared tables run in integers, close to the float operators that they replace."""

import numpy as np
import pytest

import pteron
from pteron.firmware import Image, Invocation, Library
from pteron.ir.graph import Call, writes
from support.programs import Builder
from support.quantized import QuantizedBuilder
from support.toolchains import need_board


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    ("size", "factors"), [(None, [2.0, 2.0]), (None, [1.7, 0.6]), (None, [1.1, 3.0]), ([3, 20], None), ([1, 1], None)]
)
def test_bilinear_resizing(align_corners, size, factors):
    b = QuantizedBuilder()
    y = b.rounded(b.relu(b.upsample_bilinear2d_vec(b.given((2, 3, 7, 9)), size, align_corners, factors)))
    assert b.check(y)[0] == ["int8_resize_bilinear"]


def _silu(b, x):
    return b.mul(x, b.sigmoid(x))


def _pooled(b, x):
    return b.max_pool2d_with_indices(x, [5, 5], [1, 1], [2, 2], [1, 1])[0]


def _floats(model):
    """The calls that write floats, but for the conversion of the output."""
    calls = [node for node in model.methods["forward"].nodes if isinstance(node, Call)]
    return [call.op for call in calls[:-1] if any(x.dtype == np.float32 for x in writes(call))]


def test_a_table_whose_parts_have_scales_of_their_own():
    b = QuantizedBuilder()
    first, second = b.split_with_sizes_copy(_silu(b, b.given((1, 8, 6, 6))), [4, 4], 1)
    branch = b.rounded(b.conv(b.rounded(second), 4, padding=1))
    assert _floats(b.check(b.rounded(b.cat([first, second, branch], 1)), steps=2)[1]) == []


def test_a_table_that_is_pooled_again_and_again():
    b = QuantizedBuilder()
    x = _silu(b, b.given((1, 8, 9, 9)))
    once = _pooled(b, x)
    names, _ = b.check(b.rounded(b.cat([x, once, _pooled(b, once)], 1)))
    wanted = ["cortex_m_quantized_activation", *["cortex_m_quantized_max_pool2d"] * 2, "cat"]
    assert [name for name in names if name != "clone"] == wanted


def test_a_constant_addend():
    b = QuantizedBuilder()
    assert b.check(b.rounded(b.add(b.constant((5, 8)), b.given((2, 5, 8)))))[0] == ["cortex_m_quantized_add"]


def test_a_constant_addend_that_rounding_would_spoil_stays_float():
    b = QuantizedBuilder()
    x = b.given((2, 4))
    assert b.check(b.rounded(b.add(x, b.constant(np.float32([0.3, -1e4, 0, 1]))), like=x))[0] == ["add"]


@pytest.mark.parametrize("size", [1e-3, 1, 300])
@pytest.mark.parametrize("is_affine", [False, True])
def test_layer_norm(size, is_affine):
    b = QuantizedBuilder()
    rows = b.array((6, 50)) * np.float32([1, 1, 1, 0.1, 0.01, 0])[:, None] + 2
    weight, bias = (b.constant((50,)) if is_affine else None for _ in range(2))
    y = b.native_layer_norm(b.given(rows * np.float32(size)), [50], weight, bias, 1e-5)[0]
    assert b.check(b.rounded(y))[0] == ["int8_norm"]


def test_rms_norm_as_models_write_it():
    b = QuantizedBuilder()
    x = b.given((2, 3, 40))
    scale = b.rsqrt(b.add_scalar(b.mean(b.pow_tensor_scalar(x, 2), [-1], True), 1e-6))
    assert b.check(b.rounded(b.mul(b.constant((40,)), b.mul(x, scale))))[0] == ["int8_norm"]


@pytest.mark.parametrize("mask", [None, "added", "filled", "bias"])
@pytest.mark.parametrize("keys", [9, 300])
def test_attention_as_the_exporter_decomposes_it(mask, keys):
    b = QuantizedBuilder()
    query, key, value = b.given((2, 9, 16)), b.given((2, keys, 16)), b.given((2, keys, 8))
    scores = b.mul_scalar(b.bmm(query, b.permute_copy(key, [0, 2, 1])), 0.25)
    hidden = np.triu(np.ones((9, keys), bool), keys - 8)
    if mask == "filled":
        scores = b.where_self(b.input(hidden), b.constant(np.float32(-1e9)), scores)
    elif mask:
        scores = b.add(scores, b.input(np.float32(np.where(hidden, -np.inf, 0)) if mask == "added" else (2, 9, keys)))
    y = b.rounded(b.bmm(b.softmax(scores, -1, False), value))
    assert b.check(y, steps=3)[0] == ["int8_attention"]


@pytest.mark.parametrize("mask", [None, "added", "hidden", "visible"])
def test_attention_whose_scores_are_rounded(mask):
    b = QuantizedBuilder()
    scores = b.rounded(b.view(b.bmm(b.given((6, 9, 4)), b.given((6, 4, 11))), (2, 3, 9, 11)))
    hidden, fill = np.triu(np.ones((9, 11), bool), 1), b.constant(np.float32(-np.inf))
    if mask == "added":
        scores = b.add(scores, b.input((2, 1, 9, 11)))
    elif mask == "hidden":
        scores = b.where_self(b.input(hidden), fill, scores)
    elif mask == "visible":
        scores = b.where_self(b.constant(~hidden), scores, fill)
    y = b.rounded(b.bmm(b.view(b.softmax(scores, -1, False), (6, 9, 11)), b.given((6, 11, 8))))
    names = [name for name in b.check(y, steps=3)[0] if name != "logical_not"]
    assert names == ["permute_copy", "int8_matmul", "int8_attention"]


def test_dynamic_sizes():
    b = QuantizedBuilder()
    x = b.given((1, 2, 20, 6), dynamic=True)
    y = b.rounded(b.upsample_bilinear2d_vec(b.rounded(b.attention(x, x, x)), None, False, [2.0, 3.0]))
    (whole,) = b.sample_inputs()
    names, _ = b.check(y, steps=3, calls=[[whole], [whole[:, :, :5]]])
    assert [name for name in names if "int8" in name] == ["int8_attention", "int8_resize_bilinear"]


@pytest.mark.parametrize("name", ["mps2-an386", "mps3-an547"])
def test_boards_give_the_same_bytes(name, tmp_path):
    board, b = need_board(name), QuantizedBuilder()
    x = b.rounded(b.upsample_bilinear2d_vec(b.given((1, 2, 8, 10)), [17, 21], False, None))
    x = b.rounded(b.add(x, b.rounded(b.attention(x, x, x, b.constant((17, 17)), 0.2))))
    x = b.rounded(b.view(b.rounded(b.rms_norm(x, None, 1e-6)), (2, 17, 21)))
    program, inputs = b.pte(b.rounded(b.bmm(x, b.given((2, 21, 35))))), b.sample_inputs()
    library = Library(pteron.optimize(program, target=board.target))
    (call,) = Image(library, board, tmp_path, [Invocation(inputs)]).run().calls
    np.testing.assert_array_equal(call.outputs[0], pteron.load(program).run(*inputs)[0])


def _encoder(b, x):
    """One block with its norms first, and one sum that is normalized."""

    def dense(rows):
        return b.addmm(b.constant((32,)), rows, b.constant(b.array((32, 32)) / 6))

    def normalized(rows):
        return b.native_layer_norm(rows, [32], b.constant((32,)), b.constant((32,)), 1e-5)[0]

    x = b.add(dense(x), b.constant((12, 32)))
    query, key, value = (b.view(dense(normalized(x)), (1, 12, 32)) for _ in range(3))
    weights = b.softmax(b.mul_scalar(b.bmm(query, b.permute_copy(key, [0, 2, 1])), 0.1), -1, False)
    return dense(normalized(b.add(x, dense(b.view(b.bmm(weights, value), (12, 32))))))


def test_the_quantizer_leaves_no_float_in_a_transformer():
    b = Builder()
    y = _encoder(b, b.input((12, 32)))
    result = pteron.quantize(b.pte(y), [*b.sample_inputs(), *(b.array((12, 32)) for _ in range(7))], activations="int8")
    assert {layer.form for layer in result.layers} == {"int8"}
    error = pteron.load(result.program).run(*b.sample_inputs())[0] - b.samples[y]
    assert np.linalg.norm(error) < 0.06 * np.linalg.norm(b.samples[y])

"""The builder, and the shapes that passes compare."""

import numpy as np
import pytest

from pteron.errors import ArgumentError
from pteron.ir.builder import Builder
from pteron.ir.flow import Flow
from pteron.ir.graph import Method, Symbol, Tensor, View
from pteron.ir.inference import ONE, Shapes, Size, windows_of
from pteron.ir.windows import Window

FLOAT32 = np.dtype(np.float32)


def tensor(*shape, dynamic=False):
    return Tensor(FLOAT32, shape, dynamic=dynamic)


def convolve(b, x, stride, padding):
    weight = b.constant(np.zeros((4, x.shape[1], 3, 3)), FLOAT32)
    return b.call("aten::convolution.out", x, weight, None, [stride], [padding], [1], False, [0], 1)


def test_results_are_inferred():
    b = Builder()
    y, places = b.call("aten::max_pool2d_with_indices.out", tensor(1, 3, 7, 7), 2, ceil_mode=True, order=(0, 2, 3, 1))
    assert y.layout == (FLOAT32, (1, 3, 4, 4), (0, 2, 3, 1), False)
    assert places.dtype == np.int64
    assert windows_of(b.nodes[0]) == [Window(2, stride=2, after=1)] * 2
    assert b.call("aten::_to_copy.out", y, dtype=np.int8).dtype == np.int8
    assert b.call("aten::sum.IntList_out", y, [1], dtype=np.float64).dtype == np.float64


def test_a_masked_output_is_none():
    x = tensor(2, 3)
    first, second = Builder().call("pteron::mul_backward.out", x, x, tensor(3), [False, True])
    assert (first, second.shape) == (None, (3,))


def test_a_given_output_is_written_and_checked():
    b, y = Builder(), tensor(2, 3)
    assert b.call("aten::relu.out", tensor(2, 3), out=y) is y
    with pytest.raises(ArgumentError, match=r"aten::relu.out: out has shape \[2, 3\], but must have \[3, 2\]"):
        b.call("aten::relu.out", tensor(3, 2), out=y)
    assert len(b.nodes) == 1


def test_dynamic_results_have_room_for_the_largest_run():
    b, x = Builder(), tensor(2, 3, 9, 9, dynamic=True)
    y = convolve(b, x, 2, 1)
    flat = b.call("aten::view_copy.out", y, [b.size(x, 0), -1])
    assert (flat.shape, flat.dynamic) == ((2, 100), True)
    assert b.size(y, 1) == 4
    assert not b.call("aten::mean.out", y, [0, 2, 3]).dynamic


def test_a_result_with_no_bound_needs_an_output():
    with pytest.raises(ArgumentError, match="too large"):
        Builder().call("aten::zeros.out", [Symbol()])
    assert Builder().call("aten::zeros.out", [Symbol()], out=tensor(8, dynamic=True)).shape == (8,)


def test_a_view_stays_inside_its_source():
    b, x = Builder(), tensor(2, 3)
    assert b.view(x, [3], offset=12).shape == (3,)
    assert isinstance(b.nodes[0], View)
    with pytest.raises(ArgumentError, match="no static view"):
        b.view(x, [4], offset=12)


def test_shapes_follow_sizes_through_windows_and_reshapes():
    b, x = Builder(), tensor(1, 3, 9, 9, dynamic=True)
    same, halved, again = convolve(b, x, 1, 1), convolve(b, x, 2, 1), convolve(b, x, 2, 1)
    cropped = convolve(b, x, 2, 0)
    flat = b.call("aten::view_copy.out", same, [4, -1])
    restored = b.call("aten::view_copy.out", flat, [1, 4, b.size(x, 2), -1])
    shapes = Shapes(Flow(Method("forward", [x], [restored], b.nodes)))
    assert shapes(restored) == shapes(same) == (ONE, Size(4), *shapes(x)[2:])
    assert shapes(halved) == shapes(again) != shapes(cropped)
    assert [(size.number, size.bound) for size in shapes(halved)[1:3]] == [(4, 4), (None, 5)]


def test_a_symbol_that_may_be_negative_is_no_size():
    b, x, y, count = Builder(), tensor(6), tensor(4), Symbol()
    results = [b.call("aten::view_copy.out", each, [count], out=tensor(6, dynamic=True)) for each in (x, y)]
    shapes = Shapes(Flow(Method("forward", [x, y, count], results, b.nodes)))
    assert shapes(results[0]) != shapes(results[1])
    assert shapes(results[0])[0].bound == 6

"""`pteron.ops`: choosing an overload, and delivering results."""

import numpy as np
import pytest

import pteron
from pteron import ops

X = np.float32([[1, -2], [3, 4]])


def test_the_arguments_pick_the_overload():
    assert ops.add(X, X, alpha=2).tolist() == (3 * X).tolist()
    assert ops.add(X, 1).tolist() == (X + 1).tolist()
    assert ops.div(X, X * 0 + 2, rounding_mode="floor").tolist() == [[0, -1], [1, 2]]
    assert getattr(ops, "aten::neg.out")(X).tolist() == (-X).tolist()


def test_several_outputs_and_lists_of_them():
    assert [y.tolist() for y in ops.max(X, 1)] == [[1, 4], [0, 1]]
    assert [y.tolist() for y in ops.split_with_sizes_copy(X, [1, 1], 1)] == [[[1], [3]], [[-2], [4]]]
    assert ops.cat([X, X[:1]]).shape == (3, 2)


def test_a_shape_that_depends_on_the_data():
    assert ops.nonzero(X > 2).tolist() == [[1, 0], [1, 1]]
    assert ops.masked_select(X, X < 0).tolist() == [-2]


def test_an_output_may_be_an_input():
    x = X.copy()
    assert ops.mm(x, x, out=x) is x
    assert x.tolist() == (X @ X).tolist()


def test_a_seed_fixes_a_draw():
    assert ops.randn([9], seed=1).tolist() == ops.randn([9], seed=1).tolist() != ops.randn([9]).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.mm(X, np.ones((3, 2), np.float32)), r"aten::mm\.out: mat2 "),
        (lambda: ops.mm(X), "mat2"),
        (lambda: ops.relu(X, scale=2), "scale"),
        (lambda: ops.relu(X.astype(object)), "self"),
        (lambda: ops.relu(X, out=np.broadcast_to(X, (2, 2))), "writable"),
        (lambda: ops.relu(X, kernels="gpu"), "kernels"),
    ],
)
def test_bad_calls_name_the_argument(call, message):
    with pytest.raises(pteron.Error, match=message):
        call()


def test_names_can_be_discovered():
    assert "convolution_backward" in dir(ops)
    assert "output_mask" in ops.convolution_backward.__doc__
    assert not hasattr(ops, "no_such_operator")

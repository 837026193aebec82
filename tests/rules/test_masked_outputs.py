"""Rule 1: masked outputs are placeholders. Rule 2: backward outputs are optional and may be preallocated."""

import itertools

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.ir.graph import Place, Tensor
from pteron.manifest import OPERATORS
from support.programs import Builder, assert_same

ENGINES = ["auto", "portable", "reference"]
RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.uniform(0.5, 2, shape).astype(np.float32)


CALLS = {
    "aten::convolution_backward.out": [
        floats(2, 4, 3, 3), floats(2, 6, 5, 5), floats(4, 3, 3, 3), [4], [2, 2], [1, 1], [1, 1], False, [0, 0], 2,
    ],
    "aten::native_layer_norm_backward.out": [
        floats(3, 4), floats(3, 4), [4], floats(3, 1), floats(3, 1), floats(4), floats(4),
    ],
    "pteron::addcmul_backward.out": [floats(2, 3), floats(3), floats(2, 1), floats(), 0.5],
    "pteron::addcdiv_backward.out": [floats(2, 3), floats(1, 3), floats(2, 3), floats(2, 1), 2],
    "pteron::add_backward.out": [floats(2, 3), floats(3), floats(2, 1), 3],
    "pteron::mul_backward.out": [floats(2, 3), floats(2, 3), floats(1)],
    "pteron::where_backward.out": [floats(2, 3), floats(2, 3) > 1, floats(3), floats()],
}  # fmt: skip
MASKED = [(op, mask) for op in CALLS for mask in itertools.product([False, True], repeat=len(OPERATORS[op].outputs))]
JUNK = {
    "the exporter's": lambda: Tensor(np.dtype(np.uint8), (0,)),
    "huge and with no memory": lambda: Tensor(np.dtype(np.complex128), (30000, 30000)),
    "on top of an input": lambda: Tensor(np.dtype(np.int64), (3,), place=Place(1, 0)),
    "outside the plan": lambda: Tensor(np.dtype(np.float32), (2, 3), place=Place(1, 1 << 30)),
}


def call(op, mask, **keywords):
    return getattr(pteron.ops, op)(*CALLS[op], output_mask=mask, **keywords)


def all_gradients(op):
    return call(op, [True] * len(OPERATORS[op].outputs), kernels="reference")


def wanted(items, mask):
    return list(itertools.compress(items, mask))


@pytest.mark.parametrize("junk", JUNK)
@pytest.mark.parametrize(("op", "mask"), MASKED)
def test_a_program_may_hold_anything_for_a_masked_output(op, mask, junk):
    b = Builder()
    gradients = b.call(op, *(b.input(x) if isinstance(x, np.ndarray) else x for x in CALLS[op]), mask)
    model = b.model(*wanted(gradients, mask), b.inputs[0])
    [node] = model.methods["forward"].nodes
    node.args[-len(mask) :] = [x if keep else JUNK[junk]() for x, keep in zip(gradients, mask, strict=True)]
    for kernels, optimize in ("auto", False), ("auto", True), ("reference", False):
        outputs = pteron.load(formats.write(model), optimize=optimize, kernels=kernels).run(*b.sample_inputs())
        assert_same(outputs, [*wanted(all_gradients(op), mask), CALLS[op][0]])


@pytest.mark.parametrize("kernels", ENGINES)
@pytest.mark.parametrize(("op", "mask"), MASKED)
def test_unwanted_gradients_are_none_and_wanted_ones_are_allocated(op, mask, kernels):
    results = call(op, mask, kernels=kernels)
    assert [result is not None for result in results] == list(mask)
    assert_same(wanted(results, mask), wanted(all_gradients(op), mask))


@pytest.mark.parametrize("kernels", ENGINES)
@pytest.mark.parametrize(("op", "mask"), MASKED)
def test_buffers_are_filled_and_returned_and_placeholders_are_left_alone(op, mask, kernels):
    expected, junk = all_gradients(op), np.full(5, 7, np.int16)
    buffers = [np.full_like(x, np.nan) if keep else junk for x, keep in zip(expected, mask, strict=True)]
    results = call(op, mask, out=buffers, kernels=kernels)
    assert all(
        result is (buffer if keep else None) for result, buffer, keep in zip(results, buffers, mask, strict=True)
    )
    assert_same(wanted(buffers, mask), wanted(expected, mask))
    assert junk.tolist() == [7] * 5


@pytest.mark.parametrize("kernels", ENGINES)
@pytest.mark.parametrize("wrong", [np.zeros((4, 3, 3, 2), np.float32), np.zeros((4, 3, 3, 3), np.float64)])
def test_a_wanted_output_is_checked_in_full(wrong, kernels):
    with pytest.raises(pteron.Error, match="out1"):
        call("aten::convolution_backward.out", (False, True, False), out=(None, wrong, None), kernels=kernels)


def test_a_strided_buffer_is_filled_in_place():
    op, whole = "aten::convolution_backward.out", np.zeros((4, 3, 3, 6), np.float32)
    buffer = whole[..., ::2]
    assert call(op, (False, True, True), out=(None, buffer, None))[1] is buffer
    assert_same([buffer], [all_gradients(op)[1]])
    assert not whole[..., 1::2].any()


def test_gradients_are_summed_over_broadcast_dimensions():
    grad, x, y = floats(2, 3), floats(3), floats(2, 1)
    assert_same(pteron.ops.mul_backward(grad, x, y), [(grad * y).sum(0), (grad * x).sum(1, keepdims=True)])

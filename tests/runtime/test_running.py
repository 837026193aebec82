"""Stepping, failing and carrying on, and the C runtime's own checks of inputs."""

import numpy as np
import pytest

import pteron
from pteron import formats, native
from pteron.ir.graph import JumpIfFalse, Label
from pteron.native import lib
from support.programs import Builder

X = np.float32([1, 2, 3])


def loaded(pte, **options):
    method = native.Method(pte, **options)
    method.load()
    return method


def run(method, *inputs):
    for index, value in enumerate(inputs):
        method.set_input(index, value)
    method.run()
    return [np.asarray(output).tolist() for output in method.outputs()]


def doubling(times):
    b = Builder()
    return b.pte(b.loop(times, b.input(X), lambda x: b.add(x, x)))


def test_a_step_runs_one_instruction():
    b = Builder()
    method = loaded(b.pte(b.abs(b.neg(b.input(X)))))
    method.set_input(0, X)
    assert method.step()
    assert method.argument(0, 1).tolist() == [-1, -2, -3]
    assert not method.step()
    assert method.output(0).tolist() == [1, 2, 3]


@pytest.mark.parametrize("steps", range(1, 12))
def test_an_abandoned_run_leaves_no_trace(steps):
    method = loaded(doubling(4))
    for _ in range(steps):
        method.step()
    lib.pt_abandon(method.handle)
    assert run(method, X) == [[16, 32, 48]]


def test_a_loop_ends_at_the_limit():
    assert run(loaded(doubling(4), max_repeats=15), X) == [[16, 32, 48]]
    with pytest.raises(pteron.Error, match="limit of 14 repeated"):
        run(loaded(doubling(4), max_repeats=14), X)


def test_an_endless_loop_ends_by_default():
    b, start = Builder(), Label()
    b.nodes += [start, JumpIfFalse(False, start)]
    with pytest.raises(pteron.Error, match="the limit"):
        loaded(b.pte()).run()


@pytest.mark.parametrize("keep_arguments", [False, True])
def test_a_run_after_a_failure_starts_afresh(keep_arguments):
    b = Builder()
    picked = b.index_select(b.neg(b.input(X)), 0, b.input(np.array([0])))
    method = loaded(b.pte(picked), keep_arguments=keep_arguments)
    with pytest.raises(pteron.Error, match=r"forward: instruction 1, aten::index_select\.out: index "):
        run(method, X, np.array([3]))
    assert run(method, X, np.array([2])) == [[-3]]


def test_kept_tensors_follow_dynamic_shapes_within_the_measured_memory():
    b = Builder()
    x = b.input(X, dynamic=True)
    method = native.Method(b.pte(b.add(b.neg(x), b.mul(x, x))), keep_arguments=True)
    size = method.need.total
    memory = native.aligned_bytes(size + 64)
    memory[:] = 0xA5
    method.load(memory[:size])
    for length in 2, 3, 0, 1:
        assert run(method, X[:length]) == [[0, 2, 6][:length]]
    assert (memory[size:] == 0xA5).all()


@pytest.mark.parametrize(
    ("index", "given", "message"),
    [
        (0, np.zeros((2, 3)), "input 0 is float64, but must be float32"),
        (0, np.zeros(3, np.float32), "input 0 has 1 dimensions, but must have 2"),
        (0, np.zeros((2, 4), np.float32), "size 4 in dimension 1, but must have 3"),
        (1, np.zeros(5, np.float32), "size 5 in dimension 0, but may have at most 4"),
        (0, 1.5, "input 0 is a float, but must be a tensor"),
        (2, 4, "input 2 must have the value that it had at export"),
        (3, X, "input 3 does not exist: there are 3"),
    ],
)
def test_c_checks_each_input(index, given, message):
    b = Builder()
    outputs = b.neg(b.input((2, 3))), b.neg(b.input((4,), dynamic=True))
    b.input(0)
    with pytest.raises(pteron.Error, match=message):
        loaded(b.pte(*outputs)).set_input(index, given)


def test_inputs_and_outputs_may_have_no_planned_memory():
    b = Builder()
    x = b.input(X, dynamic=True)
    y = b.neg(x)
    x.supplied = y.supplied = True
    pte = b.pte(y)
    assert all(tensor.place is None for tensor in formats.read(pte).methods["forward"].tensors())
    method = loaded(pte)
    with pytest.raises(pteron.Error, match="self"):
        method.run()
    assert run(method, X[:2]) == [[-1, -2]]
    assert run(method, X) == [[-1, -2, -3]]


def test_an_integer_for_a_float_argument_is_rounded_as_by_a_cast():
    b = Builder()
    one, scale = b.constant(np.ones(1, np.int8)), b.input(1)
    scaled = b.call("quantized_decomposed::dequantize_per_tensor.out", one, scale, 0, -128, 127, 1)
    b.nodes[-1]["out_dtype"], scaled.dtype = 7, np.dtype(np.float64)
    program = pteron.load(b.pte(scaled), optimize=False)
    for integer in 0, 1, -3, 255, 2**53 + 1, 2**53 + 3, 2**62 + 513, 2**63 - 1, -(2**63):
        assert program.run(integer)[0].item() == float(integer)

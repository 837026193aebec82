"""Memory follows the sizes and lifetimes that tensors have, and a lack of it is an error like any other."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.ir.graph import Place
from pteron.runner.lockstep import compare_steps
from support.programs import Builder

MB = 1 << 20


def chain(length, bound):
    """A program that negates up to `bound` floats, `length` times."""
    b = Builder()
    x = b.input((1,), dynamic=True)
    for _ in range(length):
        x = b.neg(x)
    for tensor in b.samples:
        tensor.shape = (bound,)
    return b.pte(x)


@pytest.mark.parametrize("bound", [MB // 4, 64 * MB])
def test_the_reference_holds_only_live_tensors_at_their_actual_size(bound):
    program, x = pteron.load(chain(40, bound), optimize=False, kernels="reference"), np.ones(MB // 4, np.float32)
    tracemalloc.start()
    try:
        [result] = program.run(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(result, x)
    assert peak < 12 * MB


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="it asks Linux for the pages in use")
def test_a_check_leaves_alone_the_planned_memory_that_its_input_does_not_reach():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    before = resident()
    program = pteron.load(chain(2, 24 * MB), optimize=False)
    assert compare_steps(program, "forward", [np.ones(60, np.float32)]) == (2, None)
    assert resident() - before < 64 * MB  # of 192 MB


def test_reset_clears_large_state_wherever_it_was_written():
    b = Builder()
    state = b.state(np.zeros(5 * MB, np.float32))
    total = b.amax(state, [0])
    b.copy_inplace(state, b.input(state.data))
    state.data = None
    program, x = pteron.load(b.pte(total), optimize=False), np.zeros(5 * MB, np.float32)
    x[[1023, 5000, -1]] = 1
    assert [program.run(x)[0] for _ in range(2)] == [0, 1]
    program.reset()
    assert program.run(x)[0] == 0


def test_an_empty_tensor_cannot_make_the_planner_invent_memories():
    b = Builder()
    model = b.model(b.neg(b.input((0,))))
    model.methods["forward"].outputs[0].place = Place(2**31, 0)
    saved = pteron.optimize(formats.write(model))
    assert list(formats.summary(saved)["forward"].memory) == [1]


@pytest.mark.parametrize("way_in", [pteron.load, pteron.optimize, pteron.quantize])
def test_running_out_of_memory_is_an_error(monkeypatch, way_in):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(formats, "read", exhausted)
    with pytest.raises(pteron.Error, match="more memory than this machine can give"):
        way_in(chain(1, 4))

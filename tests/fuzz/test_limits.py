"""Past each limit of docs/reference/safety.md comes a clear refusal, under a cap on memory and processor time."""

import numpy as np
import pytest

import pteron
from pteron import formats, native
from pteron.compiler.plan import plan
from pteron.conformance.isolate import failures
from pteron.formats.container import PROGRAM, Pool, assemble
from pteron.formats.tables import Builder as Tables
from pteron.ir.graph import Free, JumpIfFalse, Label
from support.programs import Builder

X = np.float32([1, 2, 3])
ENGINES = {"default": {}, "as-exported": {"optimize": False}, "reference": {"optimize": False, "kernels": "reference"}}
each_engine = pytest.mark.parametrize("options", ENGINES.values(), ids=ENGINES)


def assert_refused(action, message):
    def check(_):
        try:
            action()
        except pteron.Error as error:
            assert message in str(error)
        else:
            raise AssertionError("it was not refused")

    assert failures(check, [message]) == []


def negation():
    b = Builder()
    model = b.model(b.neg(b.input(X)))
    return model, model.methods["forward"]


@each_engine
def test_an_endless_loop_is_refused_however_long_its_body(options):
    b, start = Builder(), Label()
    b.nodes += [start, *[Free(0)] * 500, JumpIfFalse(False, start)]
    assert_refused(pteron.load(b.pte(), **options).run, "repeated instructions")


@pytest.mark.parametrize("load", [native.Method, formats.read, pteron.optimize])
def test_rank(load):
    model, method = negation()
    method.outputs[0].shape, method.outputs[0].order = (1,) * 17, tuple(range(17))
    assert_refused(lambda: load(formats.write(model)), "17 dimensions")


@pytest.mark.parametrize("shape", [(2**16, 2**15), (2**16, 2**16), (2**31 - 1,) * 4 + (4,), (-1, -3)])
def test_sizes_whose_product_would_wrap(shape):
    model, method = negation()
    method.outputs[0].shape, method.outputs[0].order = shape, tuple(range(len(shape)))
    assert_refused(lambda: native.Method(formats.write(model)), "is too large")


def all_close(shape, other_shape):
    b, x = Builder(), np.zeros((1, 1), np.float32)
    model = b.model(b.allclose(b.input(x), b.input(x), 0.0, 0.0, False, False))
    first, second = model.methods["forward"].inputs
    first.shape, second.shape = shape, other_shape
    program = pteron.load(formats.write(plan(model)), optimize=False)
    return program.run(np.zeros(shape, np.float32), np.zeros(other_shape, np.float32))[0]


@pytest.mark.parametrize("shape", [(2**11, 1), (2**11 + 1, 2**11)])
def test_a_broadcast_that_no_output_holds_may_reach_its_limit(shape):
    assert all_close(shape, (1, 2**11))


@pytest.mark.parametrize(("rows", "columns"), [(2**11 + 1, 2**11), (2**17, 2**17)])
def test_a_broadcast_that_no_output_holds(rows, columns):
    assert_refused(lambda: all_close((rows, 1), (1, columns)), "must not broadcast to over 2^22")


def test_items_of_a_list():
    b = Builder()
    model = b.model(b.cat([b.input(X)]))
    model.methods["forward"].nodes[0]["tensors"] *= 2**16 + 1
    assert_refused(lambda: native.Method(formats.write(model)), "has 65537 items, but the limit is 65536")


def shared_lists():
    """A file of 1 MB in which 2^17 calls have one list of 2^16 items."""
    tables = Tables()
    table = tables.table
    empty = {"dtype": 6, "sizes": [0], "dim_order": [0]}
    contents = [("Tensor", empty), ("Int", {}), ("IntList", {"items": [1] * 2**16})]
    call = table("Instruction", content=("KernelCall", table("KernelCall", args=[0, 2, 0, 0])))
    method = table(
        "Method",
        name="forward",
        values=[table("Value", content=(kind, table(kind, **fields))) for kind, fields in contents],
        chains=[table("Chain", instructions=[call] * 2**17)],
        operators=[table("Operator", name="aten::view_copy", overload="out")],
    )
    return b"".join(assemble(tables.finish(table("Program", methods=[method]), PROGRAM), Pool()))


@pytest.mark.parametrize(("load", "message"), [(native.Method, "limit on arguments"), (formats.read, "far more than")])
def test_a_small_file_cannot_describe_endless_work(load, message):
    assert_refused(lambda: load(shared_lists()), message)


@each_engine
def test_planned_memory_that_nothing_uses(options):
    model, method = negation()
    method.memory[1] = 2**30
    assert_refused(lambda: pteron.load(formats.write(model), **options), "far more than it uses")


def test_memory_that_cannot_be_addressed():
    model, method = negation()
    method.memory = {1: 2**63 - 1, 2: 2**63 - 1, 3: 64}
    assert_refused(lambda: native.Method(formats.write(model)), "more memory than can be addressed")


@each_engine
def test_more_memory_than_the_machine_gives(options):
    b = Builder()
    y = b.full([1], 0.0, out_dtype=np.float64)
    y.shape, b.nodes[0]["size"] = (2**30,), [2**30]
    assert_refused(lambda: pteron.load(b.pte(y), **options).run(), "this machine")


@each_engine
def test_a_size_far_beyond_the_output_takes_no_memory(options):
    b = Builder()
    y = b.full([3], 1.0, out_dtype=np.float64)
    b.nodes[0]["size"] = [2**30]
    assert_refused(lambda: pteron.load(b.pte(y), **options).run(), "1073741824")


@each_engine
def test_a_chain_may_be_deeper_than_pythons_stack(options):
    b = Builder()
    y = b.input(X)
    for step in range(1200):
        y = b.view_copy(y, [[1, 3], [3]][step % 2])
    np.testing.assert_array_equal(pteron.load(b.pte(b.neg(y)), **options).run(X)[0], -X)

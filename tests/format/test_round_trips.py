"""What is written is read back with the same meaning, though a file marks neither views nor, at times, state."""

import ml_dtypes
import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.dtypes import CODES
from pteron.formats import container, tables
from pteron.ir.graph import Call, DelegateCall, Frame, JumpIfFalse, Label, Method, Model, Place, Tensor, View
from pteron.reference.interpreter import Interpreter
from support.programs import Builder, assert_same
from support.random_graphs import RandomGraph

F32 = np.dtype(np.float32)


def reread(model):
    return formats.read(formats.write(model))


def at(offset, *shape):
    return Tensor(F32, shape, place=Place(1, offset))


def by_hand(inputs, outputs, *nodes):
    return Model({"forward": Method("forward", inputs, outputs, list(nodes), {1: 256})})


@pytest.mark.parametrize("seed", range(32))
def test_a_generated_graph_keeps_its_meaning(seed):
    graph = RandomGraph(seed + 2000, steps=15)
    model = graph.builder.model(*graph.outputs)
    interpreter, rewritten = Interpreter(model), formats.write(reread(model))
    programs = [pteron.load(rewritten, optimize=False, kernels=kernels) for kernels in ("reference", "auto")]
    for inputs in graph.calls:
        expected = interpreter.run("forward", inputs)
        for program in programs:
            assert_same(program.run(*inputs), expected, 1e-3)


@pytest.mark.parametrize("dtype", CODES)
def test_constants_keep_their_values_and_dim_order_and_are_not_copied(dtype):
    b = Builder()
    data = np.arange(24).reshape(2, 3, 4).astype(dtype)
    program = b.pte(b.constant(data, order=(2, 0, 1)))
    (found,) = formats.read(program).methods["forward"].outputs
    assert found.order == (2, 0, 1)
    assert np.array_equal(found.data, data)
    assert np.shares_memory(found.data, np.frombuffer(program, np.uint8))


def test_equal_constants_are_stored_once():
    b = Builder()
    data = b.array((1000,))
    assert len(b.pte(b.constant(data), b.constant(data.copy()))) < 5000


def test_plain_values_keep_their_kind():
    values = [0, False, 0.0, -0.0, -(2**63), float("inf"), "", "naïve", None]
    assert repr(reread(by_hand([], values)).methods["forward"].outputs) == repr(values)


def test_a_number_that_no_file_can_hold_is_refused():
    with pytest.raises(pteron.Error, match="cannot hold"):
        formats.write(by_hand([], [2**63]))


def test_a_view_is_of_the_latest_tensor_at_its_offset():
    x, old, new, view = at(0, 6), at(32, 6), at(32, 6), at(40, 2, 2)
    model = reread(by_hand([x], [view], Call("aten::sin.out", [x, old]), Call("aten::cos.out", [x, new])))
    _, cosine, found = model.methods["forward"].nodes
    assert isinstance(found, View)
    assert (found.source, found.offset) == (cosine["out"], 8)


def test_what_is_read_before_any_write_is_state():
    x, total, new = at(0, 2), at(16, 2), at(32, 2)
    model = by_hand([x], [new], Call("aten::add.out", [total, x, 1, new]), Call("aten::copy_", [total, new, False]))
    assert reread(model).methods["forward"].nodes[0]["self"].state
    program = pteron.load(formats.write(model))
    assert [program.run(np.ones(2, F32))[0][0] for _ in range(3)] == [1, 2, 3]


@pytest.mark.parametrize("kernels", ["auto", "reference"])
def test_a_view_keeps_its_content_if_a_copy_into_it_is_skipped(kernels):
    b, end = Builder(), Label()
    x, overwrite = b.input((2, 3)), b.input(True)
    view = b.view(b.neg(x), (6,))
    b.nodes.append(JumpIfFalse(overwrite, end))
    b.copy_inplace(view, b.constant(np.ones(6, F32)))
    b.nodes.append(end)
    program, data = pteron.load(b.pte(b.abs(view)), kernels=kernels), b.array((2, 3))
    assert_same(program.run(data, True), [np.ones(6, F32)])
    assert_same(program.run(data, False), [np.abs(data).ravel()])


def test_a_plan_that_overlaps_live_tensors_is_refused():
    x, y, z = at(0, 8), at(16, 8), at(64, 8)
    with pytest.raises(pteron.Error, match="overlaps"):
        reread(by_hand([x], [z], Call("aten::sin.out", [x, y]), Call("aten::add.out", [x, y, 1, z])))


def test_what_pteron_does_not_know_survives_the_optimizer():
    x, y, z = at(0, 2), at(16, 2), at(32, 2)
    trace = (Frame("model.py", 3, "forward", "y = f(x)"),)
    custom = Call("acme::warp.out", [x, [1.5], y, y], trace)
    model = by_hand([x], [z], custom, DelegateCall("Acme", b"blob", {"level": b"3"}, [y, z]))
    model.named_data["table"] = b"abc"
    result = formats.read(pteron.optimize(formats.write(model)))
    call, delegate = result.methods["forward"].nodes
    assert (call.op, call.args[1], call.trace) == (custom.op, [1.5], trace)
    assert (delegate.backend, delegate.blob, delegate.options) == ("Acme", b"blob", {"level": b"3"})
    assert result.named_data == {"table": b"abc"}


@pytest.mark.parametrize("optimize", [False, True])
def test_old_files_keep_their_constants_inline(optimize):
    builder, data = tables.Builder(), np.arange(4, dtype=F32)
    builder._builder.Prep(16, data.nbytes)
    constants = [builder.table("Bytes", data=data.tobytes()), builder.table("Bytes")][::-1]
    tensor = builder.table("Tensor", dtype=CODES[F32], sizes=[4], dim_order=[0], data_index=1)
    method = builder.table(
        "Method", name="forward", values=[builder.table("Value", content=("Tensor", tensor))], outputs=[0]
    )
    program = builder.finish(builder.table("Program", methods=[method], inline_constants=constants), container.PROGRAM)
    assert_same(pteron.load(program, optimize=optimize).run(), [data])


def test_a_data_file_keeps_arrays_and_blobs():
    arrays = {
        "turned": np.arange(6.0).reshape(2, 3).T,
        "half": np.ones((), ml_dtypes.bfloat16),
        "none": np.ones((0, 2)),
    }
    found = formats.read_data(formats.write_data({**arrays, "blob": b"xyz"}))
    assert found.pop("blob") == b"xyz"
    assert_same(found.values(), arrays.values(), 0)
    assert found["turned"].flags.f_contiguous


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ({"other": np.ones((2, 3), F32)}, "no tensor named 'weight'"),
        ({"weight": np.ones((2, 3), np.int32)}, "is int32"),
        ({"weight": np.ones((3, 2), F32).T}, r"dim order \[1, 0\]"),
        ({"weight": b"short"}, "needs 24 bytes"),
    ],
)
def test_a_data_file_that_does_not_fit_is_refused(entries, problem):
    program = formats.write(by_hand([], [Tensor(F32, (2, 3), name="weight", external=True)]))
    with pytest.raises(pteron.Error, match=problem):
        formats.read(program, formats.write_data(entries))

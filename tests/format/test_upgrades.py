"""Old forms give today's answers in Python. C refuses them, and takes what `pteron optimize` saves."""

import numpy as np
import pytest

import pteron
from pteron import formats, native
from pteron.compiler.plan import plan
from pteron.ir.graph import Call, JumpIfFalse, Label, Method, Model, Symbol, Tensor
from pteron.manifest import OPERATORS
from support.programs import Builder

ENGINES = [{}, {"optimize": False}, {"optimize": False, "kernels": "reference"}]
FLOAT, NHWC, HALF = np.dtype(np.float32), (0, 2, 3, 1), 2**30
ADD = "cortex_m::quantized_add.out"


def written_as_is(model):
    """The writer checks the calls of operators that it knows, so these go in under a name of the same length."""
    for call in model.methods["forward"].nodes:
        call.op, call.args = call.op.replace("cortex_m", "cortex_?"), [*call.args, call.args[-1]]
    return formats.write(model).replace(b"cortex_?", b"cortex_m")


def without(model, *names):
    [call] = model.methods["forward"].nodes
    call.args = [
        x for argument, x in zip(OPERATORS[call.op].arguments, call.args, strict=True) if argument.name not in names
    ]
    return written_as_is(model)


def assert_gives(program, inputs, expected):
    saved = pteron.optimize(program)
    assert not formats.needs_upgrade(saved)
    for loaded in [pteron.load(program, **options) for options in ENGINES] + [pteron.load(saved, optimize=False)]:
        for _ in range(2):
            np.testing.assert_array_equal(loaded.run(*inputs)[0], expected, strict=True)


def assert_c_says_to_optimize(program):
    with pytest.raises(pteron.Error, match="run `pteron optimize`"):
        method = native.Method(program)
        method.load()
        method.run()


def int8s(b, *shape):
    return b.rng.integers(-128, 128, shape).astype(np.int8)


def image(b):
    return b.input(int8s(b, 1, 4, 5, 5), order=NHWC)


def scratch(b):
    return b.constant((0,), np.uint8)


def layer(b, op, weight_shape, *window, scratches=1):
    rows = [b.constant(np.full(4, value, np.int32)) for value in (HALF, -8)]
    operands = image(b), b.constant(int8s(b, *weight_shape)), None
    spare = [scratch(b) for _ in range(scratches)]
    return b.call(f"cortex_m::quantized_{op}.out", *operands, *window, 3, -2, *rows, -128, 127, *spare, order=NHWC)


def convolution(b):
    return layer(b, "conv2d", (4, 3, 2, 4), [1, 1], [1, 1], [1, 1])


def depthwise(b):
    return layer(b, "depthwise_conv2d", (1, 3, 2, 4), [1, 1], [1, 1], [1, 1], 1)


def transposed(b):
    return layer(b, "transpose_conv2d", (4, 2, 2, 4), [2, 2], [0, 0], [0, 0], [1, 1], scratches=2)


def pooling(b):
    windows = [2, 2], [2, 2], [0, 0], False
    return b.call("cortex_m::quantized_avg_pool2d.out", image(b), *windows, 0, HALF, 0, scratch(b), order=NHWC)


def product(b):
    left, right = b.input(int8s(b, 2, 3, 4)), b.input(int8s(b, 2, 5, 4))
    return b.call("cortex_m::quantized_batch_matmul.out", left, 1, right, 2, 3, HALF, -7, scratch(b))


def addition(b):
    return b.call(ADD, image(b), 1, HALF, 0, image(b), 2, HALF, 0, 3, HALF, -18, -128, 127, order=NHWC)


@pytest.mark.parametrize(
    ("build", "missing"),
    [
        (addition, "activation_min activation_max"),
        (convolution, "scratch"),
        (depthwise, "scratch"),
        (transposed, "scratch output_scratch"),
        (pooling, "ceil_mode"),
        (pooling, "ceil_mode scratch"),
        (product, "scratch"),
    ],
)
def test_a_call_may_lack_the_arguments_of_later_releases(build, missing):
    b = Builder()
    result = build(b)
    old = without(b.model(result), *missing.split())
    assert_gives(old, b.sample_inputs(), b.samples[result])
    assert_c_says_to_optimize(old)


def test_a_count_that_no_release_had_is_refused():
    b = Builder()
    with pytest.raises(pteron.Error, match="has 14 arguments, but must have 15"):
        pteron.load(without(b.model(addition(b)), "activation_max"))


@pytest.mark.parametrize("build", [convolution, depthwise])
def test_a_weight_of_release_1_1_is_row_major_whatever_it_declares(build):
    b = Builder()
    result = build(b)
    weight = b.nodes[0]["weight"]
    stored, weight.order = weight.to_bytes(), NHWC
    weight.data = weight.over(stored)
    assert_gives(without(b.model(result), "scratch"), b.sample_inputs(), b.samples[result])


def test_a_sum_of_release_1_0_scales_straight_to_the_output():
    b = Builder()
    x, y = np.array([-20, 0, 8, 40], np.int8), np.array([2, -6, 42, 122], np.int8)
    three, quarter, one = (3 * 2**29, -2), (HALF, 1), (HALF, -1)
    result = b.call(ADD, b.input(x), 4, *three, b.input(y), 2, *quarter, -5, *one, -128, 127)
    old = without(b.model(result), "activation_min", "activation_max")
    assert_gives(old, [x, y], np.array([-77, -19, 17, 127], np.int8))


@pytest.mark.parametrize(("shape", "order"), [((1, 3, 4, 5), NHWC), ((1, 1, 4, 5), ()), ((2, 3, 4, 5), ())])
def test_a_pad_of_release_1_2_is_in_logical_order(shape, order):
    b, before, after = Builder(), [0, 0, 0, 1], [0, 0, 1, 2]
    x = b.input(int8s(b, *shape), order=order)
    expected = np.pad(b.samples[x], list(zip(before, after, strict=True)), constant_values=7)
    out = Tensor(x.dtype, expected.shape)
    b.nodes.append(Call("cortex_m::pad.out", [x, before, after, 7, out]))
    assert_gives(b.pte(out), b.sample_inputs(), expected)


def test_the_result_of_a_map_may_be_static():
    rows, stack, row, negated = (Tensor(FLOAT, shape) for shape in [(3, 4), (3, 4), (4,), (4,)])
    index, is_done, start = Symbol(0), Symbol(False), Label()
    nodes = [
        start,
        Call("aten::select_copy.int_out", [rows, 0, index, row]),
        Call("aten::neg.out", [row, negated]),
        Call("executorch_prim::et_copy_index.tensor", [stack, negated, index]),
        Call("executorch_prim::add.Scalar", [index, 1, index]),
        Call("executorch_prim::eq.Scalar", [index, 3, is_done]),
        JumpIfFalse(is_done, start),
        Call("executorch_prim::sub.Scalar", [index, 3, index]),
    ]
    old = formats.write(plan(Model({"forward": Method("forward", [rows], [stack], nodes)})))
    x = np.arange(12, dtype=FLOAT).reshape(3, 4)
    assert_gives(old, [x], -x)
    assert_c_says_to_optimize(old)


def with_unplanned_buffer(first):
    """Two methods that each return the negated buffer, flat, and then add their input to it."""
    methods = {}
    for name in "forward", "other":
        x, total, result = Tensor(FLOAT, (2, 2)), Tensor(FLOAT, (2, 2)), Tensor(FLOAT, (4,))
        buffer, flat = (Tensor(FLOAT, shape, data=np.ones(shape, FLOAT), name="cache") for shape in [(2, 2), (4,)])
        viewing = [] if first else [Call("executorch_prim::et_view.default", [buffer, [4], flat])]
        nodes = [
            Call("aten::add.out", [buffer, x, 1, total]),
            *viewing,
            Call("aten::neg.out", [flat, result]),
            Call("aten::copy_", [buffer, total, False]),
        ]
        methods[name] = plan(Model({name: Method(name, [x], [result], nodes)})).methods[name]
        for tensor in () if first else (buffer, flat):
            tensor.data, tensor.state = None, True
    return Model(methods)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("options", ENGINES)
def test_state_with_no_planned_memory_lasts_and_is_shared_by_name(first, options):
    content = formats.write(with_unplanned_buffer(first))
    program, x = pteron.load(content, **options), np.full((2, 2), 2, FLOAT)
    found = [program.run(x, method=name)[0].tolist() for name in ("forward", "other", "forward")]
    assert found == [[-(first + step)] * 4 for step in (0, 2, 4)]
    program.reset()
    assert program.run(x)[0].tolist() == [-first] * 4
    assert_c_says_to_optimize(content)

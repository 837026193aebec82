"""Chains of elementwise calls, which a host runs in one pass."""

import numpy as np
import pytest

import pteron
from pteron import compiler, formats
from pteron.compiler.tile import strips
from pteron.dtypes import BFLOAT16
from pteron.native.library import micro_tables
from support.programs import Builder, check_optimized, operators
from support.random_graphs import RandomGraph

SHAPE = (2, 24, 5, 7)
FUSED = "fused_elementwise"
EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 2.5, 60000]

UNARY = "neg abs floor ceil round sqrt rsqrt reciprocal exp expm1 log log1p sin cos tanh sigmoid erf gelu relu"
LINKS = [
    *(lambda b, x, y, name=name: getattr(b, name)(x) for name in UNARY.split()),
    *(lambda b, x, y, name=name: getattr(b, name)(x, y) for name in ("add", "sub", "mul", "div", "maximum", "minimum")),
    *(lambda b, x, y, name=name: getattr(b, f"{name}_scalar")(x, 0.3) for name in ("add", "rsub", "mul", "div")),
    *(lambda b, x, y, power=power: b.pow_tensor_scalar(x, power) for power in (2, 3, 0.5, -0.5, -1, 1.7)),
    *(
        lambda b, x, y, name=name: b.where_self(getattr(b, f"{name}_tensor")(x, y), x, y)
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    ),
    lambda b, x, y: b.sub(x, y, alpha=0.1),
    lambda b, x, y: b.mul(x, b.constant(np.float32(0.3))),
    lambda b, x, y: b.mul(b.constant(np.float32(0.3)), x),
    lambda b, x, y: b.add(x, b.constant(np.int64(2049))),
    lambda b, x, y: b.gelu(x, approximate="tanh"),
    lambda b, x, y: b.clamp(x, None, 0.3),
    lambda b, x, y: b.hardtanh(x, -0.3, 0.7),
    lambda b, x, y: b.leaky_relu(x, 0.3),
    lambda b, x, y: b.elu(x, 1.1, 0.9, 1.3),
    lambda b, x, y: b.mul(y, b.gt_scalar(x, 0.3)),
    lambda b, x, y: b.masked_fill_scalar(x, b.logical_and(b.gt_scalar(x, 0), b.bitwise_not(b.lt_scalar(x, y is x))), 7),
    lambda b, x, y: b.call("aten::_to_copy.out", b.exp(x), out_dtype=np.float16 if x.dtype == np.float32 else "f4"),
    lambda b, x, y: b.call("aten::_to_copy.out", x, out_dtype=bool),
]


@pytest.fixture
def b():
    return Builder()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BFLOAT16])
def test_a_chain_gives_the_bits_of_its_calls(b, dtype):
    values = b.array((2, 1100))
    values[:, :81] = np.reshape(np.meshgrid(EDGES, EDGES), (2, -1))
    x, y = (b.input(row.astype(dtype)) for row in values)
    results = [link(b, b.mul_scalar(x, 1 + at / 64), y) for at, link in enumerate(LINKS)]
    original = b.pte(*results)
    optimized = compiler.optimize(formats.read(original), within_plan=False)
    assert operators(optimized) == [FUSED] * len(LINKS)
    for table in micro_tables():
        programs = (pteron.load(each, optimize=False, kernels=table) for each in (formats.write(optimized), original))
        for at, (found, expected) in enumerate(zip(*(p.run(*b.sample_inputs()) for p in programs), strict=True)):
            assert found.dtype == expected.dtype
            np.testing.assert_array_equal(found.astype(np.float32), expected.astype(np.float32), f"{at} on {table}")


@pytest.mark.parametrize("order", [(), (0, 2, 3, 1)])
@pytest.mark.parametrize("shape", [(), (7,), (24, 1, 1), (2, 1, 5, 1), (2, 24, 1, 7), SHAPE])
def test_inputs_broadcast_in_any_dim_order(b, shape, order):
    x, scale = b.input(SHAPE, order=order), b.input(shape, order=order)
    assert operators(check_optimized(b, b.add(b.mul(x, scale), x, order=order))) == [FUSED]


@pytest.mark.parametrize("shape", [(1,), (50, 1), (3, 1, 3001), (3001,)])
def test_threads_share_the_strips(b, shape):
    y = b.add(b.mul_scalar(b.input((3, 50, 3001) if shape[-1] > 1 else (90, 50, 7)), 2), b.input(shape))
    (found,) = pteron.load(b.pte(y), threads=3).run(*b.sample_inputs())
    np.testing.assert_array_equal(found, b.samples[y])


def test_a_chain_runs_in_place(b):
    model = check_optimized(b, b.exp(b.neg(b.cumsum(b.input(SHAPE), 0))))
    call = model.methods["forward"].nodes[-1]
    assert call["inputs"][0].place == call["out"].place


def test_dynamic_inputs_may_shrink_and_broadcast(b):
    x, y = (b.input((40, 64), dynamic=True) for _ in range(2))
    shapes = [((40, 64), (40, 64)), ((1, 9), (7, 9)), ((5, 3), (5, 1)), ((0, 3), (1, 3))]
    calls = [[b.array(shape) for shape in pair] for pair in shapes]
    assert operators(check_optimized(b, b.mul(b.tanh(x), y), calls=calls)) == [FUSED]


def test_a_result_that_is_needed_elsewhere_ends_a_chain(b):
    shared = b.exp(b.neg(b.input(SHAPE)))
    model = check_optimized(b, b.sin(b.neg(shared)), b.cumsum(shared, 1))
    assert operators(model) == [FUSED, FUSED, "cumsum"]


def test_work_is_not_repeated_for_a_broadcast(b):
    y = b.relu(b.mul(b.input((3, *SHAPE)), b.sigmoid(b.input(SHAPE))))
    assert operators(check_optimized(b, y)) == ["sigmoid", FUSED]


def test_an_expansion_stays_only_if_it_gives_the_shape(b):
    x, gate, other = b.input(SHAPE), b.input((2, 24, 1, 1)), b.input((2, 24, 1, 1))
    assert operators(check_optimized(b, b.mul(x, b.expand_copy(gate, SHAPE)))) == ["mul"]
    both = b.relu(b.mul(b.expand_copy(other, SHAPE), b.expand_copy(gate, SHAPE)))
    assert operators(check_optimized(b, both)) == ["expand_copy", FUSED]


def test_a_chain_reads_the_parts_of_a_split(b):
    value, gate = b.split_copy_tensor(b.input((2, *SHAPE)), 12, 2)
    assert operators(check_optimized(b, b.mul(value, b.sigmoid(gate)))) == ["split_copy_tensor", FUSED]


@pytest.mark.parametrize("seed", range(64, 72))
def test_random_graphs_keep_their_meaning_with_every_call_in_a_chain(seed, monkeypatch):
    monkeypatch.setattr(strips, "_LEAST_IN_CHAIN", 0)
    monkeypatch.setattr(strips, "_LEAST_ALONE", 0)
    graph = RandomGraph(seed)
    check_optimized(graph.builder, *graph.outputs, calls=graph.calls, tolerance=1e-3)


def test_a_call_is_not_delayed_past_an_update_of_its_input(b):
    state, x = b.state(SHAPE), b.input(SHAPE)
    before = b.exp(state)
    b.copy_inplace(state, b.tanh(b.add(state, x)))
    assert "exp" in operators(check_optimized(b, b.mul(b.neg(before), state)))


def test_a_chain_in_a_loop(b):
    x = b.input(SHAPE)
    start = b.neg(x)
    assert FUSED in operators(check_optimized(b, b.loop(3, x, lambda carry: b.tanh(b.add(carry, start)))))


def test_a_long_chain_is_cut(b):
    y = b.input(SHAPE)
    for _ in range(12):
        y = b.tanh(b.mul_scalar(b.add(y, b.input(SHAPE)), 0.5))
    assert operators(check_optimized(b, y)) == [FUSED] * 2


def test_a_gradient_reads_the_weight_before_its_update(b):
    weight, x = b.state(SHAPE, name="weight"), b.input(SHAPE)
    error = b.sub(b.mul(weight, x), b.input(SHAPE))
    loss = b.mean(b.mul(error, error), None)
    pte = b.pte(loss, gradients={weight: b.mul_scalar(b.mul(error, x), 2)})
    trainers = [pteron.Trainer(pteron.load(pte, optimize=choice), pteron.SGD(0.01)) for choice in (True, False)]
    for _ in range(3):
        np.testing.assert_array_equal(*(trainer.step(*b.sample_inputs())[0] for trainer in trainers))


def test_integers_and_microcontrollers_are_left_alone(b):
    counts, x = b.input(SHAPE, np.int64), b.input(SHAPE)
    assert operators(check_optimized(b, b.neg(b.add(counts, counts)))) == ["add", "neg"]
    assert operators(check_optimized(b, b.exp(b.neg(x)), target="helium")) == ["neg", "exp"]

"""The memory planner, and the checker that vouches for it."""

import contextlib
import itertools
import random

import pytest

import pteron
from pteron import formats
from pteron.compiler.plan import check_plan, lower_bound, plan
from pteron.compiler.plan.checker import PlanError
from pteron.compiler.plan.lifetimes import Buffer
from pteron.compiler.plan.packing import pack, peak
from pteron.ir.graph import Place
from support.programs import Builder, assert_same
from support.random_graphs import RandomGraph


def planned(b, *outputs):
    return plan(b.model(*outputs), in_place=True).methods["forward"]


def test_a_chain_of_elementwise_calls_needs_one_buffer():
    b = Builder()
    method = planned(b, b.exp(b.relu(b.sin(b.input((100,))))))
    assert method.memory[1] == lower_bound(method) == 400


def test_a_residual_needs_two():
    b = Builder()
    x = b.input((100,))
    assert planned(b, b.add(b.exp(b.sin(x)), x)).memory[1] == 800


def test_nothing_is_written_over_another_view_of_an_operand():
    b = Builder()
    x = b.input((4, 4))
    turned = b.view(x, (4, 4))
    turned.order = (1, 0)
    assert planned(b, b.add(x, turned)).memory[1] == 128


@pytest.mark.parametrize("seed", range(10))
def test_buffers_that_live_together_lie_apart(seed):
    rng = random.Random(seed)
    starts = [rng.randrange(60) for _ in range(80)]
    buffers = [Buffer([], 1, rng.choice([0, 4, 100, 5000, 9000]), at, at + rng.randrange(12)) for at in starts]
    offsets, size = pack(buffers, 64)
    assert peak(buffers) <= size <= 1.25 * peak(buffers)
    for (one, start), (other, other_start) in itertools.combinations(zip(buffers, offsets, strict=True), 2):
        if one.first <= other.last and other.first <= one.last and one.size and other.size:
            assert start + one.size <= other_start or other_start + other.size <= start


@pytest.mark.parametrize(
    ("place", "problem"), [(None, "without a place"), (Place(1, 2), "misaligns"), (Place(1, 4096), "past the end")]
)
def test_the_checker_refuses_a_bad_place(place, problem):
    b = Builder()
    method = planned(b, y := b.cumsum(b.input((100,)), 0))
    method.memory[1], y.place = 4096, place
    with pytest.raises(PlanError, match=problem):
        check_plan(method)


def test_the_checker_follows_loops():
    b = Builder()
    x, kept = b.input((4,)), b.input((4,))
    method = planned(b, b.loop(2, x, lambda carry: b.flip(b.add(carry, kept), [0])))
    (flipped,) = [node["out"] for node in method.nodes if getattr(node, "op", "") == "aten::flip.out"]
    flipped.place = kept.place
    with pytest.raises(PlanError, match="overlaps"):
        check_plan(method)


@pytest.mark.parametrize("seed", range(16))
def test_a_plan_that_the_checker_accepts_gives_the_right_answers(seed):
    """Tensors are moved onto each other at random, for as long as the checker lets them."""
    graph, rng = RandomGraph(seed, steps=12), random.Random(seed)
    model = graph.builder.model(*graph.outputs)
    method, reference = model.methods["forward"], pteron.load(formats.write(model), optimize=False)
    placed = [tensor for tensor in method.tensors() if tensor.place]
    for _ in range(40):
        tensor, place = rng.choice(placed), rng.choice(placed).place
        with contextlib.suppress(PlanError):
            tensor.place, place = place, tensor.place
            check_plan(method)
            continue
        tensor.place = place
    moved = pteron.load(formats.write(model), optimize=False)
    for inputs in graph.calls:
        assert_same(moved.run(*inputs), reference.run(*inputs), 0)

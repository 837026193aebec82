"""What the one matcher finds, and what it must not."""

import numpy as np
import pytest

from pteron.ir.matcher import Name, Number, Only, Op, Reshaped, matches_at, rewrite
from pteron.ir.rewriter import Rewriter
from support.programs import Builder

X, Y = Name("x"), Name("y")


@pytest.fixture
def b():
    return Builder()


def found(b, pattern, *outputs):
    """The matches that end in the call which makes the first output."""
    graph = Rewriter(b.model(*outputs).methods["forward"])
    return list(matches_at(graph, graph.producer(outputs[0]), pattern))


def test_a_product_matches_in_either_order(b):
    x = b.input((3,))
    [match] = found(b, X * Op("sigmoid", X), b.mul(b.sigmoid(x), x))
    assert match["x"] is x


def test_a_name_is_the_same_operand_each_time(b):
    assert not found(b, X * Op("sigmoid", X), b.mul(b.sigmoid(b.input((3,))), b.input((3,))))


def test_an_argument_that_is_left_out_must_have_its_default(b):
    x, y = b.input((3,)), b.input((3,))
    scaled = b.add(x, y, alpha=2)
    assert not found(b, X + Y, scaled)
    [match] = found(b, Op("add", X, Y, Number("alpha")), scaled)
    assert (match["x"], match["y"], match["alpha"]) == (x, y, 2)
    assert not found(b, X / Y, b.div_mode(x, y, rounding_mode="floor"))


@pytest.mark.parametrize(("values", "count"), [([3, 3], 1), ([3, 4], 0), ([2, 2], 0)])
def test_a_number_matches_a_tensor_that_is_filled_with_it(b, values, count):
    assert len(found(b, X + 3, b.add(b.input((2,)), b.constant(np.float32(values))))) == count


def test_a_call_whose_input_has_changed_since_does_not_match(b):
    state = b.state((3,))
    gate = b.sigmoid(state)
    b.copy_inplace(state, b.input((3,)))
    assert not found(b, Op("neg", Op("sigmoid", X)), b.neg(gate))


def test_a_call_that_may_fail_is_not_moved_past_an_update_of_state(b):
    rows = b.embedding(b.constant((8, 2)), b.input((3,), np.int64))
    b.copy_inplace(b.state((3,)), b.input((3,)))
    assert not found(b, Op("neg", Op("embedding", ...)), b.neg(rows))


def test_only_and_is_private_see_other_users(b):
    gate = b.sigmoid(b.input((3,)))
    y = b.neg(gate)
    assert found(b, Op("neg", Only(Op("sigmoid", X))), y)[0].is_private()
    assert not found(b, Op("neg", Only(Op("sigmoid", X))), y, gate)
    assert not found(b, Op("neg", Op("sigmoid", X)), y, gate)[0].is_private()


def test_reshapes_are_tried_earliest_first(b):
    x = b.input((2, 3))
    y = b.neg(b.unsqueeze_copy(b.view(x, (6,)), 0))
    assert [match["x"].shape for match in found(b, Op("neg", Reshaped(X)), y)] == [(2, 3), (6,), (1, 6)]


@pytest.mark.parametrize(("shape", "left"), [((3,), ["aten::abs.out"]), ((2, 3), ["aten::neg.out", "aten::mul.out"])])
def test_a_rule_whose_types_do_not_fit_changes_nothing(b, shape, left):
    y = b.mul(b.neg(b.input((3,))), b.constant(np.ones(shape, np.float32)))
    graph = Rewriter(b.model(y).methods["forward"])
    rewrite(graph, (Op("neg", X) * 1, lambda match, new: new.call("aten::abs.out", match["x"], out=match.result)))
    assert [call.op for call in graph.calls()] == left


def test_an_unknown_operator_is_a_mistake_in_the_pattern():
    with pytest.raises(ValueError, match="aten::rleu"):
        Op("rleu", X)

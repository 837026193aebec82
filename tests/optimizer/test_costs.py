"""The lower bound is one for the plan that it is reported beside."""

from itertools import pairwise

import numpy as np

from pteron import formats
from pteron.compiler.costs import costs
from pteron.ir.graph import Call, DelegateCall, Method, Model, Place, Tensor


def cost(node_for, step, size):
    """Of a chain of four tensors of 4 bytes, which take turns in three places that lie `step` apart."""
    tensors = [Tensor(np.dtype(np.float32), (1,), place=Place(1, step * (index % 3))) for index in range(4)]
    nodes = [node_for(*pair) for pair in pairwise(tensors)]
    method = Method("forward", tensors[:1], tensors[-1:], nodes, {1: size})
    return costs(formats.write(Model({"forward": method})))["forward"]


def test_the_tensors_of_delegates_die_too():
    found = cost(lambda x, y: DelegateCall("Backend", b"blob", {}, [x, y]), step=16, size=48)
    assert (found.lower_bound_bytes, found.planned_bytes) == (32, 48)


def test_a_plan_may_be_less_aligned_than_ours():
    found = cost(lambda x, y: Call("aten::flip.out", [x, [0], y]), step=4, size=12)
    assert (found.lower_bound_bytes, found.planned_bytes) == (8, 12)

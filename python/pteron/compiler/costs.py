"""What a program costs to run, in instructions and memory."""

import math
from typing import NamedTuple

from .. import formats, native
from ..errors import Error
from ..formats.tables import Buffer
from ..ir.graph import Method
from .importing import converted
from .plan import ALIGNMENT, lower_bound


class Cost(NamedTuple):
    instructions: int
    planned_bytes: int
    lower_bound_bytes: int  # no plan for these instructions, in this order, needs fewer
    scratch_bytes: int | None  # None if the runtime cannot load the method, for want of a delegate or of its weights


def _lower_bound(method: Method) -> int:
    """At the alignment that the method's own plan has, since the exporter can be asked for less than ours.

    Lifetimes count the results of both branches of a condition, and another planner may overlap those.
    """
    offsets = [tensor.place.offset for tensor in method.tensors() if tensor.place and tensor.nbytes]
    alignment = math.gcd(ALIGNMENT, *offsets, *method.memory.values())
    return min(lower_bound(method, alignment), sum(method.memory.values()))


def costs(program: Buffer, data: Buffer | None = None) -> dict[str, Cost]:
    """The cost of each method that has instructions. Old forms count as they are after their upgrade."""
    if formats.needs_upgrade(program):
        program = converted(program, data)

    def scratch(name: str) -> int | None:
        try:
            return int(native.Method(program, name, data).need.scratch)
        except Error:
            return None

    return {
        name: Cost(len(formats.instructions(method)), sum(method.memory.values()), _lower_bound(method), scratch(name))
        for name, method in formats.read(program, data).methods.items()
        if method.nodes
    }

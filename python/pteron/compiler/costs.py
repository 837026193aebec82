"""What a program costs to run, in instructions and memory."""

from typing import NamedTuple

from .. import formats, native
from ..errors import Error
from ..formats.tables import Buffer
from .plan import lower_bound


class Cost(NamedTuple):
    instructions: int
    planned_bytes: int
    lower_bound_bytes: int  # no plan for these instructions, in this order, needs fewer
    scratch_bytes: int | None  # None if the runtime cannot load the method, for want of a delegate or of its weights


def costs(program: Buffer, data: Buffer | None = None) -> dict[str, Cost]:
    """The cost of each method that has instructions."""

    def scratch(name: str) -> int | None:
        try:
            return int(native.Method(program, name, data).need.scratch)
        except Error:
            return None

    return {
        name: Cost(len(formats.instructions(method)), sum(method.memory.values()), lower_bound(method), scratch(name))
        for name, method in formats.read(program, data).methods.items()
        if method.nodes
    }

"""Facts about a program that cost little to learn: no graph is built, and no constant is touched."""

from typing import NamedTuple

from ..graph import SHARED_MEMORY, Frame
from .aliases import may_share_state
from .reader import ProgramFile, operator_name, planned_memory
from .tables import Buffer


class MethodSummary(NamedTuple):
    name: str
    memory: dict[int, int]  # planned bytes by memory id
    operators: tuple[str, ...]
    backends: tuple[str, ...]  # of its delegates
    shared: tuple[int, ...]  # the memory ids for which all methods must be given the same buffer


def summary(program: Buffer) -> dict[str, MethodSummary]:
    """Each method, by name. Instructions are decoded only if the memory sizes hint at shared state."""
    file = ProgramFile(program)
    tables = file.root.methods
    memories = [planned_memory(table) for table in tables]
    shares = may_share_state(memories) and file.shares_state()
    methods = [
        MethodSummary(
            table.name or "",
            memory,
            tuple(map(operator_name, table.operators)),
            tuple(dict.fromkeys(delegate.backend or "" for delegate in table.delegates)),
            (SHARED_MEMORY,) if shares and len(memory) == SHARED_MEMORY else (),
        )
        for table, memory in zip(tables, memories, strict=True)
    ]
    return {method.name: method for method in methods}


def trace(program: Buffer, method: str, instruction: int) -> tuple[Frame, ...]:
    """The lines of the model's source behind an instruction. It is empty unless the exporter kept them."""
    file = ProgramFile(program)
    traces = [each for table in file.root.methods if table.name == method for c in table.chains for each in c.traces]
    return file.trace(traces[instruction]) if 0 <= instruction < len(traces) else ()

"""Facts about a program that cost little to learn: no graph is built, and no constant is touched."""

import math
from itertools import accumulate
from typing import NamedTuple

from ..ir.graph import SHARED_MEMORY, Frame
from ..manifest import OPERATORS
from .aliases import may_share_state
from .container import BITS16, MAX_RANK, PROGRAM, Container, Flags, is_tflite
from .reader import ProgramFile, containers_of, operator_name, planned_memory
from .tables import Buffer, Table, check, pick
from .upgrades import OPERATORS_WITH_OLD_FORMS, quantizes

XNNPACK = "XnnpackBackend"  # the one delegate that can be imported

_FREE_BYTES, _LARGEST_ELEMENT = 1 << 28, 16


class MethodSummary(NamedTuple):
    name: str
    memory: dict[int, int]  # planned bytes by memory id
    operators: tuple[str, ...]
    backends: tuple[str, ...]  # of its delegates
    shared: tuple[int, ...]  # the memory ids for which all methods must be given the same buffer
    containers: tuple[str, str]  # how PyTorch nested the inputs and the outputs


def _check_used(methods: list[Table], memories: list[dict[int, int]]) -> None:
    """Loading clears all planned memory, so a damaged size must not be taken at its word."""
    planned = sum(size for memory in memories for size in memory.values())
    if planned > _FREE_BYTES:
        values = (value.content for method in methods for value in method.values)
        sizes = (x.sizes for x in values if x.kind == "Tensor" and x.allocation)
        elements = accumulate(math.prod(each[:MAX_RANK]) for each in sizes)
        is_used = any(planned <= _FREE_BYTES + _LARGEST_ELEMENT * len(methods) * count for count in elements)
        check(is_used, f"the file is damaged: it plans {planned:,} bytes of memory, far more than it uses")


def summary(program: Buffer) -> dict[str, MethodSummary]:
    """Each method, by name. Instructions are decoded only if the memory sizes hint at shared state.

    A .tflite has no methods until it is imported.
    """
    if is_tflite(program):
        return {}
    file = ProgramFile(program)
    tables = file.root.methods
    memories = [planned_memory(table) for table in tables]
    _check_used(tables, memories)
    shares = may_share_state(memories) and file.shares_state()
    methods = [
        MethodSummary(
            table.name or "",
            memory,
            tuple(map(operator_name, table.operators)),
            tuple(dict.fromkeys(delegate.backend or "" for delegate in table.delegates)),
            (SHARED_MEMORY,) if shares and len(memory) == SHARED_MEMORY else (),
            containers_of(table),
        )
        for table, memory in zip(tables, memories, strict=True)
    ]
    return {method.name: method for method in methods}


def is_final(program: Buffer) -> bool:
    """Whether the optimizer saved it with all that a host can use."""
    return not is_tflite(program) and Flags.FINAL in Container(program, PROGRAM).flags


def needs_upgrade(program: Buffer) -> bool:
    """Whether the C runtime would refuse a form that can be imported. Instructions are decoded only on a hint."""
    if is_tflite(program):
        return True
    file = ProgramFile(program)
    if any(map(_may_need_upgrade, file.root.methods)):
        file.methods()
    return file.is_upgraded


def _may_need_upgrade(method: Table) -> bool:
    operators = list(map(operator_name, method.operators))
    if OPERATORS_WITH_OLD_FORMS.intersection(operators):
        return True
    values = (value.content for value in method.values)
    if any(map(quantizes, operators)) and any(x.kind == "Tensor" and x.dtype == BITS16 for x in values):
        return True
    return any(x.kind == "Tensor" and not x.allocation and x.extra for x in _updated_values(method, operators))


def _updated_values(method: Table, operators: list[str]) -> list[Table]:
    """The values that its calls change in place."""
    positions = {index: OPERATORS[op].updated for index, op in enumerate(operators) if op in OPERATORS}
    if not any(positions.values()):
        return []
    steps = (instruction.content for chain in method.chains for instruction in chain.instructions)
    calls = (step for step in steps if step.kind == "KernelCall")
    indices = {pick(call.args, at, "argument") for call in calls for at in positions.get(call.operator, ())}
    values = method.values
    return [pick(values, index, "value").content for index in indices]


def trace(program: Buffer, method: str, instruction: int) -> tuple[Frame, ...]:
    """The lines of the model's source behind an instruction. It is empty unless the exporter kept them."""
    file = ProgramFile(program)
    traces = [each for table in file.root.methods if table.name == method for c in table.chains for each in c.traces]
    return file.trace(traces[instruction]) if 0 <= instruction < len(traces) else ()

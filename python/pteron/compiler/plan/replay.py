"""Prove the plan of a tiled method, in which a part of one tensor may lie over a part of another.

Such a method has no jumps, so it is enough to run through it once, and to note whose bytes lie at each address.
"""

from collections.abc import Iterable

import numpy as np

from ...ir.graph import Call, Method, Place, Tensor, View, reads, tensors_in, writes
from .shrinking import shrinks_over


def find_fault(method: Method) -> str | None:
    """What is wrong with the plan, given that each view lies where its source does."""
    memory = _Memory(method)
    states = [tensor for tensor in method.tensors() if tensor.state]
    memory.write([*states, *tensors_in(method.inputs)])
    for position, call in enumerate(method.nodes):
        if not isinstance(call, Call):
            continue
        if not memory.read(tensors_in(reads(call))):
            return f"overwrites what node {position} reads"
        if _writes_over_an_operand(call):
            return f"overlaps two operands of node {position}"
        memory.write(tensors_in(writes(call)))
    return None if memory.read([*states, *tensors_in(method.outputs)]) else "overwrites an output or state"


def _bounds(tensor: Tensor) -> tuple[Place, Place]:
    assert tensor.place
    return tensor.place, Place(tensor.place.memory, tensor.place.offset + tensor.nbytes)


def _placed(tensors: Iterable[Tensor]) -> list[Tensor]:
    return [tensor for tensor in tensors if tensor.place and tensor.nbytes]


def _writes_over_an_operand(call: Call) -> bool:
    """Only the first output may, where the manifest lets it and the two start at one place."""
    allowed = call.operator.flags.get("overlay", "").split(",")
    operands = [(name, x) for name, operand in call.named.items() for x in _placed(tensors_in(operand))]
    outputs = {argument.name for argument in call.operator.outputs}
    for at, (output, result) in enumerate(operands):
        for name, other in operands[:at] if output in outputs else ():
            (start, end), (other_start, other_end) = _bounds(result), _bounds(other)
            fits = result.layout == other.layout or shrinks_over(call, other)
            is_twin = result is call.result and result.place == other.place and fits
            if start < other_end and other_start < end and not (is_twin and name in allowed):
                return True
    return False


class _Memory:
    """Addresses are cut into cells wherever a tensor starts or ends."""

    def __init__(self, method: Method) -> None:
        tensors = _placed(method.tensors())
        self.sources = {node.result: node.source for node in method.nodes if isinstance(node, View)}
        self.cells = {place: at for at, place in enumerate(sorted({end for x in tensors for end in _bounds(x)}))}
        self.numbers = {tensor: number for number, tensor in enumerate(tensors)}
        self.holders = np.full(len(self.cells), -1)
        self.written: set[int] = set()

    def _locate(self, tensor: Tensor) -> tuple[int, range]:
        """The number of the tensor that owns its bytes, and its cells."""
        start, end = _bounds(tensor)
        while tensor in self.sources:
            tensor = self.sources[tensor]
        return self.numbers[tensor], range(self.cells[start], self.cells[end])

    def write(self, tensors: Iterable[Tensor]) -> None:
        for owner, cells in map(self._locate, _placed(tensors)):
            self.holders[cells.start : cells.stop] = owner
            self.written.add(owner)

    def read(self, tensors: list[Tensor]) -> bool:
        """Whether they are intact. What was never written is a kernel's scratch, which the kernel then writes."""
        located = {tensor: self._locate(tensor) for tensor in _placed(tensors)}
        self.write([tensor for tensor, (owner, _) in located.items() if owner not in self.written])
        return all((self.holders[cells.start : cells.stop] == owner).all() for owner, cells in located.values())

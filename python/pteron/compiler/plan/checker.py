"""Prove that no two live tensors overlap.

This shares no reasoning with the planner, which works on intervals. Here a tensor is live at a point if some
path from the start has touched it, and some path onward reads it before overwriting it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...errors import Error
from ...ir.graph import (
    Call,
    JumpIfFalse,
    Label,
    Method,
    Move,
    Node,
    Operand,
    Tensor,
    View,
    is_opaque,
    is_rebinding,
    is_tiled,
    reads,
    tensors_in,
    writes,
)
from ...manifest import OPERATORS
from .replay import find_fault
from .shrinking import shrinks_over


class PlanError(Error):
    """A memory plan would give wrong answers."""


class _Step(NamedTuple):
    node: Node | None  # None stands for setting the inputs, and for reading the outputs
    used: set[Tensor]
    written: set[Tensor]
    replaced: set[Tensor]  # written whole


def check_plan(method: Method) -> None:
    checker = _Checker(method)
    checker.check_places()
    if is_tiled(method):
        fault = find_fault(method)
        checker.require(fault is None, str(fault))
    else:
        checker.run()


def _range(tensor: Tensor) -> tuple[int, int, int]:
    assert tensor.place
    return tensor.place.memory, tensor.place.offset, tensor.place.offset + tensor.nbytes


class _Checker:
    def __init__(self, method: Method) -> None:
        self.method = method
        self.sources: dict[Tensor, list[Tensor]] = defaultdict(list)
        self.aliases: set[Tensor] = set()  # tensors with no memory of their own
        self.owners_of: dict[Tensor, set[Tensor]] = {}
        self.ranges: list[tuple[int, int, int]] = []  # of the live tensors, in order
        self.live: set[Tensor] = set()
        for node in method.nodes:
            if isinstance(node, View) or is_rebinding(node):
                for result in tensors_in(writes(node)):
                    self.sources[result] += tensors_in(reads(node))
                    if not isinstance(node, Move):
                        self.aliases.add(result)

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise PlanError(f"{self.method.name}: the memory plan {problem}")

    def owners(self, operand: Operand) -> set[Tensor]:
        """The planned tensors whose memory the operand may be in."""
        found: set[Tensor] = set()
        for tensor in tensors_in(operand):
            if tensor not in self.owners_of:
                reached, pending = {tensor}, [tensor]
                while pending:
                    new = set(self.sources.get(pending.pop(), ())) - reached
                    reached |= new
                    pending += new
                self.owners_of[tensor] = {x for x in reached if x.place and x.nbytes and x not in self.aliases}
            found |= self.owners_of[tensor]
        return found

    def step(self, node: Node | None, used: Operand, results: Operand) -> _Step:
        tensors = tensors_in(results)
        if node and is_rebinding(node):
            return _Step(node, self.owners(used), self.owners(tensors) & set(tensors), set())
        whole = {x for x in tensors if x not in self.sources}
        return _Step(node, self.owners(used), self.owners(tensors), whole)

    def run(self) -> None:
        method = self.method
        states = self.owners([tensor for tensor in method.tensors() if tensor.state])
        blocks, starts = [[self.step(None, [], method.inputs)]], {}
        for node in method.nodes:
            if isinstance(node, Label):
                starts[node] = len(blocks)
                blocks.append([])
            elif not isinstance(node, View):
                blocks[-1].append(self.step(node, reads(node), writes(node)))
                if isinstance(node, JumpIfFalse):
                    blocks.append([])
        blocks[-1].append(self.step(None, method.outputs, []))
        edges = [(index, index + 1) for index in range(len(blocks) - 1)]
        ends = [(index, block[-1].node) for index, block in enumerate(blocks) if block]
        edges += [(index, starts[node.target]) for index, node in ends if isinstance(node, JumpIfFalse)]
        touched_before, needed_after = _data_flow(blocks, sorted(edges))
        self.add(states)
        for block, before, after in zip(blocks, touched_before, needed_after, strict=True):
            self.check_block(block, before, after, states)

    def check_places(self) -> None:
        for tensor in self.method.tensors():
            if tensor.place is None:
                is_free = tensor.constant or tensor.supplied or tensor in self.aliases or not tensor.nbytes
                self.require(is_free, "leaves a tensor without a place")
            elif tensor.nbytes:
                memory, start, end = _range(tensor)
                self.require(start >= 0 and end <= self.method.memory.get(memory, 0), "puts a tensor past the end")
                self.require(start % tensor.dtype.alignment == 0, "misaligns a tensor")
        for view in self.method.nodes:
            if isinstance(view, View) and view.source.place and view.result.nbytes:
                memory, start, _ = _range(view.source)
                is_inside = 0 <= view.offset <= view.source.nbytes - view.result.nbytes
                self.require(is_inside and view.result.place == (memory, start + view.offset), "moves a view")

    def check_block(self, block: list[_Step], before: set[Tensor], after: set[Tensor], states: set[Tensor]) -> None:
        """Walk backwards, with the ranges of all that is live."""
        births: dict[Tensor, int] = {}
        for index, step in enumerate(block):
            for tensor in (step.used | step.written) - before:
                births.setdefault(tensor, index)
        self.add(tensor for tensor in after if tensor in before or tensor in births)
        for index, step in reversed(list(enumerate(block))):
            self.add(step.written)
            overlaid = self.overlaid(step)
            self.add(step.used - overlaid)
            born = {tensor for tensor in step.used | step.written if births.get(tensor) == index}
            self.discard((born | (step.replaced - step.used)) - states)
            self.add(overlaid - born)
        self.discard(self.live - states)

    def overlaid(self, step: _Step) -> set[Tensor]:
        """The input that the call rightly overwrites with its first output."""
        call = step.node
        if not isinstance(call, Call) or is_opaque(call) or "overlay" not in OPERATORS[call.op].flags:
            return set()
        operator = OPERATORS[call.op]
        result, safe, unsafe = call[operator.outputs[0].name], set(), set()
        for argument, operand in zip(operator.inputs, call.args, strict=False):
            for tensor in tensors_in(operand):
                is_twin = isinstance(result, Tensor) and _layout(tensor) == _layout(result)
                is_twin = is_twin or (shrinks_over(call, tensor) and tensor.place == result.place)
                if is_twin and argument.name in operator.flags["overlay"].split(","):
                    safe |= self.owners(tensor)
                else:
                    unsafe |= self.owners(tensor)
        return safe - unsafe - step.written

    def add(self, tensors: Iterable[Tensor]) -> None:
        for tensor in set(tensors) - self.live:
            memory, start, end = new = _range(tensor)
            index = bisect_left(self.ranges, new)
            for other in self.ranges[max(index - 1, 0) : index + 1]:
                is_apart = other[0] != memory or other[2] <= start or end <= other[1]
                self.require(is_apart, f"overlaps two live tensors at byte {max(start, other[1])} of memory {memory}")
            self.ranges.insert(index, new)
            self.live.add(tensor)

    def discard(self, tensors: set[Tensor]) -> None:
        for tensor in tensors & self.live:
            del self.ranges[bisect_left(self.ranges, _range(tensor))]
            self.live.remove(tensor)


def _layout(tensor: Tensor) -> tuple[object, ...]:
    return tensor.place, tensor.dtype, tensor.shape, tensor.order


def _data_flow(blocks: list[list[_Step]], edges: list[tuple[int, int]]) -> tuple[list[set[Tensor]], list[set[Tensor]]]:
    """For each block, what may have been touched before it, and what may be needed after it."""
    needs: list[set[Tensor]] = [set() for _ in blocks]
    replaces: list[set[Tensor]] = [set() for _ in blocks]
    for block, needed, replaced in zip(blocks, needs, replaces, strict=True):
        for step in block:
            needed |= step.used - replaced
            replaced |= step.replaced
    crossing = set().union(*needs)  # nothing else is live between blocks
    touches = [{x for step in block for x in step.used | step.written} & crossing for block in blocks]
    before: list[set[Tensor]] = [set() for _ in blocks]
    after: list[set[Tensor]] = [set() for _ in blocks]
    count = -1
    while count != (count := sum(map(len, before + after))):
        for source, target in edges:
            before[target] |= before[source] | touches[source]
        for source, target in reversed(edges):
            after[source] |= needs[target] | (after[target] - replaces[target])
    return before, after

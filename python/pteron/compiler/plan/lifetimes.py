"""Which blocks of memory a method needs, and for how long."""

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...ir.flow import Flow, Storage
from ...ir.graph import Call, Tensor, is_opaque, is_rebinding, is_tiled, reads, tensors_in, writes
from ...manifest import OPERATORS
from .shrinking import shrinks_over


class Part(NamedTuple):
    """Some bytes of a buffer, and the positions between which they are live."""

    start: int
    stop: int
    first: int
    last: int


@dataclass(eq=False)
class Buffer:
    """The memory of one tensor, or of a chain of them that each overwrite the one before."""

    tensors: list[Tensor]
    memory: int
    size: int
    first: int
    last: int
    parts: list[Part] = field(default_factory=list)  # only if some of its bytes live less long than others

    def live_parts(self) -> list[Part]:
        return self.parts or [Part(0, self.size, self.first, self.last)]

    def hand_on(self, successor: "Buffer") -> None:
        """Its first bytes live on as those of a buffer that is born as it dies. The rest are free from then on."""
        head, *rest = self.live_parts()
        freed = [head._replace(start=successor.size)] if successor.size < head.stop else []
        if freed or rest:
            self.parts = [head._replace(stop=successor.size, last=successor.last), *freed, *rest]
        self.tensors += successor.tensors
        self.last = successor.last


def may_overlay(call: Call, source: Tensor, result: Tensor) -> bool:
    """Whether the manifest lets the call write `result` over its input `source`."""
    operator = OPERATORS[call.op]
    allowed = operator.flags.get("overlay", "").split(",")
    names = [x.name for x, operand in zip(operator.inputs, call.args, strict=False) if source in tensors_in(operand)]
    if not names or not set(names) <= set(allowed) or call[operator.outputs[0].name] is not result:
        return False
    # Equal bounds are equal shapes only if nothing can be broadcast.
    may_broadcast = source.dynamic and any(x is not source and math.prod(x.shape) > 1 for x in tensors_in(reads(call)))
    return (source.layout == result.layout and not may_broadcast) or shrinks_over(call, source)


def find_buffers(flow: Flow, in_place: bool) -> list[Buffer]:
    method = flow.method
    viewing = {x for node in method.nodes if isinstance(node, Call) and is_rebinding(node) for x in writes(node)}
    buffers: dict[Storage, list[Buffer]] = {}
    for tensor in method.tensors():
        if (
            tensor.constant
            or tensor.supplied
            or tensor.shared
            or tensor in viewing
            or flow.root(tensor)[0] is not tensor
        ):
            continue
        first, last = flow.lifetime(tensor)
        buffer = Buffer([tensor], tensor.place.memory if tensor.place else 1, tensor.nbytes, min(first, last), last)
        buffers.setdefault(flow.storage(tensor), []).append(buffer)
    if in_place:
        for node in method.nodes:
            if isinstance(node, Call) and not is_opaque(node) and "overlay" in OPERATORS[node.op].flags:
                _overlay(flow, node, buffers)
    found = list(dict.fromkeys(buffer for group in buffers.values() for buffer in group))
    if is_tiled(method):
        _find_parts(flow, found)
    return found


def _find_parts(flow: Flow, buffers: list[Buffer]) -> None:
    """A byte lives from the first call that touches it to the last, so a tensor's rows are freed as they are used."""
    method, touches = flow.method, defaultdict[Tensor, list[Part]](list)
    calls = [(flow.position[node], node.args) for node in method.nodes if isinstance(node, Call)]
    for position, operands in (-1, method.inputs), *calls, (flow.end, method.outputs):
        for tensor in tensors_in(operands):
            root, start = flow.root(tensor)
            touches[root].append(Part(start, start + tensor.nbytes, position, position))
    for buffer in buffers:
        if not any(tensor.state for tensor in buffer.tensors):
            parts = _merged([touch for tensor in buffer.tensors for touch in touches[tensor]])
            buffer.parts = parts if len(parts) > 1 else []


def _merged(touches: list[Part]) -> list[Part]:
    """Parts that do not overlap, each of which lives through all that touch it."""
    bounds = sorted({bound for touch in touches for bound in (touch.start, touch.stop)})
    positions: list[list[int]] = [[] for _ in bounds[1:]]
    for touch in touches:
        for each in positions[bisect_left(bounds, touch.start) : bisect_left(bounds, touch.stop)]:
            each.append(touch.first)
    spans = zip(pairwise(bounds), positions, strict=True)
    return [Part(start, stop, min(each), max(each)) for (start, stop), each in spans if each]


def _overlay(flow: Flow, call: Call, buffers: dict[Storage, list[Buffer]]) -> None:
    """Hand the buffer of an input that dies in this call on to its first output."""

    def sole_buffer(tensor: Tensor) -> Buffer | None:
        group = buffers.get(flow.storage(tensor), [])
        is_moved = any(flow.is_rebound(each) for buffer in group for each in buffer.tensors[-1:])
        is_whole = len(group) == 1 and group[0].tensors[-1].nbytes == tensor.nbytes
        return group[0] if is_whole and not is_moved else None

    result, position = call[OPERATORS[call.op].outputs[0].name], flow.position[call]
    new = sole_buffer(result) if isinstance(result, Tensor) else None
    if new is None or new.first != position:
        return
    sources = tensors_in(reads(call))
    for source in sources:
        old = sole_buffer(source)
        if old is None or old is new or old.last != position or old.memory != new.memory:
            continue
        is_alone = all(other is source or flow.storage(other) is not flow.storage(source) for other in sources)
        if is_alone and may_overlay(call, source, result):
            old.hand_on(new)
            buffers[flow.storage(result)] = [old]
            return


def live_bytes(flow: Flow) -> list[int]:
    """The memory in use at each position, working in place."""
    changes = [0] * (flow.end + 2)
    for buffer in find_buffers(flow, in_place=True):
        for start, stop, first, last in buffer.live_parts():
            changes[max(first, 0)] += stop - start
            changes[last + 1] -= stop - start
    return list(accumulate(changes))

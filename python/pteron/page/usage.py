"""Where a method's bytes go: which tensor holds which memory when, and which constants each step reads."""

from bisect import bisect_left
from typing import NamedTuple

from .. import formats
from ..compiler.plan.lifetimes import find_buffers
from ..ir.flow import Flow
from ..ir.graph import Call, DelegateCall, Method, Node, Tensor, Value, View, reads, tensors_in, writes
from ..runner.inputs import declared_text


class Block(NamedTuple):
    """A tensor's memory. Addresses count the planned memories end to end, and steps are instructions."""

    label: str
    role: str  # input, output, state or activation
    address: int
    size: int
    first: int
    last: int


class Step(NamedTuple):
    name: str
    result: str
    sources: list[int]  # the steps whose results it reads
    flash: int  # the constants that it is the first to read
    live: int  # the planned bytes in use while it runs


class Usage(NamedTuple):
    blocks: list[Block]
    steps: list[Step]
    constants: list[tuple[str, int]]
    planned: int


def usage(method: Method) -> Usage:
    blocks, nodes = _blocks(method), formats.instructions(method)
    numbers = {node: number for number, node in enumerate(nodes)}
    live = _live_bytes(blocks, len(nodes))
    makers: dict[Value, int] = {}
    constants: dict[Tensor, str] = {}
    steps = []
    for node in method.nodes:
        if isinstance(node, View) and node.source in makers:
            makers[node.result] = makers[node.source]
        if (number := numbers.get(node)) is None:
            continue
        new = {tensor for tensor in tensors_in(reads(node)) if tensor.constant and tensor not in constants}
        constants |= {tensor: _label(tensor, f"read by {number} {_name(node)}") for tensor in new}
        sources = sorted({makers[value] for value in reads(node) if value in makers})
        result = ", ".join(map(declared_text, writes(node)))
        steps.append(Step(_name(node), result, sources, sum(tensor.nbytes for tensor in new), live[number]))
        makers |= dict.fromkeys(writes(node), number)
    return Usage(blocks, steps, [(label, x.nbytes) for x, label in constants.items()], sum(method.memory.values()))


def _name(node: Node) -> str:
    if isinstance(node, Call):
        return node.op.removeprefix("aten::").removesuffix(".out")
    return node.backend if isinstance(node, DelegateCall) else type(node).__name__


def _label(tensor: Tensor, otherwise: str) -> str:
    return f"{declared_text(tensor)}, {tensor.name or otherwise}"


def _blocks(method: Method) -> list[Block]:
    flow, nodes = Flow(method), formats.instructions(method)
    positions = [flow.position[node] for node in nodes]

    def step(position: int) -> int:
        return max(0, min(bisect_left(positions, position), len(nodes) - 1))

    spans = [(buffer.tensors[0], buffer.first, buffer.last) for buffer in find_buffers(flow, in_place=False)]
    spans += [(tensor, -1, flow.end) for tensor in method.tensors() if tensor.shared and tensor.state]
    blocks = []
    for tensor, first, last in spans:
        if tensor.place and tensor.nbytes:
            role = "state" if tensor.state else "input" if first < 0 else "output" if last == flow.end else "activation"
            origin = f"from {step(first)} {_name(nodes[step(first)])}" if 0 <= first < flow.end and nodes else role
            base = sum(size for memory, size in method.memory.items() if memory < tensor.place.memory)
            where = base + tensor.place.offset, tensor.nbytes, step(first), step(last)
            blocks.append(Block(_label(tensor, origin), role, *where))
    return blocks


def _live_bytes(blocks: list[Block], count: int) -> list[int]:
    """Bytes that two tensors share, as when one overwrites the other in place, count once."""
    totals, ends = [0] * count, [0] * count
    for block in sorted(blocks, key=lambda block: block.address):
        for step in range(block.first, min(block.last + 1, count)):
            end = max(ends[step], block.address + block.size)
            totals[step] += end - max(ends[step], block.address)
            ends[step] = end
    return totals

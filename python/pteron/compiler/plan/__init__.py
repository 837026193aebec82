"""Give each tensor a place in planned memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...ir.flow import Flow
from ...ir.graph import SHARED_MEMORY, Call, Method, Model, Place, Tensor, is_opaque, is_rebinding
from .checker import check_plan
from .lifetimes import Buffer, find_buffers
from .packing import ALIGNMENT, CACHE_LINE, pack, peak, round_up

__all__ = ["ALIGNMENT", "CACHE_LINE", "check_plan", "lower_bound", "place_shared_state", "plan", "plan_method"]


def plan(model: Model, *, in_place: bool = False, large_alignment: int = ALIGNMENT) -> Model:
    """Set the places and memory sizes of `model`, and return it. A method with opaque nodes keeps its plan."""
    methods = list(model.methods.values())
    place_shared_state(methods)
    for method in methods:
        if not (any(map(is_opaque, method.nodes)) and any(x.place and not x.shared for x in method.tensors())):
            plan_method(method, in_place=in_place, large_alignment=large_alignment)
    return model


def place_shared_state(methods: Sequence[Method]) -> None:
    """State that several methods use goes in a memory of its own. What is already there stays where it is."""
    users = Counter(tensor for method in methods for tensor in method.tensors())
    shared = [tensor for tensor, count in users.items() if tensor.state and (tensor.shared or count > 1)]
    sharing = [method for method in methods if not set(shared).isdisjoint(method.tensors())]
    size = max((m.memory.get(SHARED_MEMORY, 0) for m in sharing if any(x.shared for x in m.tensors())), default=0)
    for tensor in shared:
        if not (tensor.shared and tensor.place):
            tensor.shared, tensor.place = True, Place(SHARED_MEMORY, round_up(size))
            size = round_up(size) + round_up(tensor.nbytes)
    for method in methods:
        if method in sharing or (shared and SHARED_MEMORY in method.memory):
            method.memory = {1: 0} | method.memory | {SHARED_MEMORY: size}


def plan_method(method: Method, *, in_place: bool = False, large_alignment: int = ALIGNMENT) -> Method:
    """Plan all but shared state. A tensor that has a place stays in its memory id."""
    flow = Flow(method)
    is_known = not any(map(is_opaque, method.nodes))
    buffers = find_buffers(flow, in_place and is_known)
    if not is_known:  # an opaque node may keep using its arguments
        buffers = [replace(buffer, first=-1, last=flow.end) for buffer in buffers]
    banks = _by_memory(buffers)
    has_shared = any(tensor.shared for tensor in method.tensors())
    kept = {SHARED_MEMORY: method.memory[SHARED_MEMORY]} if has_shared else {}
    method.memory = dict.fromkeys(range(1, max([*banks, *kept], default=0) + 1), 0) | kept
    for memory, buffers in banks.items():
        offsets, method.memory[memory] = pack(buffers, large_alignment)
        for buffer, offset in zip(buffers, offsets, strict=True):
            for tensor in buffer.tensors:
                tensor.place = Place(memory, offset)
    _place_aliases(flow)
    check_plan(method)
    return method


def lower_bound(method: Method, alignment: int = ALIGNMENT) -> int:
    """The bytes that are live at once, working in place: no plan for this order of instructions needs fewer."""
    shared = sum(round_up(tensor.nbytes, alignment) for tensor in method.tensors() if tensor.shared)
    banks = _by_memory(find_buffers(Flow(method), in_place=True))
    return shared + sum(peak(buffers, alignment) for buffers in banks.values())


def _by_memory(buffers: list[Buffer]) -> dict[int, list[Buffer]]:
    banks: dict[int, list[Buffer]] = {}
    for buffer in buffers:
        banks.setdefault(buffer.memory, []).append(buffer)
    return banks


def _place_aliases(flow: Flow) -> None:
    def place_of(tensor: Tensor) -> Place | None:
        root, offset = flow.root(tensor)
        return None if root.constant else root.place and Place(root.place.memory, root.place.offset + offset)

    for node in flow.method.nodes:
        if isinstance(node, Call) and is_rebinding(node):
            source, result = node["self"], node["out"]
            result.place = place_of(source) if result.nbytes <= source.nbytes and not result.supplied else None
    for tensor in flow.method.tensors():
        tensor.place = place_of(tensor)

"""Find what a file says only through offsets: which tensors are views, which are state, and which are shared.

The method is replayed on a map of who last wrote each byte. A tensor that is read without having been
written is a view of the tensor that holds its bytes, or state if none does. A tensor that was written over
part of another, which is then read, is a view of that other: it updated it in place.

In a tiled method, a call may read the end of one band and the start of the next. Those are then views of a tensor that
the file does not name.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..ir.graph import (
    SHARED_MEMORY,
    Call,
    JumpIfFalse,
    Label,
    Method,
    Node,
    Place,
    Tensor,
    View,
    is_opaque,
    is_rebinding,
    operands,
    reads,
    tensors_in,
    writes,
)
from ..manifest import OPERATORS
from .tables import check

Declared = tuple[Method, list[Tensor]]

# These take their target as an input, but may be the first to give it a value.
_FILLING = ("aten::copy_", "executorch_prim::et_copy_index.tensor")


def find_aliases(methods: list[Declared], may_be_tiled: bool) -> dict[str, Method]:
    """The methods with their views and state explicit."""
    shared = _state_roots(shared_tensors(methods))
    for root in shared.values():
        root.shared = True
    twins = {tensor: root for tensor, root in shared.items() if _layout(tensor) == _layout(root)}
    result = {}
    for method, declared in methods:
        if twins:
            method = method.map_values(lambda value: twins.get(value, value))  # type: ignore[arg-type]
        result[method.name] = _Replay(method, declared, shared, may_be_tiled).run()
    return result


def may_share_state(memories: Iterable[dict[int, int]]) -> bool:
    """Whether several methods end with the memory that the exporter adds for shared state."""
    sizes = [memory[SHARED_MEMORY] for memory in memories if len(memory) == SHARED_MEMORY]
    return len(sizes) > 1 and len(set(sizes)) == 1 and sizes[0] > 0


def shared_tensors(methods: list[Declared]) -> list[Tensor]:
    """The tensors in the shared memory. There are none if that id holds activations, as another RAM bank does."""
    if not may_share_state(method.memory for method, _ in methods):
        return []
    tensors = [x for _, declared in methods for x in declared if _is_placed(x) and _start(x).memory == SHARED_MEMORY]
    unmarked = {x for group in _overlapping(tensors) if not any(each.state for each in group) for x in group}
    for method, _ in methods:
        calls = [node for node in method.nodes if isinstance(node, Call) and not is_rebinding(node)]
        results = [x for call in calls if not is_opaque(call) for x in set(writes(call)) - set(reads(call))]
        if unmarked.intersection(tensors_in([method.inputs, results])):
            return []
    return tensors


def _filled(node: Node) -> list[Tensor]:
    """The inputs whose old bytes the node does not need. Cortex-M operators take their scratch as an input."""
    if not isinstance(node, Call) or is_opaque(node):
        return []
    pairs = zip(OPERATORS[node.op].arguments, node.args, strict=True)
    scratch = [operand for argument, operand in pairs if argument.name.endswith("scratch")]
    return tensors_in(node.args[0] if node.op in _FILLING else scratch)


def _not_always_filled(method: Method) -> set[Tensor]:
    """The targets of `copy_` that can be read after a jump past every write to them. Their old bytes are needed."""
    targets = {node["self"] for node in method.nodes if isinstance(node, Call) and node.op == "aten::copy_"}
    unset, found = set(targets), set[Tensor]()
    unset_at: dict[Label, set[Tensor]] = defaultdict(set)
    for node in method.nodes:
        if isinstance(node, Label):
            unset |= unset_at[node]
        found |= unset.intersection(tensors_in(reads(node))).difference(_filled(node))
        unset.difference_update(writes(node))
        if isinstance(node, JumpIfFalse):
            unset_at[node.target] |= unset
            unset = set() if node.condition is False else unset
    return found | unset.intersection(tensors_in(method.outputs))


def _layout(tensor: Tensor) -> tuple[object, ...]:
    return tensor.place, tensor.dtype, tensor.shape, tensor.order


def _is_placed(tensor: Tensor) -> bool:
    return tensor.place is not None and tensor.nbytes > 0


def _start(tensor: Tensor) -> Place:
    assert tensor.place
    return tensor.place


def _end(tensor: Tensor) -> Place:
    memory, offset = _start(tensor)
    return Place(memory, offset + tensor.nbytes)


def _contains(outer: Tensor, inner: Tensor) -> bool:
    return _start(outer) <= _start(inner) and _end(inner) <= _end(outer)


def _span(tensors: list[Tensor]) -> Tensor:
    """The bytes from the first of these tensors to the last."""
    start, end = min(map(_start, tensors)), max(map(_end, tensors))
    return Tensor(np.dtype(np.uint8), (end.offset - start.offset,), place=start)


def _overlapping(tensors: list[Tensor]) -> list[list[Tensor]]:
    """The tensors in groups that share no byte with each other."""
    groups: list[list[Tensor]] = []
    end = Place(-1, 0)
    for tensor in sorted(tensors, key=_start):
        if _start(tensor) >= end:
            groups.append([])
        groups[-1].append(tensor)
        end = max(end, _end(tensor))
    return groups


def _state_roots(tensors: list[Tensor]) -> dict[Tensor, Tensor]:
    """For each of these tensors, the state that spans it and all that overlap it."""
    roots = {}
    for group in _overlapping(tensors):
        whole = _span(group)
        spanning = [tensor for tensor in group if tensor.nbytes == whole.nbytes]
        root = max(spanning, key=_has_first_value, default=whole)
        check(_has_first_value(root) or not any(map(_has_first_value, group)), "state shares its planned memory")
        for tensor in group:
            roots[tensor] = root
            if tensor is not root:
                tensor.state, tensor.external, tensor.data, tensor.name = False, False, None, ""
        root.state = True
    return roots


def _has_first_value(tensor: Tensor) -> bool:
    return tensor.data is not None or tensor.external


class _Owners:
    """Who last wrote each byte. Range i starts at bounds[i] and ends at the next bound."""

    def __init__(self) -> None:
        self.bounds = [Place(-1, 0)]
        self.owners: list[Tensor | None] = [None]

    def under(self, tensor: Tensor) -> list[Tensor | None]:
        return self.owners[bisect_right(self.bounds, _start(tensor)) - 1 : bisect_left(self.bounds, _end(tensor))]

    def claim(self, tensor: Tensor) -> None:
        start, end = _start(tensor), _end(tensor)
        first, last = bisect_left(self.bounds, start), bisect_right(self.bounds, end)
        self.owners[first:last] = [tensor, self.owners[last - 1]]
        self.bounds[first:last] = [start, end]


class _Replay:
    def __init__(
        self, method: Method, declared: list[Tensor], shared: dict[Tensor, Tensor], may_be_tiled: bool
    ) -> None:
        self.method, self.may_be_tiled = method, may_be_tiled
        rebound = {x for node in method.nodes if isinstance(node, Call) and is_rebinding(node) for x in writes(node)}
        own = [tensor for tensor in declared if _is_placed(tensor) and tensor not in shared]
        for tensor in filter(rebound.__contains__, own):  # these carry their source's marks
            tensor.state, tensor.external, tensor.data = False, False, None
        own = [tensor for tensor in own if tensor not in rebound]
        self.groups = {tensor: group for group in _overlapping(own) for tensor in group}
        self.parents = {tensor: shared[tensor] for tensor in declared if tensor in shared and tensor not in rebound}
        self.owners = _Owners()
        self.written: set[Tensor] = set()
        for tensor in own:
            if tensor.state and tensor in self.groups:
                self._keep_as_state(tensor)

    def run(self) -> Method:
        for tensor in tensors_in(self.method.inputs):
            self._write(tensor)
        kept = _not_always_filled(self.method)
        for node in self.method.nodes:
            filled = set(_filled(node)) - kept
            for tensor in tensors_in(reads(node)):
                is_new = tensor in self.groups and tensor not in self.written
                if is_new and (tensor in filled or (is_opaque(node) and not self._has_twin(tensor))):
                    self._write(tensor)
                self._read(tensor)
            for tensor in tensors_in(writes(node)):
                self._write(tensor)
        for tensor in tensors_in(self.method.outputs):
            self._read(tensor)
        self._insert_views()
        return self.method

    def _root(self, tensor: Tensor) -> Tensor:
        root = tensor
        while self.parents.get(root, root) is not root:
            root = self.parents[root]
        if tensor in self.parents:
            self.parents[tensor] = root
        return root

    def _keep_as_state(self, tensor: Tensor) -> None:
        """State keeps its bytes to itself, so all that overlaps it is a view of it, and needs no more tracking."""
        group = self.groups[tensor]
        self.parents |= _state_roots(group)
        for member in group:
            del self.groups[member]

    def _has_twin(self, tensor: Tensor) -> bool:
        """An opaque node does not say which arguments it writes. One that exactly covers a result is a view."""
        owner, *others = self.owners.under(tensor)
        return owner is not None and not others and (owner.dtype, owner.nbytes) == (tensor.dtype, tensor.nbytes)

    def _write(self, tensor: Tensor) -> None:
        if tensor in self.groups:
            self.written.add(tensor)
            self.owners.claim(tensor)

    def _read(self, tensor: Tensor) -> None:
        if tensor not in self.groups:
            return
        owners = self.owners.under(tensor)
        if None in owners:
            self._keep_as_state(tensor)
            return
        oldest_first = (tensor, *owners) if tensor in self.written else (*owners, tensor)
        self.written.add(tensor)
        roots = [self._root(each) for each in oldest_first if each]
        largest = max(roots, key=lambda root: root.nbytes)
        if self.may_be_tiled and not all(_contains(largest, root) for root in roots):
            largest = _span(roots)
        for root in roots:
            check(_contains(largest, root), f"{self.method.name}: the memory plan overlaps two tensors that are live")
            self.parents[root] = largest
        if len(owners) > 1:
            self.owners.claim(tensor)

    def _insert_views(self) -> None:
        """Put each view before its first use."""
        pending = {tensor: self._root(tensor) for tensor in list(self.parents)}
        views: dict[int, list[Node]] = defaultdict(list)
        uses = [self.method.inputs, *map(operands, self.method.nodes), self.method.outputs]
        for position, used in enumerate(uses):
            for tensor in tensors_in(used):
                root = pending.pop(tensor, tensor)
                if root is not tensor:
                    views[max(position - 1, 0)].append(View(root, tensor, _start(tensor).offset - _start(root).offset))
        nodes = enumerate([*self.method.nodes, None])
        self.method.nodes = [each for position, node in nodes for each in (*views[position], node) if each]

"""What passes and the planner need to know of a method: who writes and uses what, what aliases, what is live."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ..dtypes import drops_imaginary
from ..manifest import OPERATORS
from .graph import (
    Call,
    JumpIfFalse,
    Label,
    Method,
    Node,
    Symbol,
    Tensor,
    Value,
    View,
    is_rebinding,
    reads,
    tensors_in,
    values_in,
    writes,
)


@dataclass(eq=False, slots=True)
class Storage:
    """Values that may hold the same bytes: through views, `et_view` or moves. A symbol has one to itself."""

    members: list[Value]
    has_state: bool
    writes: list[int]  # the positions at which its content changes, in order
    first: int = 2**62  # it is touched at no position outside these two
    last: int = -1
    read_first: bool = False  # the first touch uses the old content


def casts_complex_to_real(node: Node) -> bool:
    """Such a call raises a warning when it runs, so it has to run."""
    if not isinstance(node, Call) or node.op not in OPERATORS or OPERATORS[node.op].family != "cast":
        return False
    return drops_imaginary(tensors_in(reads(node))[-1].dtype, tensors_in(writes(node))[0].dtype)


def is_pure(call: Call) -> bool:
    """Whether the call does nothing but set its outputs to a function of its inputs."""
    operator = OPERATORS[call.op]
    return not operator.updated and not {"random", "unspecified", "view"} & operator.flags.keys()


def may_fail(call: Call) -> bool:
    """Whether some inputs could make the call fail, by their values or by their sizes."""
    return call.has("may_fail") or not call.is_fixed or any(tensor.dynamic for tensor in tensors_in(call.args))


class Flow:
    """The data flow of a method. A position is an index into its nodes; inputs are at -1, outputs at `end`."""

    def __init__(self, method: Method) -> None:
        self.method, self.end = method, len(method.nodes)
        self.position: dict[Node, int] = {}
        self.users: dict[Value, dict[Node, None]] = defaultdict(dict)  # a view uses its source
        self.writers: dict[Value, dict[Node, None]] = defaultdict(dict)  # and writes its result
        self.inputs, self.outputs = set(values_in(method.inputs)), set(values_in(method.outputs))
        self._storages: dict[Value, Storage] = {}
        self._views: dict[Tensor, View] = {}
        self._state_writes: list[int] = []  # positions, in order
        self._find_control_flow()
        self._touch(self.inputs, -1, False)
        for position, node in enumerate(method.nodes):
            self._add(node, position)
        self._touch(self.outputs, self.end, True)

    def storage(self, value: Value) -> Storage:
        storage = self._storages.get(value)
        if storage is None:
            storage = self._storages[value] = Storage([value], type(value) is Tensor and value.state, [])
        return storage

    def root(self, tensor: Tensor) -> tuple[Tensor, int]:
        """The tensor at the end of a chain of static views, and the offset into it."""
        offset = 0
        while view := self._views.get(tensor):
            tensor, offset = view.source, offset + view.offset
        return tensor, offset

    @property
    def has_loops(self) -> bool:
        return bool(self._loops)

    def is_rebound(self, value: Value) -> bool:
        return any(map(is_rebinding, self.writers[value]))

    def has_fixed_address(self, tensor: Tensor) -> bool:
        """Whether the plan says where it lies, so that it can have a static view."""
        root = self.root(tensor)[0]
        return not (root.supplied or root.constant or self.is_rebound(root))

    def block(self, position: int) -> int:
        """The number of the straight run of instructions that has this position."""
        return bisect_right(self._block_starts, position)

    def lifetime(self, value: Value) -> tuple[int, int]:
        """The first and last positions at which the value's storage must be kept.

        That includes each loop that it touches, unless it is born and dies within one block.
        """
        storage = self.storage(value)
        if storage.has_state:
            return -1, self.end
        first, last = storage.first, storage.last
        if storage.read_first or self.block(first) != self.block(last):
            first, last = self._loop_around(first)[0], self._loop_around(last)[1]
        return first, last

    def changes(self, value: Value, after: int, until: int) -> bool:
        """Whether the value may change at a position in (after, until]."""
        positions = self.storage(value).writes
        if bisect_right(positions, after) != bisect_right(positions, until):
            return True
        own = self.root(value)[0] if isinstance(value, Tensor) else value
        return self.is_rebound(own) and any(after < self.position[node] <= until for node in self.writers[own])

    def writes_state(self, after: int, before: int) -> bool:
        """Whether any state may change at a position between these two."""
        return bisect_right(self._state_writes, after) < bisect_left(self._state_writes, before)

    def is_temporary(self, value: Value) -> bool:
        """Whether one call gives the value its content once and for all, in memory that no one else names."""
        storage, writers = self.storage(value), list(self.writers[value])
        if len(writers) != 1 or len(storage.writes) != 1 or storage.has_state or value in self.inputs:
            return False
        position = self.position[writers[0]]
        if not isinstance(writers[0], Call) or is_rebinding(writers[0]) or value in reads(writers[0]):
            return False
        if isinstance(value, Symbol):  # a use that the call may not precede would see the initial value
            always_set = self.block(position) in (0, self.block(storage.last))
            return always_set and storage.first == position
        return not value.supplied

    def can_stand_for(self, source: Value, result: Value) -> bool:
        """Whether the users of `result`, a copy of `source`, may read `source` instead."""
        if not self.is_temporary(result):
            return False
        first, last = self.lifetime(result)
        escapes = self.storage(source).has_state and last == self.end  # a trainer changes state after the run
        return not escapes and not self.changes(source, first, last)

    def _find_control_flow(self) -> None:
        nodes = list(enumerate(self.method.nodes))
        labels = {node: position for position, node in nodes if isinstance(node, Label)}
        jumps = [(labels[node.target], position) for position, node in nodes if isinstance(node, JumpIfFalse)]
        self._block_starts = sorted([*labels.values(), *(position + 1 for _, position in jumps)])
        self._loops: list[tuple[int, int]] = []  # outermost only
        for start, end in sorted(jump for jump in jumps if jump[0] < jump[1]):
            if self._loops and start <= self._loops[-1][1]:
                start, outer_end = self._loops.pop()
                end = max(end, outer_end)
            self._loops.append((start, end))

    def _loop_around(self, position: int) -> tuple[int, int]:
        index = bisect_right(self._loops, (position, self.end)) - 1
        return self._loops[index] if index >= 0 and position <= self._loops[index][1] else (position, position)

    def _touch(self, values: Iterable[Value], position: int, is_read: bool) -> None:
        for value in values:
            storage = self._storages.get(value) or self.storage(value)
            if position < storage.first:
                storage.first, storage.read_first = position, is_read
            if position > storage.last:
                storage.last = position

    def _add(self, node: Node, position: int) -> None:
        self.position[node] = position
        sources, results = reads(node), writes(node)
        for value in sources:
            self.users[value][node] = None
        for value in results:
            self.writers[value][node] = None
        if isinstance(node, View):
            self._views[node.result] = node
            self._join(node.source, node.result)
            return
        if is_rebinding(node) and isinstance(results[0], Tensor):
            self._join(sources[0], results[0])
        else:
            for storage in map(self.storage, results):
                insort(storage.writes, position)
                if storage.has_state:
                    insort(self._state_writes, position)
        self._touch(sources, position, True)
        self._touch(results, position, False)

    def _remove(self, node: Node) -> None:
        """Forget a node. Aliases and lifetimes stay as they were, which errs on the safe side."""
        position, results = self.position.pop(node), writes(node)
        for value in reads(node):
            self.users[value].pop(node, None)
        for value in results:
            self.writers[value].pop(node, None)
        if isinstance(node, View):
            del self._views[node.result]
        elif not (is_rebinding(node) and isinstance(results[0], Tensor)):
            for value in results:
                positions = self.storage(value).writes
                del positions[bisect_left(positions, position)]

    def _join(self, one: Value, other: Value) -> None:
        small, large = self.storage(one), self.storage(other)
        if small is large:
            return
        if len(small.members) > len(large.members):
            small, large = large, small
        self._storages |= dict.fromkeys(small.members, large)
        large.members += small.members
        large.has_state |= small.has_state
        for position in small.writes:
            insort(large.writes, position)
        if small.first < large.first:
            large.first, large.read_first = small.first, small.read_first
        large.last = max(large.last, small.last)

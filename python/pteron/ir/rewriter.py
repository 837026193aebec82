"""Edit a method while its analysis stays true. Most passes do so through the matcher."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ..dtypes import Array
from ..manifest import OPERATORS
from .flow import Flow, may_fail
from .graph import Call, Method, Node, Operand, Tensor, Value, View, map_node, map_operand, reads, values_in, writes
from .inference import Shapes


def new_call(op: str, *args: Operand, **named: Operand) -> Call:
    """A call as Python would write it, with the manifest's defaults. Outputs go by name."""
    operator = OPERATORS[op]
    outputs = [named.pop(argument.name) for argument in operator.outputs]
    inputs = [list(each) if isinstance(each, list | tuple) else each for each in operator.bind(args, named)]
    return Call(op, [*inputs, *outputs])


def with_arguments(call: Call, **changes: Operand) -> Call:
    """A copy of the call with these arguments changed."""
    changed = Call(call.op, list(call.args), call.trace)
    for name, operand in changes.items():
        changed[name] = operand
    return changed


def new_constant(data: Array, order: tuple[int, ...] = ()) -> Tensor:
    return Tensor(data.dtype, data.shape, order, data=data)


def constant_data(operand: Operand) -> Array | None:
    """The value of a tensor that is known now and never changes."""
    return operand.data if isinstance(operand, Tensor) and operand.constant else None


class Rewriter(Flow):
    """Nodes that replace others take over a position, so that no other position moves."""

    def __init__(self, method: Method) -> None:
        super().__init__(method)
        self._slots = [[node] for node in method.nodes]
        self.is_edited = False

    @cached_property
    def shapes(self) -> Shapes:
        """The sizes of tensors at run time, as known when this is first asked. Equal bounds are not equal sizes."""
        return Shapes(Flow(replace(self.method, nodes=self.nodes())) if self.is_edited else self)

    def nodes(self) -> list[Node]:
        return [node for slot in self._slots for node in slot]

    def reorder(self, nodes: Sequence[Node]) -> None:
        """Put the same nodes in another order."""
        self.method.nodes = list(nodes)
        Rewriter.__init__(self, self.method)
        self.is_edited = True

    def walk(self) -> Iterator[Node]:
        """The nodes in order, as they are when the walk reaches their position."""
        for slot in self._slots:
            for node in slot.copy():
                if node in self.position:
                    yield node

    def calls(self, *ops: str) -> Iterator[Call]:
        """The calls of these operators, or of any, as `walk` gives them."""
        wanted = frozenset(ops)
        for slot in self._slots:
            for node in slot.copy():
                if type(node) is Call and (node.op in wanted or not wanted) and node in self.position:
                    yield node

    def producer(self, operand: Operand, *ops: str) -> Call | None:
        """The call, of one of these operators or of any, that alone sets a temporary."""
        if not isinstance(operand, Value) or not self.is_temporary(operand):
            return None
        (call,) = self.writers[operand]
        return call if isinstance(call, Call) and (not ops or call.op in ops) else None

    def is_used(self, operand: Operand) -> bool:
        return any(value in self.outputs or self.users[value] for value in values_in(operand))

    def sole_user(self, value: Value) -> Node | None:
        """The one node that needs the value, which may be a View."""
        users = self.users[value]
        return next(iter(users)) if len(users) == 1 and value not in self.outputs else None

    def is_unchanged(self, call: Call, until: Node) -> bool:
        """Whether the call would read the same values as a part of `until`, which must not overwrite them either."""
        start, end = self.position[call], self.position[until]
        is_straight = start <= end and self.block(start) == self.block(end)
        return is_straight and not any(self.changes(value, start, end) for value in reads(call))

    def can_delay(self, call: Call, until: Node) -> bool:
        """Whether the call could as well run at `until`. One that fails must leave the state alone until there."""
        passes_update = self.writes_state(self.position[call], self.position[until])
        return self.is_unchanged(call, until) and not (passes_update and may_fail(call))

    def feeder(self, user: Node, operand: Operand, *ops: str, until: Node | None = None) -> Call | None:
        """The producer of `operand`, if `user` alone needs it and it can be fused into `until` (or `user`)."""
        call = self.producer(operand, *ops)
        if call is None or self.sole_user(operand) is not user or not self.can_delay(call, until or user):
            return None
        others = [value for value in writes(call) if value is not operand]
        return call if all(self.is_temporary(value) and not self.is_used(value) for value in others) else None

    def replace(self, old: Node | Sequence[Node], *new: Node) -> None:
        """Take nodes out, and put others where the last of them was. New calls inherit its source lines."""
        removed = sorted(old, key=self.position.__getitem__) if isinstance(old, Sequence) else [old]
        last, self.is_edited = removed[-1], True
        position = self.position[last]
        slot = self._slots[position]
        index = slot.index(last)
        slot[index:index] = new
        for node in removed:
            self._slots[self.position[node]].remove(node)
            self._remove(node)
        for node in new:
            if isinstance(node, Call) and isinstance(last, Call):
                node.trace = node.trace or last.trace
            self._add(node, position)

    def substitute(self, old: Value, new: Operand) -> None:
        """Make everything that reads `old` read `new`. The nodes are edited, and stay the same objects."""

        def change(value: Value) -> Operand:
            return new if value is old else value

        self.is_edited = True
        for user in list(self.users[old]):
            position = self.position[user]
            self._remove(user)
            vars(user).update(vars(map_node(user, change)))
            self._add(user, position)
        if old in self.outputs:
            self.method.outputs = map_operand(self.method.outputs, change)
            self.outputs.remove(old)
            self.outputs.update(values_in(new))
            self._touch(values_in(new), self.end, True)

    def can_substitute(self, old: Value, new: Value) -> bool:
        """Like `can_stand_for`, and any static views of `old` can be views of `new`."""
        is_viewed = any(isinstance(user, View) for user in self.users[old])
        is_viewable = isinstance(new, Tensor) and self.has_fixed_address(new)
        return (is_viewable or not is_viewed) and keeps_quantization(old, new) and self.can_stand_for(new, old)


def keeps_quantization(old: Value, new: Value) -> bool:
    """Whether whatever reads `old` would find in the type of `new` all that it relies on."""
    if not isinstance(old, Tensor) or old.quantization is None:
        return True
    return isinstance(new, Tensor) and new.quantization is not None and new.quantization.implies(old.quantization)

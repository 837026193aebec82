"""Give each write in place a tensor of its own, since the backward pass reads what was there before.

    h = tanh(add(state, x))             h = tanh(add(state, x))
    copy_(state, h)             ->      new = copy(state, h)
    y = mul(state, w)                   y = mul(new, w)
                                        ... the backward pass ...
                                        copy_(state, new)

To the gradient, state is a constant of each step. What a condition or a loop touches stays as it is.
"""

from ....ir.flow import Flow
from ....ir.graph import Call, Method, Node, Tensor, Value, View, is_rebinding, map_node, map_operand, writes
from ....ir.rewriter import new_call
from .outputs import source_of
from .walk import conditional_positions

_OUT_OF_PLACE = {"aten::copy_": "aten::copy.out", "aten::index_put_": "aten::index_put.out"}


def postpone_writes(method: Method) -> list[Call]:
    """Edit the method, and return the calls that then update its state."""
    versions = _Versions(Flow(method))
    for node in method.nodes:
        versions.append(node)
    method.outputs = map_operand(method.outputs, versions.current)
    method.nodes = versions.nodes
    return [new_call("aten::copy_", root, latest) for root, latest in versions.latest.items() if root.state]


def _fresh(like: Tensor) -> Tensor:
    return Tensor(like.dtype, like.shape, like.order, like.dynamic, quantization=like.quantization)


class _Versions:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.nodes = flow, list[Node]()
        self.latest: dict[Tensor, Tensor] = {}  # what each overwritten tensor holds by now
        self._views: dict[Tensor, Call | View] = {}  # the node that makes each view
        self._filled: set[Value] = {*flow.inputs, *(tensor for tensor in flow.method.tensors() if tensor.state)}
        self._conditional = conditional_positions(flow)

    def current(self, value: Value) -> Value:
        """A view is made again if its source has been overwritten."""
        if not isinstance(value, Tensor) or self._root(value) not in self.latest:
            return value
        if value in self.latest:
            return self.latest[value]
        fresh = _fresh(value)
        self.nodes.append(map_node(self._views[value], lambda each: fresh if each is value else self.current(each)))
        return fresh

    def append(self, node: Node) -> None:
        if isinstance(node, View) or (isinstance(node, Call) and is_rebinding(node)):
            self._views[node.result] = node
            self.nodes.append(node)
        elif isinstance(node, Call) and (target := self._overwritten(node)):
            self._write(node, target)
        else:
            self.nodes.append(map_node(node, self.current))
            self._filled.update(writes(node))

    def _root(self, tensor: Tensor) -> Tensor:
        while tensor in self._views:
            tensor = source_of(self._views[tensor])
        return tensor

    def _overwritten(self, call: Call) -> Tensor | None:
        """The tensor with a value already that the call writes, if every write to its memory can be postponed."""
        target = next(iter(writes(call)), None)
        if not isinstance(target, Tensor) or self._root(target) not in self._filled:
            return None
        members = self.flow.storage(target).members
        nodes = [node for member in members for node in (*self.flow.writers[member], *self.flow.users[member])]
        if any(self.flow.position[node] in self._conditional for node in nodes):
            return None
        writers = [node for member in members for node in self.flow.writers[member] if not isinstance(node, View)]
        return target if all(self._writes_whole(node, self._root(target)) for node in writers) else None

    @staticmethod
    def _writes_whole(node: Node, root: Tensor) -> bool:
        if not isinstance(node, Call) or is_rebinding(node):
            return isinstance(node, Call)
        target, *others = writes(node)
        is_known = not others and (node.op in _OUT_OF_PLACE or not node.operator.updated)
        is_view = isinstance(target, Tensor) and target.nbytes == root.nbytes and not root.dynamic
        return is_known and (target is root or is_view)

    def _write(self, call: Call, target: Tensor) -> None:
        root, new = self._root(target), _fresh(target)
        inputs = map_operand(call.inputs, self.current)
        self.nodes.append(Call(_OUT_OF_PLACE.get(call.op, call.op), [*inputs, new], call.trace))
        self.latest[root] = new if target is root else _fresh(root)
        if target is not root:
            self.nodes.append(View(new, self.latest[root]))

"""Walk the forward pass from its end, and append the gradient of each call that lies between a parameter and the loss.

    h = mul(x, w)                   dh = rule of relu (dy)
    y = relu(h)           ->        dw = rule of mul (dh), summed to the shape of w

A tensor that is used twice, such as a tied weight, gets the sum of two gradients.
"""

from collections.abc import Iterable

from ....dtypes import kind
from ....errors import ArgumentError, UnsupportedError
from ....ir.flow import Flow
from ....ir.graph import (
    Call,
    JumpIfFalse,
    Move,
    Node,
    Operand,
    Tensor,
    Value,
    View,
    is_rebinding,
    map_operand,
    reads,
    tensors_in,
    writes,
)
from ....ir.matcher import matches_at
from ...pack.repacking import ADD_BIAS, PACK_WEIGHTS
from .backward import Backward
from .registry import FORMULAS, Region, rule_of
from .rules.movement import view_gradient
from .terms import plain


class NoGradientError(UnsupportedError):
    """A wanted gradient would have to pass through `node`."""

    def __init__(self, node: Node, obstacle: str) -> None:
        super().__init__(obstacle)
        self.node = node


def conditional_positions(flow: Flow) -> set[int]:
    """Of the nodes that may run more or less than once."""
    jumps = [node for node in flow.method.nodes if isinstance(node, JumpIfFalse)]
    spans = [sorted((flow.position[jump], flow.position[jump.target])) for jump in jumps]
    return {position for start, end in spans for position in range(start, end + 1)}


def active_values(flow: Flow, parameters: Iterable[Tensor]) -> set[Value]:
    """The parameters, and each tensor that varies smoothly with one."""
    active: set[Value] = set(parameters)
    count = 0
    while count != len(active):  # a loop can carry a value back to an earlier node
        count = len(active)
        for node in flow.method.nodes:
            if not active.isdisjoint(reads(node)):
                active.update(_smooth_results(flow, node))
    return active


def _smooth_results(flow: Flow, node: Node) -> list[Value]:
    """Short integers may be quantized numbers. Indices, bools and the results of a cast to integers are steps.

    As in PyTorch, no gradient passes through a number that is taken out of a tensor.
    """
    is_cast = isinstance(node, Call) and node.operator.family == "cast" and not node.has("moves")
    results: list[Value] = []
    for value in tensors_in(writes(node)):
        if isinstance(node, Call) and node.op in (ADD_BIAS, PACK_WEIGHTS):
            is_smooth = True
        elif kind(value.dtype) == "integer":
            is_smooth = value.dtype.itemsize <= 2 and (not is_cast or value.dtype == tensors_in(reads(node))[-1].dtype)
        else:
            is_smooth = kind(value.dtype) != "bool"
        if is_smooth:
            results += flow.storage(value).members if _writes_bytes(node) else [value]
    return results


def _writes_bytes(node: Node) -> bool:
    return isinstance(node, Call) and not is_rebinding(node)


class Walk:
    """`gradients` has the sum so far for each tensor. When the walk is over, only those of parameters are left."""

    def __init__(self, b: Backward) -> None:
        self.b, self.graph = b, b.graph
        self.gradients: dict[Value, Tensor] = {}
        self._conditional = conditional_positions(self.graph)

    def add(self, x: Operand, gradient: Operand) -> None:
        """Add to the gradient of a tensor, or to those of a list."""
        if gradient is None or not self.b.wants(x):
            return
        if isinstance(x, list):
            for item, each in zip(x, gradient, strict=True):
                self.add(item, each)
        elif isinstance(gradient, Region):
            self._add_region(x, gradient)
        else:
            term, total = self.b.sum_to(plain(gradient), x), self.gradients.get(x)
            self.gradients[x] = self.b.call("aten::add.out", total, term) if total else term

    def _add_region(self, x: Tensor, region: Region) -> None:
        """Only that part is touched, so the steps of a sequence cost no more than the whole."""
        part, total = region.gradient, self.gradients.get(x)
        if total:
            part = self.b.call("aten::add.out", self.b.call(region.take, total, *region.where), part)
        self.gradients[x] = self.b.call(region.put, total or self.b.zeros_like(x), part, *region.where)

    def run(self) -> None:
        for node in reversed(self.graph.method.nodes):
            if not self._is_on_the_way(node):
                continue
            if self.graph.position[node] in self._conditional or isinstance(node, Move):
                raise NoGradientError(node, "a condition or a loop")
            if isinstance(node, View):
                self.add(node.source, view_gradient(self.b, node, self.gradients.pop(node.result)))
            elif isinstance(node, Call):
                first_new = len(self.b.nodes)
                self._require_plain_values(node)
                if not self._through_formula(node):
                    self._through_call(node)
                for call in (each for each in self.b.nodes[first_new:] if isinstance(each, Call)):
                    call.trace = node.trace

    def _is_on_the_way(self, node: Node) -> bool:
        results = writes(node)
        if _writes_bytes(node):
            results = [alias for value in results for alias in self.graph.storage(value).members]
        return any(value in self.gradients for value in results)

    def _through_formula(self, call: Call) -> bool:
        for pattern, function in FORMULAS:
            for match in matches_at(self.graph, call, pattern) if call.op in pattern.ops else ():
                is_kept = self._are_kept(tensors_in(list(match.names.values())), call)
                if is_kept and (gradients := function(self.b, match, self.gradients[call.result])):
                    del self.gradients[call.result]
                    for name, gradient in gradients.items():
                        self.add(match[name], gradient)
                    return True
        return False

    def _through_call(self, call: Call) -> None:
        rule = rule_of(call.op)
        if rule is None:
            raise NoGradientError(call, f"{call.op}, which has no rule for it")
        outputs = call.args[len(call.inputs) :]
        if any(x in self.gradients for x in tensors_in(outputs[rule.outputs :])):
            raise NoGradientError(call, f"a further result of {call.op}, which has no rule for it")
        incoming = [map_operand(output, lambda x: self.gradients.pop(x, None)) for output in outputs[: rule.outputs]]
        try:
            gradients = rule.function(self.b, call, *incoming)
            for argument, operand in zip(call.operator.inputs, call.inputs, strict=True):
                if argument.name not in gradients and self.b.wants(operand):
                    raise ArgumentError(argument.name, "has no known gradient")
                self.add(operand, gradients.get(argument.name))
            for parameter in tensors_in(list(gradients)):
                self.add(parameter, gradients[parameter])
        except ArgumentError as error:
            raise NoGradientError(call, f"{call.op}, whose rule does not cover this call ({error})") from None

    def _require_plain_values(self, call: Call) -> None:
        """A rule reads the forward pass's tensors after it has ended, and its formulas are for real numbers."""
        tensors = tensors_in(call.args)
        if any(kind(tensor.dtype) == "complex" for tensor in tensors):
            raise NoGradientError(call, f"complex numbers in {call.op}")
        aliases = {alias for value in writes(call) for alias in self.graph.storage(value).members}
        is_read_elsewhere = _writes_bytes(call) and any(x in self.gradients for x in aliases - set(writes(call)))
        if is_read_elsewhere or call.operator.updated or not self._are_kept(tensors, call):
            raise NoGradientError(call, f"{call.op}, one of whose tensors is overwritten in place")

    def _are_kept(self, tensors: list[Tensor], after: Call) -> bool:
        return not any(self.graph.changes(x, self.graph.position[after], self.graph.end) for x in tensors)

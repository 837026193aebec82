"""Find what a training method predicts.

That is what it returns beside the loss, if it needs no label. Where it returns only the loss, it is the tensor that
the loss function was given. A label is an input that reaches no layer.
"""

from collections import defaultdict
from dataclasses import dataclass

from ...errors import UnsupportedError
from ...ir.graph import Call, Method, Node, Operand, Tensor, Value, reads, tensors_in, values_in, writes
from ...manifest import OPERATORS

_LAYER_FAMILIES = ("matmul", "convolution", "embedding", "normalization", "recurrent")


@dataclass(frozen=True)
class _Origin:
    """What a value depends on."""

    inputs: frozenset[Value] = frozenset()
    layers: frozenset[Node] = frozenset()  # the nearest on each path
    trained: bool = False
    compared: bool = False  # since the last layer it has met a bare input, other than by a residual sum


class _Lineage:
    """Of the nodes that lead to the method's own results, so of none of the backward pass."""

    def __init__(self, method: Method, results: list[Operand]) -> None:
        needed, self.nodes = set(values_in(results)), list[Node]()
        for node in reversed(method.nodes):
            if needed.intersection(writes(node)):
                needed.update(reads(node))
                self.nodes.append(node)
        self.nodes.reverse()
        self.origins: dict[Value, _Origin] = defaultdict(_Origin)
        self.origins |= {value: _Origin(frozenset([value])) for value in values_in(method.inputs)}
        self.origins |= {tensor: _Origin(trained=True) for tensor in method.tensors() if tensor.state}
        self.layers: set[Node] = set()
        self.labels = set(values_in(method.inputs))
        for node in self.nodes:
            self._follow(node)

    def _follow(self, node: Node) -> None:
        sources = [self.origins[value] for value in reads(node)]
        inputs = frozenset[Value]().union(*(source.inputs for source in sources))
        layers = frozenset[Node]().union(*(source.layers for source in sources))
        is_sum = isinstance(node, Call) and node.op == "aten::add.out"
        meets_input = bool(layers) and not is_sum and any(source.inputs and not source.layers for source in sources)
        compared = meets_input or any(source.compared for source in sources)
        if inputs and self._has_weights(node):
            self.layers.add(node)
            self.labels -= inputs
            layers, compared = frozenset([node]), False
        origin = _Origin(inputs, layers, any(source.trained for source in sources), compared)
        self.origins |= dict.fromkeys(set(writes(node)) - set(reads(node)), origin)

    def _has_weights(self, node: Node) -> bool:
        fixed = [self.origins[tensor] for tensor in tensors_in(reads(node)) if not self.origins[tensor].inputs]
        if not isinstance(node, Call) or not any(tensor.shape for tensor in tensors_in(writes(node))):
            return False
        return any(origin.trained or OPERATORS[node.op].family in _LAYER_FAMILIES for origin in fixed)

    def needs_label(self, value: Value) -> bool:
        return not self.labels.isdisjoint(self.origins[value].inputs)

    def activations(self, node: Node) -> set[Value]:
        return {value for value in reads(node) if self.origins[value].layers}


def find_scores(method: Method, results: list[Operand]) -> list[Operand]:
    """`results` is the method's own outputs, the loss first."""
    lineage = _Lineage(method, results)
    returned = [x for x in tensors_in(results[1:]) if lineage.origins[x].layers and not lineage.needs_label(x)]
    if any(tensor.shape for tensor in returned):
        return list(returned)
    heads: dict[frozenset[Node], set[Value]] = defaultdict(set)
    for value in _compared(lineage, set(values_in(results[:1]))):
        heads[lineage.origins[value].layers].add(value)
    scores = {value for head in heads.values() for value in _common_source(lineage, head)}
    if not scores or not all(isinstance(value, Tensor) and value.shape for value in scores):
        raise UnsupportedError(
            f"{method.name} returns only a loss, in which no prediction can be told apart. "
            "Export a module that returns `loss, prediction.detach()`"
        )
    return [value for node in lineage.nodes for value in writes(node) if value in scores]


def _compared(lineage: _Lineage, loss: set[Value]) -> set[Value]:
    """The activations that meet the labels. With no label, as in an autoencoder, it is those that meet an input."""
    pending, found = loss, set[Value]()
    if not lineage.labels and not any(lineage.origins[value].compared for value in loss):
        return found
    for node in reversed(lineage.nodes):
        if not pending.intersection(writes(node)):
            continue
        if node in lineage.layers:
            return set()
        for value in lineage.activations(node):
            goes_on = lineage.needs_label(value) if lineage.labels else lineage.origins[value].compared
            (pending if goes_on else found).add(value)
    return found


def _common_source(lineage: _Lineage, head: set[Value]) -> set[Value]:
    """The last tensor that all of these come from. Cross-entropy starts with a log-softmax, which is left out too."""
    sources, found = set(head), head
    for node in reversed(lineage.nodes):
        if not sources.intersection(writes(node)):
            continue
        is_log_softmax = isinstance(node, Call) and node.op == "aten::_log_softmax.out"
        if node in lineage.layers or (len(sources) == 1 and not is_log_softmax):
            break
        sources = sources.difference(writes(node)) | lineage.activations(node)
        found = sources if len(sources) == 1 else found
    return found

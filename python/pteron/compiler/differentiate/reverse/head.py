"""Give a model a new last layer, with another number of classes.

    s = addmm(bias, features, weight)               s = linear(features, head.weight, head.bias)
    y = softmax(view(s, [1, 1000]))         ->      y = softmax(view(s, [1, 10]))

What follows the layer is done again for the new width, less its conversions to integers and its constants.
"""

import math

import numpy as np

from ....errors import ArgumentError, UnsupportedError
from ....ir.graph import Call, Method, Tensor, View, reads, tensors_in, writes
from ....ir.rewriter import Rewriter
from .backward import FLOAT32, Backward
from .outputs import is_conversion, is_reshape, writer_of

_CONVOLUTION = "aten::convolution.out"
# The argument that has the features, for each kind of linear layer.
_PRODUCTS = {
    "aten::linear.out": "input",
    "aten::addmm.out": "mat1",
    "aten::mm.out": "self",
    "aten::bmm.out": "self",
    "pteron::packed_linear.out": "input",
    "pteron::dynamic_linear.out": "input",
}


def replace_head(method: Method, classes: int) -> None:
    """For its first output. The old head stays in the graph, unused."""
    graph = Rewriter(method)
    b = Backward(graph)
    layer, tail = _last_layer(graph, next(iter(method.outputs), None))
    try:
        scores = _new_layer(b, layer, classes)
        for node, source in tail:
            scores = _repeat(b, node, source, scores)
    except ArgumentError as error:
        raise UnsupportedError(f"what follows the last layer does not work with {classes} classes: {error}") from None
    method.nodes += b.nodes
    method.outputs[0] = scores


def _last_layer(graph: Rewriter, output: object) -> tuple[Call, list[tuple[Call | View, Tensor]]]:
    """And the nodes from there to the output, each with the activation that it reads."""
    computed = _from_inputs(graph)
    tail: list[tuple[Call | View, Tensor]] = []
    node = writer_of(graph, output) if isinstance(output, Tensor) else None
    while isinstance(node, Call | View):
        sources = [x for x in tensors_in([node.source] if isinstance(node, View) else node.inputs) if x in computed]
        if len(sources) != 1:
            break
        if isinstance(node, Call) and (node.op == _CONVOLUTION or node.op in _PRODUCTS):
            if sources[0] is not node[_PRODUCTS.get(node.op, "input")]:
                break
            return node, tail[::-1]
        tail.append((node, sources[0]))
        node = writer_of(graph, sources[0])
    found = f", but in {node.op}" if isinstance(node, Call) else ""
    raise UnsupportedError(f"the model does not end in one linear layer or convolution{found}: no head can be replaced")


def _from_inputs(graph: Rewriter) -> set[Tensor]:
    """The tensors whose elements depend on an input or on state."""
    computed = {*tensors_in(graph.method.inputs), *(tensor for tensor in graph.method.tensors() if tensor.state)}
    for node in graph.walk():
        if not computed.isdisjoint(reads(node)):
            computed.update(tensors_in(writes(node)))
    return computed


def _new_layer(b: Backward, old: Call, classes: int) -> Tensor:
    x = old[_PRODUCTS.get(old.op, "input")]
    if old.op != _CONVOLUTION:
        layer: Tensor = b.call("aten::linear.out", x, *_first_values((classes, x.shape[-1]), classes))
        return layer
    if old["groups"] != 1:
        raise UnsupportedError("the last layer is a convolution with groups, so no head can take its place")
    channels = (x.shape[1], classes) if old["transposed"] else (classes, x.shape[1])
    weight, bias = _first_values((*channels, *old["weight"].shape[2:]), classes)
    convolution: Tensor = b.call_like(old, weight=weight, bias=bias, out=None)
    return convolution


def _first_values(shape: tuple[int, ...], classes: int) -> tuple[Tensor, Tensor]:
    """The weights are drawn as PyTorch's are, but always with the same seed."""
    most = 1 / math.sqrt(max(math.prod(shape) // classes, 1))
    weight = np.random.RandomState(0).uniform(-most, most, shape).astype(FLOAT32)
    bias = Tensor(FLOAT32, (classes,), data=np.zeros(classes, FLOAT32), name="head.bias")
    return Tensor(FLOAT32, shape, data=weight, name="head.weight"), bias


def _repeat(b: Backward, node: Call | View, old: Tensor, new: Tensor) -> Tensor:
    """Do to `new` what the node does to `old`."""
    if is_conversion(node):
        return new
    if is_reshape(node):
        return _reshaped(b, old, node.result, new)
    if isinstance(node, View):
        raise ArgumentError("the output", "is only a part of the layer's result")
    others = [x for x in tensors_in(node.inputs) if x is not old]
    if any(math.prod(x.shape) > 1 for x in others):  # a bias, a scale or a batch norm, which was for the old classes
        return new
    inputs = {name: new for name, operand in node.named.items() if operand is old}
    outputs = {argument.name: None for argument in node.operator.outputs}
    return tensors_in(b.call_like(node, **inputs, **outputs))[0]


def _reshaped(b: Backward, old: Tensor, old_result: Tensor, new: Tensor) -> Tensor:
    """The classes must stay one dimension of their own. It is the one with as many elements after it as before."""
    dim = next((dim for dim, size in enumerate(new.shape) if size != old.shape[dim]), None)
    shape = b.shape(old_result)
    if dim is None:
        return b.reshape(new, shape)
    inner = math.prod(old.shape[dim + 1 :])
    for at in reversed(range(len(shape))):
        if old_result.shape[at] == old.shape[dim] and math.prod(old_result.shape[at + 1 :]) == inner:
            return b.reshape(new, [*shape[:at], new.shape[dim], *shape[at + 1 :]])
    if old.shape[dim] == 1 and inner == 1:  # a single score was squeezed
        return b.reshape(new, [*shape, new.shape[dim]])
    raise ArgumentError("a reshape", f"from {list(old.shape)} to {list(old_result.shape)} mixes the classes")

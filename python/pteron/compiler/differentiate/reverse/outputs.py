"""Read the end of a model: the last activation, and the dimension along which the classes lie."""

import numpy as np

from ....ir.graph import Call, Node, Tensor, View, tensors_in
from ....ir.operands import permutation
from ....ir.rewriter import Rewriter

SOFTMAXES = ("aten::_softmax.out", "aten::_log_softmax.out")


def writer_of(graph: Rewriter, tensor: Tensor) -> Node | None:
    writers = graph.writers[tensor]
    return next(iter(writers)) if len(writers) == 1 else None


def is_conversion(node: Node | None) -> bool:
    """Whether its result stands for the same numbers as its first argument, in the same shape."""
    return isinstance(node, Call) and (
        node.has("copy") or node.has("dequantizes") or node.operator.stem.partition("::")[2].startswith("quantize_")
    )


def is_reshape(node: Node | None) -> bool:
    if isinstance(node, View):
        source, result = node.source, node.result
        is_whole = (source.dtype, source.nbytes) == (result.dtype, result.nbytes)
        return is_whole and source.lies_row_major and result.lies_row_major
    return isinstance(node, Call) and node.has("reshape")


def source_of(node: Node | None) -> Tensor:
    assert isinstance(node, Call | View)
    return node.source if isinstance(node, View) else tensors_in(node.inputs)[0]


def before_narrowing(graph: Rewriter, output: Tensor) -> Tensor:
    """The float32 tensor that an output of other floats is a copy of, or else the output itself."""
    node = writer_of(graph, output)
    is_cast = isinstance(node, Call) and node.has("copy") and source_of(node).dtype == np.float32
    return source_of(node) if is_cast else output


def last_activation(graph: Rewriter, output: Tensor, *ops: str) -> Call | None:
    """The call of one of these operators that gives the output, but for conversions and reshapes."""
    node = writer_of(graph, output)
    while is_conversion(node) or is_reshape(node):
        node = writer_of(graph, source_of(node))
    return node if isinstance(node, Call) and node.op in ops else None


def has_probabilities(graph: Rewriter, output: Tensor, op: str) -> bool:
    """Whether the results of this operator give the output, however they were picked, resized or averaged."""
    node = writer_of(graph, output)
    while isinstance(node, View) or is_conversion(node) or (isinstance(node, Call) and _keeps_range(node)):
        node = writer_of(graph, source_of(node))
    return isinstance(node, Call) and node.op == op


def _keeps_range(call: Call) -> bool:
    return call.has("moves") or call.has("enlarges") or call.operator.stem == "aten::mean"


def class_dim(graph: Rewriter, scores: Tensor) -> int:
    """That of the last layer's channels, as far as they can be followed, or else the last one."""
    node, rank = writer_of(graph, scores), len(scores.shape)
    if rank <= 2 or not isinstance(node, Call | View):
        return rank - 1
    if isinstance(node, Call) and node.op in SOFTMAXES:
        return int(node["dim"] % rank)
    if isinstance(node, Call) and node.has("window"):
        return 1
    if isinstance(node, Call) and node.operator.family == "matmul":
        return rank - 1
    sources = [node.source] if isinstance(node, View) else tensors_in(node.inputs)
    source = next((x for x in sources if graph.writers[x] and len(x.shape) >= 2), None)
    if source is None:
        return rank - 1
    dim = class_dim(graph, source)
    if isinstance(node, Call) and node.op == "aten::permute_copy.out" and (dims := permutation(node)):
        return dims.index(dim)
    if len(source.shape) == rank and scores.shape[dim] == source.shape[dim]:
        return dim
    alike = [each for each in range(rank) if scores.shape[each] == source.shape[dim]]
    return rank - 1 if not alike else alike[-1] if dim == len(source.shape) - 1 else alike[0]

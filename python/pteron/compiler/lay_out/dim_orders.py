"""Let attention read and write its heads where they lie, so that `views` can drop the permutations around it.

q = permute_copy(x, [0, 2, 1, 3])           q = view of x, in dim order (0, 2, 1, 3)
a = attention(q, k, v)              ->      a = attention(q, k, v), in dim order (0, 2, 1, 3)
y = permute_copy(a, [0, 2, 1, 3])           y = view of a

A dynamic tensor can have no such view, so its permutation stays, as a plain copy of bytes.
"""

from ...ir.graph import Call, Node, Tensor
from ...ir.operands import permutation
from ...ir.rewriter import Rewriter
from ..options import Options


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::permute_copy.out"):
        source, result, dims = call["self"], call["out"], permutation(call)
        if dims is None:
            continue
        if _is_private(graph, result) and all(map(_takes_any_order, graph.users[result])):
            result.order = tuple(dims.index(dim) for dim in source.order)
        elif _is_private(graph, source) and graph.sole_user(source) and _takes_any_order(graph.producer(source)):
            order = tuple(dims[dim] for dim in result.order)
            source.order = order if order[-1] == len(order) - 1 else source.order  # rows must stay contiguous


def _is_private(graph: Rewriter, tensor: Tensor) -> bool:
    return graph.is_temporary(tensor) and tensor not in graph.outputs


def _takes_any_order(node: Node | None) -> bool:
    return isinstance(node, Call) and node.op == "pteron::attention.out"

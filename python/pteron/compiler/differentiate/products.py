"""Give products their operands where they lie, and do not store a product that is only summed.

    dw = mm(permute_copy(dy, [1, 0]), x)    ->      dw = mm(dy under the other dim order, x)
    dw = sum(mul(dy, x), [0])               ->      dw = mul_backward(dy, w, x)

A permutation gets the dim order in which it moves nothing, so that the pass for views drops it.
"""

import numpy as np

from ...ir.graph import Call, Node, Tensor, View
from ...ir.rewriter import Rewriter, new_call
from ...manifest import OPERATORS
from ..options import Options
from ..patterns import PERMUTE, permutation
from .formulas import is_plain, lies_row_major
from .shape_only import empty_like


def transposes(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(PERMUTE):
        source, out = call["self"], call["out"]
        if not is_plain(source, out) or source.constant or not graph.is_temporary(out) or out in graph.outputs:
            continue
        if (dims := permutation(call)) and all(map(_takes_any_order, graph.users[out])):
            out.order = tuple(dims.index(dim) for dim in source.order)


def _takes_any_order(user: Node) -> bool:
    return isinstance(user, Call) and (user.op == PERMUTE or OPERATORS[user.op].family == "matmul")


def sums(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::sum.IntList_out"):
        terms, out = call["self"], call["out"]
        product = graph.feeder(call, terms, "aten::mul.out")
        if not product or not is_plain(product["self"], product["other"], terms, shape=terms.shape) or not terms.shape:
            continue
        rank, dims = len(terms.shape), call["dim"] or []
        if not all(type(dim) is int and -rank <= dim < rank for dim in dims) or not is_plain(out):
            continue
        summed = {dim % rank for dim in dims or range(rank)}
        kept = Tensor(np.dtype(np.float32), tuple(1 if dim in summed else size for dim, size in enumerate(terms.shape)))
        if kept.nbytes == out.nbytes < terms.nbytes and lies_row_major(out) and graph.is_temporary(out):
            like = empty_like(kept)
            arguments = product["self"], like["out"], product["other"], [True, False]
            fused = new_call("pteron::mul_backward.out", *arguments, grad_self=kept, grad_other=None)
            graph.replace([product, call], like, fused, View(kept, out))

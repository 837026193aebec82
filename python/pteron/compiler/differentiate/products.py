"""Give products their operands where they lie, and do not store a product that is only summed.

    dw = mm(permute_copy(dy, [1, 0]), x)    ->      dw = mm(dy under the other dim order, x)
    dw = sum(mul(dy, x), [0])               ->      dw = mul_backward(dy, w, x)

A permutation gets the dim order in which it moves nothing, so that the pass for views drops it.
"""

from ...ir.builder import Builder
from ...ir.graph import Call, Node, View
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.operands import is_plain, permutation
from ...ir.rewriter import Rewriter
from ..options import Options

_PERMUTE = "aten::permute_copy.out"
_SUM_OF_PRODUCTS = Op("sum", Only(Name("terms", Name("x") * Name("y"))), Name("dims"), ...)


def transposes(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(_PERMUTE):
        source, out = call["self"], call["out"]
        if not is_plain(source, out) or source.constant or not graph.is_temporary(out) or out in graph.outputs:
            continue
        if (dims := permutation(call)) and all(map(_takes_any_order, graph.users[out])):
            out.order = tuple(dims.index(dim) for dim in source.order)


def _takes_any_order(user: Node) -> bool:
    return isinstance(user, Call) and (user.op == _PERMUTE or user.operator.family == "matmul")


def sums(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_SUM_OF_PRODUCTS, _sum_of_products))


def _sum_of_products(match: Match, b: Builder) -> None:
    terms, out, rank = match["terms"], match.result, len(match["terms"].shape)
    if not (is_plain(match["x"], match["y"], terms, shape=terms.shape) and is_plain(out) and match.root.is_fixed):
        return
    if out.nbytes >= terms.nbytes or not out.lies_row_major or not match.graph.is_temporary(out):
        return
    summed = {dim % rank for dim in match["dims"] or range(rank)}
    like = b.call("aten::empty.out", [1 if dim in summed else size for dim, size in enumerate(terms.shape)])
    kept, _ = b.call("pteron::mul_backward.out", match["x"], like, match["y"], [True, False])
    b.nodes.append(View(kept, out))

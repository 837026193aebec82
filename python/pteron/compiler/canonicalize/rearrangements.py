"""Shorten chains of views and permutations, so that other passes see what lies behind them.

    a = permute_copy(x, [2, 0, 1])
    b = view of a, with its shape           ->      y = relu(x)
    c = permute_copy(b, [1, 2, 0])
    y = relu(expand_copy(c, c.shape))

A view of a view becomes a view of the source, and equal views become one.
"""

from ...ir.graph import Call, Tensor, View, is_rebinding
from ...ir.inference import Shapes
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from ..patterns import PERMUTE, RESHAPE, Pattern, permutation

_TO_SHAPE = ("aten::expand_copy.out", "executorch_prim::et_view.default", RESHAPE)


def run(graph: Rewriter, options: Options) -> None:
    shapes = Shapes(graph)
    known: dict[tuple[object, ...], Tensor] = {}
    for node in graph.walk():
        if isinstance(node, View):
            _simplify_view(graph, node, known)
        elif isinstance(node, Call) and node.op == PERMUTE:
            _merge_permutations(graph, node)
        elif isinstance(node, Call) and node.op in _TO_SHAPE and shapes(node["self"]) == shapes(node["out"]):
            _drop(graph, node)


def _simplify_view(graph: Rewriter, view: View, known: dict[tuple[object, ...], Tensor]) -> None:
    root, offset = graph.root(view.result)
    is_plain = len(graph.writers[view.result]) == 1 and view.result not in graph.inputs
    if not is_plain or root.dynamic or view.result.dynamic or graph.is_rebound(root):
        return
    known.setdefault((root, 0, root.layout), root)
    twin = known.setdefault((root, offset, view.result.layout), view.result)
    if twin is not view.result:
        graph.replace(view)
        graph.substitute(view.result, twin)
    elif view.source is not root:
        graph.replace(view, View(root, view.result, offset))


def _merge_permutations(graph: Rewriter, call: Call) -> None:
    dims, inner = permutation(call), Pattern(graph, call).call(call["self"], PERMUTE)
    if dims is not None and inner and (first := permutation(inner)) is not None:
        dims = [first[dim] for dim in dims]
        graph.replace(call, call := new_call(PERMUTE, inner["self"], dims, out=call["out"]))
    if dims is not None and dims == sorted(dims):
        _drop(graph, call)


def _drop(graph: Rewriter, call: Call) -> None:
    """Take out a call whose result equals its source."""
    source, result = call["self"], call["out"]
    if is_rebinding(call):
        is_bound_once = len(graph.writers[result]) == 1 and not (result in graph.inputs or result in graph.outputs)
        is_safe = is_bound_once and not graph.changes(source, graph.position[call], graph.lifetime(result)[1])
    else:
        is_safe = graph.can_substitute(result, source)
    if is_safe and source.layout == result.layout:
        graph.replace(call)
        graph.substitute(result, source)

"""Shorten chains of views and permutations, so that other passes see what lies behind them.

    a = permute_copy(x, [2, 0, 1])
    b = view of a, with its shape           ->      y = relu(x)
    c = permute_copy(b, [1, 2, 0])
    y = relu(expand_copy(c, c.shape))

A view of a view becomes a view of the source, and equal views become one.
"""

from ...ir.builder import Builder
from ...ir.graph import Call, Tensor, View
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.operands import permutation
from ...ir.rewriter import Rewriter, keeps_quantization
from ..options import Options

_PERMUTE = "aten::permute_copy.out"
_TWO_PERMUTATIONS = Op("permute_copy", Name("between", Op("permute_copy", Name("x"), ...)), ...)


def run(graph: Rewriter, options: Options) -> None:
    known: dict[tuple[object, ...], Tensor] = {}
    for node in graph.walk():
        if isinstance(node, View):
            _simplify_view(graph, node, known)
        elif isinstance(node, Call) and _changes_nothing(graph, node):
            _drop(graph, node)
    rewrite(graph, (_TWO_PERMUTATIONS, _merge_permutations))
    for call in graph.calls(_PERMUTE):
        if _changes_nothing(graph, call):
            _drop(graph, call)


def _simplify_view(graph: Rewriter, view: View, known: dict[tuple[object, ...], Tensor]) -> None:
    root, offset = graph.root(view.result)
    is_plain = len(graph.writers[view.result]) == 1 and view.result not in graph.inputs
    if not is_plain or root.dynamic or view.result.dynamic or graph.is_rebound(root):
        return
    known.setdefault((root, 0, root.layout), root)
    twin = known.setdefault((root, offset, view.result.layout), view.result)
    if twin is not view.result and keeps_quantization(view.result, twin):
        graph.replace(view)
        graph.substitute(view.result, twin)
    elif view.source is not root:
        graph.replace(view, View(root, view.result, offset))


def _merge_permutations(match: Match, b: Builder) -> None:
    first, second = permutation(match.call("between")), permutation(match.root)
    if first is not None and second is not None:
        b.call(_PERMUTE, match["x"], [first[dim] for dim in second], out=match.result)


def _changes_nothing(graph: Rewriter, call: Call) -> bool:
    if call.op == _PERMUTE:
        return permutation(call) == list(range(len(call["dims"])))
    may_keep_shape = call.has("reshape") or call.op == "aten::expand_copy.out"
    source, result = call.args[0], call.result
    return may_keep_shape and source.layout == result.layout and graph.shapes(source) == graph.shapes(result)


def _drop(graph: Rewriter, call: Call) -> None:
    """Take out a call whose result equals its source."""
    source, result = call.args[0], call.result
    if call.has("view"):
        is_bound_once = len(graph.writers[result]) == 1 and not (result in graph.inputs or result in graph.outputs)
        is_safe = is_bound_once and not graph.changes(source, graph.position[call], graph.lifetime(result)[1])
    else:
        is_safe = graph.can_substitute(result, source)
    if is_safe and source.layout == result.layout and keeps_quantization(result, source):
        graph.replace(call)
        graph.substitute(result, source)

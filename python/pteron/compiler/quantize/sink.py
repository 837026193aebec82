"""Dequantize as late as possible: move quantized elements rather than floats.

    a = dequantize(x)                   t = permute_copy(x, [1, 0])
    y = permute_copy(a, [1, 0])   ->    y = dequantize(t)

Constants stay as they are, for the passes that look for weights.
"""

from ...ir.graph import Call, Node, Tensor, View
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .conversions import DEQUANTIZE, limits_of, quantized_like, type_of
from .moves import PAD, moved, on_levels


def run(graph: Rewriter, options: Options) -> None:
    twins: dict[Tensor, Tensor] = {}
    edits: list[tuple[Node, list[Node]]] = []  # made last, since an edit leaves aliases in the analysis
    for node in graph.walk():
        if isinstance(node, Call) and node.op == DEQUANTIZE:
            stored, real = node["input"], node["out"]
            if not stored.constant and stored.order == real.order and graph.can_stand_for(stored, real):
                twins[real] = stored
            continue
        sources, results = moved(graph, node)
        stored = [twins[source] for source in sources if source in twins]
        shared = _common_type(node, stored) if stored and len(stored) == len(sources) else None
        if shared and _can_sink(graph, node, stored[0], results):
            twins |= {result: quantized_like(result, shared, stored[0].dtype) for result in results}
            move = on_levels(node, {tensor: twins[tensor] for tensor in sources + results}, shared)
            edits.append((node, [move, *(new_call(DEQUANTIZE, twins[result], out=result) for result in results)]))
    for node, replacement in edits:
        graph.replace(node, *replacement)


def _common_type(node: Node, sources: list[Tensor]) -> Quantization | None:
    """The type that holds every element of the node's results, exactly."""
    types = list(map(type_of, sources))
    if isinstance(node, Call) and node.op == PAD:
        level = int(types[0].within(*limits_of(sources[0].dtype)).levels(node["value"]))
        if types[0].reals(level) != node["value"]:
            return None
        types.append(types[0].within(level, level))
    if len({source.dtype for source in sources}) > 1 or not all(each.means_the_same(types[0]) for each in types):
        return None
    return types[0].within(min(each.low for each in types), max(each.high for each in types))


def _can_sink(graph: Rewriter, node: Node, source: Tensor, results: list[Tensor]) -> bool:
    if isinstance(node, View):
        return graph.has_fixed_address(source) and node.offset % node.source.dtype.itemsize == 0
    if isinstance(node, Call) and node.has("view"):
        return len(graph.writers[results[0]]) == 1 and not graph.has_loops
    return all(map(graph.is_temporary, results))

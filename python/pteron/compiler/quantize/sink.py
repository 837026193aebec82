"""Dequantize as late as possible: move int8 elements rather than floats.

    a = dequantize(x)                   t = permute_copy(x, [1, 0])
    y = permute_copy(a, [1, 0])   ->    y = dequantize(t)

Constants stay as they are, for the passes that pack weights.
"""

import numpy as np

from ...ir.graph import Call, Node, Tensor, View, is_rebinding
from ...ir.rewriter import Rewriter
from ..options import Options
from .affine import DEQUANTIZE, Affine, Quantized, affine_of, dequantize_call, int8_like
from .moves import PAD, moved, on_int8


def run(graph: Rewriter, options: Options) -> None:
    twins: dict[Tensor, Quantized] = {}
    edits: list[tuple[Node, list[Node]]] = []  # made last, since an edit leaves aliases in the analysis
    for node in graph.walk():
        if isinstance(node, Call) and node.op in DEQUANTIZE:
            stored, real, affine = node["input"], node["out"], affine_of(node)
            if affine and not stored.constant and stored.order == real.order and graph.can_stand_for(stored, real):
                twins[real] = Quantized(stored, Affine(*affine[:2]))
            continue
        sources, results = moved(graph, node)
        affines = {twins[source].affine if source in twins else None for source in sources}
        if len(affines) == 1 and (affine := affines.pop()) and _can_sink(graph, node, twins[sources[0]], results):
            twins |= {result: Quantized(int8_like(result), affine) for result in results}
            move = on_int8(node, {tensor: twins[tensor].tensor for tensor in sources + results}, affine)
            edits.append((node, [move, *(dequantize_call(*twins[result], result) for result in results)]))
    for node, replacement in edits:
        graph.replace(node, *replacement)


def _can_sink(graph: Rewriter, node: Node, source: Quantized, results: list[Tensor]) -> bool:
    if isinstance(node, View):
        return graph.has_fixed_address(source.tensor) and node.offset % 4 == 0
    if is_rebinding(node):
        return len(graph.writers[results[0]]) == 1 and not graph.has_loops
    if isinstance(node, Call) and node.op == PAD:
        scale, zero_point = source.affine[:2]
        stored = source.affine.quantized(node["value"])
        if np.float32(stored - zero_point) * np.float32(scale) != node["value"]:
            return False
    return all(map(graph.is_temporary, results))

"""The nodes that only move or choose elements, and so do the same before quantizing as after."""

from collections.abc import Mapping

from ...ir.graph import Call, Node, Tensor, View, map_node, tensors_in, writes
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, new_call, with_arguments
from .conversions import INT16

PAD, MAX_POOL = "aten::constant_pad_nd.out", "aten::max_pool2d_with_indices.out"

_EXTREMES = {"aten::maximum.out": "cortex_m::maximum.out", "aten::minimum.out": "cortex_m::minimum.out"}


def moved(graph: Rewriter, node: Node) -> tuple[list[Tensor], list[Tensor]]:
    """The tensors whose elements the node moves, and those that it moves them to. Both are empty for any other node."""
    if isinstance(node, View):
        sources, results = [node.source], [node.result]
    elif isinstance(node, Call) and _is_move(graph, node):
        sources = tensors_in(node.args[: 2 if node.op in _EXTREMES else 1])
        results = [node.result] if node.op == MAX_POOL else tensors_in(writes(node))
    else:
        return [], []
    is_move = sources and results and len({tensor.dtype for tensor in sources + results}) == 1
    return (sources, results) if is_move and all(tensor.nbytes for tensor in sources + results) else ([], [])


def _is_move(graph: Rewriter, call: Call) -> bool:
    if call.op == MAX_POOL:
        return graph.is_temporary(call["indices"]) and not graph.is_used(call["indices"])
    if call.op == PAD:
        return type(call["value"]) in (int, float)
    is_look_up = call.operator.family == "embedding"  # it is a layer, and its table a weight
    return (call.has("moves") and not is_look_up) or call.has("copy") or call.op in _EXTREMES


def on_levels(node: Node, twins: Mapping[Tensor, Tensor], quantization: Quantization) -> Node:
    """The same move between the quantized twins of its float32 tensors."""
    move = map_node(node, lambda value: twins.get(value, value) if isinstance(value, Tensor) else value)
    if isinstance(move, View):
        assert isinstance(node, View)
        return View(move.source, move.result, node.offset // node.source.dtype.itemsize * move.source.dtype.itemsize)
    assert isinstance(move, Call)
    if move.op == PAD:
        return with_arguments(move, value=int(quantization.levels(move["value"])))
    if move.op in _EXTREMES and move.result.dtype == INT16:
        return move
    if move.op == MAX_POOL and move.result.dtype == INT16:
        limits = quantization.low, quantization.high
        return new_call("pteron::int16_max_pool2d.out", *move.inputs, *limits, out=move.result)
    if move.op == MAX_POOL:
        levels = quantization.zero_point, quantization.zero_point, quantization.low, quantization.high
        return new_call("cortex_m::quantized_max_pool2d.out", *move.inputs, *levels, out=move.result)
    return Call(_EXTREMES.get(move.op, move.op), move.args, move.trace)

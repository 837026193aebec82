"""The nodes that only move or choose elements, and so do the same before quantizing as after."""

from collections.abc import Mapping

from ...ir.graph import Call, Node, Tensor, View, map_node, tensors_in, writes
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ...manifest import OPERATORS
from ..patterns import number
from .affine import Affine

PAD, MAX_POOL = "aten::constant_pad_nd.out", "aten::max_pool2d_with_indices.out"
INT8_MAX_POOL = "cortex_m::quantized_max_pool2d.out"

_EXTREMES = {"aten::maximum.out": "cortex_m::maximum.out", "aten::minimum.out": "cortex_m::minimum.out"}
_FAMILIES = ("view", "padding")
_OTHERS = (
    *_EXTREMES,
    MAX_POOL,
    "aten::alias_copy.out",
    "aten::cat.out",
    "aten::clone.out",
    "aten::flip.out",
    "aten::index_select.out",
    "aten::pixel_shuffle.out",
    "aten::pixel_unshuffle.out",
    "aten::repeat.out",
    "aten::roll.out",
    "aten::split_copy.Tensor_out",
    "aten::split_with_sizes_copy.out",
    "aten::stack.out",
    "aten::unbind_copy.int_out",
    "aten::upsample_nearest2d.vec_out",
    "dim_order_ops::_clone_dim_order.out",
    "dim_order_ops::_to_dim_order_copy.out",
    "executorch_prim::et_view.default",
)


def moved(graph: Rewriter, node: Node) -> tuple[list[Tensor], list[Tensor]]:
    """The tensors whose elements the node moves, and those that it moves them to. Both are empty for any other node."""
    if isinstance(node, View):
        sources, results = [node.source], [node.result]
    elif not isinstance(node, Call) or (node.op not in _OTHERS and OPERATORS[node.op].family not in _FAMILIES):
        return [], []
    elif node.op == MAX_POOL:
        is_plain = graph.is_temporary(node["indices"]) and not graph.is_used(node["indices"])
        sources, results = [node["self"]], [node["out"]] * is_plain
    elif "as_strided" in node.op or "backward" in node.op or (node.op == PAD and number(node["value"]) is None):
        return [], []
    else:
        sources, results = tensors_in(node.args[: 1 + (node.op in _EXTREMES)]), tensors_in(writes(node))
    is_move = sources and results and len({tensor.dtype for tensor in sources + results}) == 1
    return (sources, results) if is_move and all(tensor.nbytes for tensor in sources + results) else ([], [])


def on_int8(node: Node, twins: Mapping[Tensor, Tensor], affine: Affine) -> Node:
    """The same move between the int8 twins of its float32 tensors."""
    move = map_node(node, lambda value: twins.get(value, value) if isinstance(value, Tensor) else value)
    if isinstance(move, View):
        return View(move.source, move.result, move.offset // 4)
    assert isinstance(move, Call)
    if move.op == PAD:
        return with_arguments(move, value=affine.quantized(move["value"]))
    if move.op == MAX_POOL:
        return new_call(INT8_MAX_POOL, *move.args[:6], affine.zero_point, *affine.range, out=move["out"])
    return Call(_EXTREMES.get(move.op, move.op), move.args, move.trace)

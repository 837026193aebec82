"""Lay out the constant weights of a matrix product for the target, and drop the reshapes around it.

rows = view_copy(x, [-1, 64])
sums = addmm(bias, rows, weight)        ->      y = fused_linear(x, panels, bias)
y = view_copy(sums, [2, 8, 10])
"""

import math
from typing import Any

from ...dtypes import Array
from ...graph import Call, Operand, Tensor, reads
from ..layers import LINEAR, is_float32, packed_arguments, panel_width, per_channel
from ..options import Options
from ..rewriter import Rewriter, constant_data, new_call, new_constant

# The names of each operator's input, weight and addend.
_PRODUCTS: dict[str, tuple[str, ...]] = {
    "aten::addmm.out": ("mat1", "mat2", "self"),
    "aten::linear.out": ("input", "weight", "bias"),
    "aten::mm.out": ("self", "mat2"),
}
_RESHAPE = "aten::view_copy.out"


def run(graph: Rewriter, options: Options) -> None:
    packed: dict[object, tuple[Array, dict[str, Any]]] = {}  # an unrolled loop uses one weight many times
    for call in graph.calls(*_PRODUCTS):
        x, weight, *rest = (call[name] for name in _PRODUCTS[call.op])
        matrix, y = constant_data(weight), call["out"]
        if matrix is None or matrix.ndim != 2 or not matrix.size or not is_float32(x, weight, y):
            continue
        matrix = matrix.T if call.op == "aten::linear.out" else matrix
        addends = _addends(rest[0] if rest else None, y)
        if addends is None or not _is_plain(call, x, matrix):
            continue
        old = [call]
        if not addends["residual"] and (reshapes := _reshapes(graph, call, x)):
            old, x, y = reshapes
        panel = panel_width(options, math.prod(x.shape[:-1]))
        key = (matrix.ctypes.data, matrix.shape, matrix.strides, panel)
        if key not in packed:
            packed[key] = matrix, packed_arguments(matrix[None], panel)
        graph.replace(old, new_call(LINEAR, x, **packed[key][1], **addends, out=y))


def _is_plain(call: Call, x: Tensor, matrix: Array) -> bool:
    """Whether the shapes fit and nothing is scaled."""
    if call.op == "aten::addmm.out" and not call["alpha"] == call["beta"] == 1:
        return False
    has_rank = len(x.shape) == 2 or call.op == "aten::linear.out"
    return has_rank and x.shape[-1:] == matrix.shape[:1] and call["out"].shape == (*x.shape[:-1], matrix.shape[1])


def _addends(addend: Operand, y: Tensor) -> dict[str, Operand] | None:
    if addend is None or (is_float32(addend) and addend.shape == y.shape[-1:] and not addend.dynamic):
        return {"bias": addend, "residual": None}
    if not is_float32(addend) or not y.shape:
        return None
    if (bias := per_channel(addend, y, -1)) is not None:
        return {"bias": new_constant(bias), "residual": None}
    return {"bias": None, "residual": addend} if addend.shape == y.shape and not (addend.dynamic or y.dynamic) else None


def _reshapes(graph: Rewriter, call: Call, rows: Tensor) -> tuple[list[Call], Tensor, Tensor] | None:
    """The calls from a reshape into rows to the reshape back, with the first one's input and the last one's output."""
    before, after = graph.producer(rows, _RESHAPE), graph.sole_user(call["out"])
    if not before or not isinstance(after, Call) or after.op != _RESHAPE or not graph.feeder(after, call["out"]):
        return None
    x, y = before["self"], after["out"]
    fits = is_float32(x, y) and x.shape[-1:] == rows.shape[-1:] and y.shape == (*x.shape[:-1], call["out"].shape[-1])
    is_certain = not x.dynamic or (y.dynamic and sum(size > 1 for size in x.shape[:-1]) <= 1 and _keeps_width(after))
    if not fits or not is_certain or x.dynamic != rows.dynamic or not graph.can_delay(before, after):
        return None
    return ([before] if graph.feeder(call, rows) else []) + [call, after], x, y


def _keeps_width(reshape: Call) -> bool:
    """Whether a dynamic reshape has a fixed last size, which is then its bound."""
    return reads(reshape) == [reshape["self"]] or reshape["size"][-1] == reshape["out"].shape[-1]

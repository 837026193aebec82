"""Lay out the constant weights of a matrix product for the target.

y = addmm(bias, x, weight)      ->      y = fused_linear(x, panels, bias)
"""

import math
from typing import Any

from ...dtypes import Array
from ...ir.graph import Call, Operand, Tensor
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..layers import LINEAR, is_float32, packed_arguments, panel_width, per_channel
from ..options import Options

# The names of each operator's input, weight and addend.
_PRODUCTS: dict[str, tuple[str, ...]] = {
    "aten::addmm.out": ("mat1", "mat2", "self"),
    "aten::linear.out": ("input", "weight", "bias"),
    "aten::mm.out": ("self", "mat2"),
}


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
        panel = panel_width(options, math.prod(x.shape[:-1]))
        key = (matrix.ctypes.data, matrix.shape, matrix.strides, panel)
        if key not in packed:
            packed[key] = matrix, packed_arguments(matrix[None], panel)
        graph.replace(call, new_call(LINEAR, x, **packed[key][1], **addends, out=y))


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

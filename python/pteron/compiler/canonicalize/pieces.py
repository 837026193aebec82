"""Evaluate a call on large constants a few rows at a time.

The reference widens its operands, so on a whole weight it would take eight times that weight's memory.
"""

import math

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call, Operand, Tensor, reads, tensors_in, writes
from ...reference.interpreter import results_of

_PIECE_ELEMENTS = 1 << 16
_STANDARDIZE = "aten::_native_batch_norm_legit.no_stats_out"  # some networks apply it to their weights


def is_worth_pieces(call: Call) -> bool:
    has_rows = bool(call["training"]) if call.op == _STANDARDIZE else _is_broadcast(call)
    return has_rows and not call.result.dynamic and math.prod(call.result.shape) > _PIECE_ELEMENTS


def _is_broadcast(call: Call) -> bool:
    if not call.has("elementwise") or len(call.operator.outputs) != 1:
        return False
    takes_no_table = call.operator.family in ("unary", "activation", "arithmetic", "cast")
    return takes_no_table and any(each.shape == call.result.shape for each in tensors_in(reads(call)))


def results_in_pieces(call: Call) -> list[Array]:
    results = [np.empty(each.shape, each.dtype) for each in tensors_in(writes(call))]
    rows = results[0].shape[1 if call.op == _STANDARDIZE else 0]
    step = max(_PIECE_ELEMENTS * rows // results[0].size, 1)

    def rows_of(data: Array, first: int) -> Array:
        if call.op == _STANDARDIZE:
            return data[:, first : first + step] if data.ndim > 1 else data[first : first + step]
        return data[first : first + step] if data.ndim == results[0].ndim and len(data) == rows else data

    def part_of(operand: Operand, first: int) -> Operand:
        return rows_of(np.asarray(operand.data), first) if isinstance(operand, Tensor) else operand

    for first in range(0, rows, step):
        pieces = results_of(call, [part_of(operand, first) for operand in call.inputs])
        for result, piece in zip(results, pieces, strict=True):
            np.copyto(rows_of(result, first), piece, casting="no")
    return results

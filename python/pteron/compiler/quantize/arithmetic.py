"""Add, subtract and multiply int8 tensors as CMSIS-NN does.

y = quantize(add(dequantize(a), dequantize(b)))     ->      y = quantized_add(a, b)
"""

import numpy as np

from ...ir.graph import Call
from ...ir.rewriter import Rewriter, new_call, new_constant
from ..options import Options
from ..patterns import number
from .affine import Affine, Quantized, dequantized, fixed_point, int8_like, quantized_results
from .tables import LEVELS, TABLE

ADD = "cortex_m::quantized_add.out"

_HEADROOM = 2**20  # by which each term of a sum is scaled up


def run(graph: Rewriter, options: Options) -> None:
    for call, last, result in quantized_results(graph, "aten::add.out", "aten::sub.out", "aten::mul.out"):
        x, y = (dequantized(graph, operand, last) for operand in call.args[:2])
        if x and y and (calls := (_product if call.op == "aten::mul.out" else _sum)(call, x, y, last, result)):
            graph.replace([call, last], *calls)


def _sum(call: Call, x: Quantized, y: Quantized, last: Call, result: Affine) -> list[Call]:
    factor = (number(call["alpha"]) or 0) * (-1 if call.op == "aten::sub.out" else 1)
    common = 2 * max(x.affine.scale, abs(factor) * y.affine.scale)
    ratio = common / (_HEADROOM * result.scale)
    if not factor or not ratio < 1:
        return []
    multiplier, shift = fixed_point(abs(factor) * y.affine.scale / common)
    first = x.tensor, x.affine.zero_point, *fixed_point(x.affine.scale / common)
    second = y.tensor, y.affine.zero_point, multiplier if factor > 0 else -multiplier, shift
    output = result.zero_point, *fixed_point(ratio), result.low, result.high
    return [new_call(ADD, *first, *second, *output, out=last["out"])]


def _product(call: Call, x: Quantized, y: Quantized, last: Call, result: Affine) -> list[Call]:
    """The operator has no clamp, so a table follows it where one is needed."""
    ratio = x.affine.scale * y.affine.scale / result.scale
    if ratio >= 2**14:
        return []
    is_clamped = (result.low, result.high) != (-128, 127)
    product = int8_like(last["out"]) if is_clamped else last["out"]
    factors = x.tensor, x.affine.zero_point, y.tensor, y.affine.zero_point
    calls = [new_call("cortex_m::quantized_mul.out", *factors, result.zero_point, *fixed_point(ratio), out=product)]
    if is_clamped:
        calls.append(new_call(TABLE, product, new_constant(np.clip(LEVELS, result.low, result.high)), out=last["out"]))
    return calls

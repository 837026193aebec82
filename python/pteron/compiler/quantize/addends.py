"""Quantize a constant that is added to a quantized tensor, such as a position embedding, so that the sum is integer.

y = quantize(add(dequantize(x), c))     ->      y = quantize(add(dequantize(x), dequantize(c, rounded)))

The constant's steps are no larger than the result's, so the result moves by one step at most.
"""

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Tensor
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.operands import is_float32
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, constant_data, new_call
from ..options import Options
from .conversions import DEQUANTIZE, QUANTIZE, dequantized, is_activation, limits_of, type_of

_SUM = Op("ir::quantize", Only(Name("real", dequantized("x")) + Name("addend")))


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_SUM, _round_addend))


def _round_addend(match: Match, b: Builder) -> None:
    addend, y = match["addend"], match.result
    data = constant_data(addend)
    if data is None or not (is_float32(addend) and is_activation(match["x"], y) and match["x"].dtype == y.dtype):
        return
    least, most = float(data.min(initial=0)), float(data.max(initial=0))
    low, high = limits_of(y.dtype)
    scale = float(np.float32((most - least) / (high - low)))
    if not 1e-30 < scale <= type_of(y).scale:
        return
    rounding = Quantization(scale, round(low - least / scale), low, high)
    stored = b.constant(rounding.levels(data), y.dtype, addend.order)
    stored.quantization = rounding
    rounded, total = Tensor(*addend.layout), Tensor(*match.root["input"].layout)
    b.nodes.append(new_call(DEQUANTIZE, stored, out=rounded))
    b.call("aten::add.out", match["real"], rounded, out=total)
    b.nodes.append(new_call(QUANTIZE, total, out=y))

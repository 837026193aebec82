"""Normalize and attend in integers. The formulas have been fused into one float call each.

y = quantize(layer_norm(dequantize(x), weight, bias))                       ->      y = int8_norm(x, weight, bias)
y = quantize(attention(dequantize(q), dequantize(k), dequantize(v), mask))  ->      y = int8_attention(q, k, v, mask)

A call whose numbers do not fit the kernel's fixed point stays float.
"""

import math

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Operand
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.rewriter import Rewriter, constant_data
from ..options import Options
from .conversions import dequantized, is_int8, output_levels, type_of

_NORM = Op("pteron::layer_norm", dequantized("x"), None, ...) | Op("pteron::rms_norm", dequantized("x"), ...)
_ATTENTION = Op("pteron::attention", dequantized("query"), dequantized("key"), dequantized("value"), ...)

_MOST_TERMS = 2**15
_WEIGHT_UNIT, _BIAS_UNIT, _EPSILON_UNIT = 2**18, 2**8, 2**8
_LOGITS_PER_UNIT = 1024 / math.log(2)
_MULTIPLIER_UNIT, _RATIO_UNIT = 2**24, 2**16
_LARGEST_SCORE, _LARGEST_RATIO = 2**28, 127


def run(graph: Rewriter, options: Options) -> None:
    rewrite(
        graph,
        (Op("ir::quantize", Only(Name("real", _NORM))), _norm),
        (Op("ir::quantize", Only(Name("real", _ATTENTION))), _attention),
    )


def _norm(match: Match, b: Builder) -> None:
    call, x, y = match.call("real"), match["x"], match.result
    length = match.shape(x)[-1].number
    if not (is_int8(x, y) and call.is_fixed and length and length <= _MOST_TERMS):
        return
    weight = _fixed_row(call["weight"], 1, length, _WEIGHT_UNIT / type_of(y).scale)
    bias = _fixed_row(call.named.get("bias"), 0, length, _BIAS_UNIT / type_of(y).scale)
    epsilon = call["eps"] * _EPSILON_UNIT * (length / type_of(x).scale) ** 2
    if weight is None or bias is None or not 0 <= epsilon < 2**60:
        return
    is_centered = call.op == "pteron::layer_norm.out"
    numbers = is_centered, type_of(x).zero_point, max(round(epsilon), 1), output_levels(y)
    b.call("pteron::int8_norm.out", x, b.constant(weight), b.constant(bias), *numbers, out=y)


def _fixed_row(row: Operand, default: float, length: int, unit: float) -> Array | None:
    """None if the row is not constant, or if it leaves a sum of two no room in 32 bits."""
    data = np.full(length, default) if row is None else constant_data(row)
    if data is None:
        return None
    levels = np.rint(data.astype(np.float64) * unit)
    return levels.astype(np.int32) if (np.abs(levels) < 2**30).all() else None


def _attention(match: Match, b: Builder) -> None:
    call, y = match.call("real"), match.result
    operands = match["query"], match["key"], match["value"]
    if not (is_int8(*operands, y) and call.is_fixed):
        return
    query, key, value = map(type_of, operands)
    keys, depth = match["key"].shape[-2:]
    multiplier = round(call["scale"] * query.scale * key.scale * _LOGITS_PER_UNIT * _MULTIPLIER_UNIT)
    ratio = value.scale / type_of(y).scale
    fits = abs(multiplier) < 2**31 and abs(multiplier) * depth * 255**2 < _LARGEST_SCORE * _MULTIPLIER_UNIT
    if fits and ratio <= _LARGEST_RATIO and max(keys, depth) <= _MOST_TERMS:
        zero_points = [query.zero_point, key.zero_point, value.zero_point]
        numbers = zero_points, multiplier, round(ratio * _RATIO_UNIT), output_levels(y)
        b.call("pteron::int8_attention.out", *operands, call["mask"], call["fill"], *numbers, out=y)

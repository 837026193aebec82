"""Normalize and attend in integers. The formulas have been fused into one float call each.

y = quantize(layer_norm(dequantize(x), weight, bias))                       ->      y = int8_norm(x, weight, bias)
y = quantize(attention(dequantize(q), dequantize(k), dequantize(v), mask))  ->      y = int8_attention(q, k, v, mask)
y = quantize(bmm(softmax(dequantize(scores) + mask), dequantize(v)))        ->      y = int8_attention(scores, v, mask)

A call whose numbers do not fit the kernel's fixed point stays float.
"""

import math

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Operand, Tensor
from ...ir.matcher import Match, Name, Number, Only, Op, Reshaped, rewrite
from ...ir.operands import is_float32, is_last_dim
from ...ir.rewriter import Rewriter, constant_data
from ..options import Options
from .conversions import dequantized, is_int8, output_levels, type_of

_NORM = Op("pteron::layer_norm", dequantized("x"), None, ...) | Op("pteron::rms_norm", dequantized("x"), ...)
_ATTENTION = Op("pteron::attention", dequantized("query"), dequantized("key"), dequantized("value"), ...)

# A stock quantizer rounds the scores of attention that is written by hand, and leaves the rest of it float.
_SCORES = dequantized("scores")
_MASKED = (
    _SCORES
    | _SCORES + Name("added")
    | Op("where", Name("visible"), _SCORES, Number("fill"))
    | Op("where", Name("hidden"), Number("fill"), _SCORES)
)
_WEIGHTS = Name("weights", Op("_softmax", _MASKED, Name("dim"), False))
_WEIGHTED_SUM = Op("bmm", Reshaped(_WEIGHTS), dequantized("value"))

_INT8_ATTENTION = "pteron::int8_attention.out"
_MOST_TERMS = 2**15
WEIGHT_UNIT, BIAS_UNIT, EPSILON_UNIT = 2**18, 2**8, 2**8
LOGITS_PER_UNIT = 1024 / math.log(2)
MULTIPLIER_UNIT, RATIO_UNIT = 2**20, 2**16
_LARGEST_SCORE, _LARGEST_RATIO = 2**28, 127


def run(graph: Rewriter, options: Options) -> None:
    rewrite(
        graph,
        (Op("ir::quantize", Only(Name("real", _NORM))), _norm),
        (Op("ir::quantize", Only(Name("real", _ATTENTION))), _attention),
        (Op("ir::quantize", Only(Name("real", _WEIGHTED_SUM))), _attention_from_scores),
    )


def _norm(match: Match, b: Builder) -> None:
    call, x, y = match.call("real"), match["x"], match.result
    length = match.shape(x)[-1].number
    if not (is_int8(x, y) and call.is_fixed and length and length <= _MOST_TERMS):
        return
    weight = _fixed_row(call["weight"], 1, length, WEIGHT_UNIT / type_of(y).scale)
    bias = _fixed_row(call.named.get("bias"), 0, length, BIAS_UNIT / type_of(y).scale)
    epsilon = call["eps"] * EPSILON_UNIT * (length / type_of(x).scale) ** 2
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
    call, operands = match.call("real"), (match["query"], match["key"], match["value"])
    if call.is_fixed and (numbers := _attention_numbers(*operands, call["scale"], match.result)):
        b.call(_INT8_ATTENTION, *operands, call["mask"], call["fill"], *numbers, out=match.result)


def _attention_from_scores(match: Match, b: Builder) -> None:
    """The product has its heads folded into the batch. The scores may have them apart, as the mask expects."""
    scores, value, weights, y = match["scores"], match["value"], match["weights"], match.result
    if any(x.dynamic for x in (scores, value, weights, y)) or not is_last_dim(match["dim"], weights):
        return
    keeps_rows = scores.shape == weights.shape and scores.shape[-2:] == match.call("real")["self"].shape[-2:]
    is_private = match.graph.sole_user(weights) in match.nodes
    numbers = _attention_numbers(scores, None, value, 1, y)
    if not (keeps_rows and is_private and numbers and is_float32(weights, match["added"] or weights)):
        return
    mask = b.call("aten::logical_not.out", match["visible"]) if match["visible"] else match["hidden"] or match["added"]
    heads = b.call("aten::view_copy.out", value, [*scores.shape[:-2], *value.shape[-2:]])
    sums = b.call(_INT8_ATTENTION, scores, None, heads, mask, float(match["fill"] or 0), *numbers)
    heads.quantization, sums.quantization = value.quantization, y.quantization
    b.call("aten::view_copy.out", sums, y.shape, out=y)


def _attention_numbers(query: Tensor, key: Tensor | None, value: Tensor, scale: float, y: Tensor) -> list[Operand]:
    """The kernel's last arguments, or none if they would not fit."""
    if not is_int8(query, key or query, value, y):
        return []
    key_scale, key_zero, depth = (type_of(key).scale, type_of(key).zero_point, key.shape[-1]) if key else (1, 0, 1)
    multiplier = round(scale * type_of(query).scale * key_scale * LOGITS_PER_UNIT * MULTIPLIER_UNIT)
    ratio = type_of(value).scale / type_of(y).scale
    fits = abs(multiplier) < 2**31 and abs(multiplier) * depth * 255**2 < _LARGEST_SCORE * MULTIPLIER_UNIT
    if not fits or ratio > _LARGEST_RATIO or max(value.shape[-2], depth) > _MOST_TERMS:
        return []
    zero_points = [type_of(query).zero_point, key_zero, type_of(value).zero_point]
    return [zero_points, multiplier, round(ratio * RATIO_UNIT), output_levels(y)]

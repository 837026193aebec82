"""Make a quantized layer of each convolution and matrix product between conversions.

    y = quantize(convolution(dequantize(x), dequantize(w), bias))    ->     y = ir::quantized_convolution(x, w, scaling)

It computes clamp(requantize(bias + the sum of (x - zero_point) * w) + the output's zero point). Each of x and y
may be int8 or int16. Sums that could overflow 32 bits get 64, except in a layer that is all int8, which stays float.
"""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.fixed_point import fits_32_bits, fixed_point, scaling_rows
from ...ir.graph import Operand, Tensor
from ...ir.inference import windows_of
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter
from ...ir.windows import Window, per_axis
from ..layers import PLAIN_CONVOLUTION, QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR, window_arguments
from ..options import Options
from .conversions import INT16, dequantized, is_activation, is_int8, output_levels, reach, type_of
from .requantize import widened
from .weights import BIASED_PRODUCT, bias_of, weight_of

_LAYER = Op("ir::quantize", Only(Name("sums", PLAIN_CONVOLUTION) | BIASED_PRODUCT))
_LARGEST_STEP = 2**14
_WIDEST_SUM, _LARGEST_SHIFT = 2**47, 8  # that the int16 kernels take


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, _layer))


def are_modest(windows: Sequence[Window]) -> bool:
    """Whether the kernels' 32-bit offsets are safe with these steps."""
    return all(max(window[1:]) <= _LARGEST_STEP for window in windows)


def _layer(match: Match, b: Builder) -> None:
    call, found = match.call("sums"), match.then(dequantized("x"), match["input"])
    if not (found and is_activation(found["x"]) and call.is_fixed):
        return
    if call.named.get("transposed") and found["x"].dynamic and not is_int8(found["x"], match.result):
        return
    weight = weight_of(match)
    if weight is None or (bias := bias_of(match, weight.shape[0])) is None:
        return
    operands = _operands(b, found["x"], weight, bias, match.result, call.named.get("groups", 1))
    if operands is None:
        return
    if not call.has("window"):
        b.call(QUANTIZED_LINEAR, *operands, out=match.result)
    elif are_modest(windows := windows_of(call)) and not (call["transposed"] and call["groups"] != 1):
        extra = per_axis(call["output_padding"], len(windows), "output_padding", 0) if call["transposed"] else None
        geometry = {**window_arguments(windows), "groups": call["groups"], "output_padding": extra}
        b.call(QUANTIZED_CONVOLUTION, *operands, **geometry, out=match.result)


def _operands(b: Builder, x: Tensor, weight: Tensor, bias: Array, y: Tensor, groups: int) -> list[Operand] | None:
    """The arguments that the layers start with."""
    levels, source, result = np.asarray(weight.data), type_of(x), type_of(y)
    if type_of(weight).block or levels.min() < -128 or levels.max() > 127:
        return None
    steps = source.scale * type_of(weight).scale.astype(np.float64)  # what one unit of each channel's sum stands for
    totals = np.abs(levels, dtype=np.int16).reshape(len(levels), -1).sum(axis=1)
    if is_int8(x, y):
        scaling = _int8_scaling(bias / steps, steps / result.scale, totals, result)
    else:
        scaling = _int16_scaling(bias / steps, steps / result.scale, reach(x) * totals)
    if scaling is None:
        return None
    is_depthwise = groups > 1 and groups == len(levels) == x.shape[1]
    if y.dtype == INT16 and (is_depthwise or scaling.dtype == np.int64):
        x = widened(b, x)  # their kernels read no int8
    return [x, b.constant(levels, np.int8), b.constant(scaling), source.zero_point, output_levels(y)]


def _int8_scaling(bias: Array, ratios: Array, totals: Array, result: Quantization) -> Array | None:
    multipliers, shifts = fixed_point(ratios)
    # Rounding twice pushes results away from zero. Where all are positive, as after a ReLU, the bias makes up for it.
    push = np.where((shifts < 0) & (result.low >= result.zero_point), 2**30 / np.maximum(multipliers, 2**30), 0)
    offsets = np.rint(bias - push)
    if not fits_32_bits(255 * totals + np.abs(offsets), shifts):
        return None
    return scaling_rows(len(bias), offsets, multipliers, shifts)


def _int16_scaling(bias: Array, ratios: Array, largest_sums: Array) -> Array | None:
    multipliers, shifts = fixed_point(ratios)
    largest = largest_sums + np.abs(np.rint(bias))
    if not (largest < _WIDEST_SUM).all() or shifts.max() > _LARGEST_SHIFT:
        return None
    return scaling_rows(len(bias), np.rint(bias), multipliers, shifts, is_wide=not fits_32_bits(largest))

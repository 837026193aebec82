"""Make a quantized layer of each convolution and matrix product between conversions.

    y = quantize(convolution(dequantize(x), dequantize(w), bias))    ->     y = ir::quantized_convolution(x, w, scaling)

It computes clamp(requantize(bias + the sum of (x - zero_point) * w) + the output's zero point). A layer whose sums
could overflow 32 bits stays float.
"""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Operand, Tensor
from ...ir.inference import windows_of
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.rewriter import Rewriter
from ...ir.windows import Window, per_axis
from ..layers import PLAIN_CONVOLUTION, QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR, window_arguments
from ..options import Options
from .conversions import dequantized, is_int8, output_levels, type_of
from .fixed_point import fixed_point, scaling_rows
from .weights import BIASED_PRODUCT, bias_of, weight_of

_LAYER = Op("ir::quantize", Only(Name("sums", PLAIN_CONVOLUTION) | BIASED_PRODUCT))
_LARGEST_STEP = 2**14


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, _layer))


def are_modest(windows: Sequence[Window]) -> bool:
    """Whether the kernels' 32-bit offsets are safe with these steps."""
    return all(max(window[1:]) <= _LARGEST_STEP for window in windows)


def _layer(match: Match, b: Builder) -> None:
    call, found = match.call("sums"), match.then(dequantized("x"), match["input"])
    if not (found and is_int8(found["x"], match.result) and call.is_fixed):
        return
    weight = weight_of(match)
    if weight is None or (bias := bias_of(match, weight.shape[0])) is None:
        return
    operands = _operands(b, found["x"], weight, bias, match.result)
    if operands is None:
        return
    if not call.has("window"):
        b.call(QUANTIZED_LINEAR, *operands, out=match.result)
    elif are_modest(windows := windows_of(call)) and not (call["transposed"] and call["groups"] != 1):
        extra = per_axis(call["output_padding"], len(windows), "output_padding", 0) if call["transposed"] else None
        geometry = {**window_arguments(windows), "groups": call["groups"], "output_padding": extra}
        b.call(QUANTIZED_CONVOLUTION, *operands, **geometry, out=match.result)


def _operands(b: Builder, x: Tensor, weight: Tensor, bias: Array, y: Tensor) -> list[Operand] | None:
    """The arguments that the layers start with."""
    levels, source, result = np.asarray(weight.data), type_of(x), type_of(y)
    if type_of(weight).block or levels.min() < -128 or levels.max() > 127:
        return None
    steps = source.scale * type_of(weight).scale.astype(np.float64)  # what one unit of each channel's sum stands for
    multipliers, shifts = fixed_point(steps / result.scale)
    # Rounding twice pushes results away from zero. Where all are positive, as after a ReLU, the bias makes up for it.
    push = np.where((shifts < 0) & (result.low >= result.zero_point), 2**30 / np.maximum(multipliers, 2**30), 0)
    offsets = np.rint(bias / steps - push)
    largest = 255 * np.abs(levels).reshape(len(levels), -1).sum(axis=1) + np.abs(offsets)
    if not (np.ldexp(largest, np.maximum(shifts, 0)) < 2**31).all():
        return None
    scaling = scaling_rows(len(levels), offsets, multipliers, shifts)
    return [x, b.constant(levels, np.int8), b.constant(scaling), source.zero_point, output_levels(y)]

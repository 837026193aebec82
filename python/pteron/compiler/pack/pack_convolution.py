"""Lay out the constant weights of a 1-D or 2-D convolution for the target, and take in the zeros that pad its input.

    p = constant_pad_nd(x, [0, 1, 0, 1])
    y = convolution(p, weight, bias)        ->      y = fused_convolution(x, panels, bias, padding=[0, 1, 0, 1])

The fused layer skips the padding, where PyTorch multiplies it. So weights that are not finite stay as they are.
"""

import math

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call, Tensor
from ...ir.rewriter import Rewriter, constant_data, new_call
from ..layers import CONVOLUTION, is_float32, lanes, output_sizes, packed_arguments, panel_width, per_axis
from ..options import Options
from ..patterns import is_row_major

_LONG_PLANE = 64  # pixels, from which the plain kernel's vectors are well filled


def run(graph: Rewriter, options: Options) -> None:
    calls = list(graph.calls("aten::convolution.out"))
    if options.hosted and len(calls) == 1 and _is_product_of_planes(calls[0]):
        return
    for call in calls:
        x, weight, y, groups = call["input"], constant_data(call["weight"]), call["out"], call["groups"]
        if weight is None or not _is_plain(call, weight):
            continue
        features, depth, *kernel = weight.shape
        stride, padding, dilation = (per_axis(call[name], len(kernel)) for name in ("stride", "padding", "dilation"))
        padding = [side for size in padding for side in (size, size)]
        is_depthwise = depth == 1 and features == groups
        is_narrow = _is_narrow(features, groups, is_depthwise, lanes(options))
        if is_narrow or y.shape != (x.shape[0], features, *output_sizes(x, kernel, stride, padding, dilation)):
            continue
        old, pad = [call], graph.producer(x, "aten::constant_pad_nd.out")
        if pad and (sides := _zeros(pad)) and graph.can_delay(pad, call):
            old += [pad] if graph.feeder(call, x) else []
            x, padding = pad["self"], [a + b for a, b in zip(padding, sides, strict=True)]
        matrices = np.moveaxis(weight, 1, -1).reshape(1 if is_depthwise else groups, -1, depth * math.prod(kernel))
        panel = features if is_depthwise else panel_width(options, y.shape[0] * math.prod(y.shape[2:]))
        windows = {"kernel_size": kernel, "stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        weights = packed_arguments(matrices.swapaxes(1, 2), panel)
        graph.replace(old, new_call(CONVOLUTION, x, bias=call["bias"], residual=None, **weights, **windows, out=y))


def _is_product_of_planes(call: Call) -> bool:
    """Such a layer gains too little from packing to pay, by itself, for copies to channels-last and back."""
    x = call["input"]
    is_pointwise = call["groups"] == 1 and set(call["weight"].shape[2:]) == {1}
    is_long = x.shape[2:] == call["out"].shape[2:] and math.prod(x.shape[2:]) >= _LONG_PLANE
    return is_pointwise and is_long and is_row_major(x)


def _is_narrow(features: int, groups: int, is_depthwise: bool, width: int) -> bool:
    """Whether so few channels share an input that the plain kernel, whose vectors run along the pixels, is faster."""
    if is_depthwise:
        return 4 * features < width
    return 4 * features <= width if groups == 1 else 2 * (features // groups) <= width


def _is_plain(call: Call, weight: Array) -> bool:
    x, bias, groups = call["input"], call["bias"], call["groups"]
    tensors = [x, call["weight"], call["out"], *([] if bias is None else [bias])]
    if call["transposed"] is not False or not is_float32(*tensors) or not isinstance(groups, int) or groups < 1:
        return False
    if bias is not None and bias.shape != weight.shape[:1]:
        return False
    fits = weight.ndim == len(x.shape) in (3, 4) and x.shape[1] == weight.shape[1] * groups and not len(weight) % groups
    return fits and bool(weight.size and x.nbytes and np.isfinite(weight).all())


def _zeros(pad: Call) -> list[int] | None:
    """How many zeros the call puts before and after each axis of an image, if that is all it does."""
    source: Tensor = pad["self"]
    sides, count = pad["pad"], 2 * len(source.shape) - 4
    if pad["value"] != 0 or len(sides) % 2 or not all(isinstance(side, int) and side >= 0 for side in sides):
        return None
    if any(sides[count:]) or not is_float32(source) or not source.nbytes or source.dynamic:
        return None
    sides = [*sides, *[0] * count]
    return [side for axis in range(count - 2, -1, -2) for side in sides[axis : axis + 2]]

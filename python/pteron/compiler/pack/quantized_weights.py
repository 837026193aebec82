"""Lay out the weights of quantized layers for the target, and pick their kernels. The bytes are the same on all.

y = ir::quantized_convolution(x, w)     ->      y = int8_convolution, int8_depthwise or int8_linear(x, packed w)
                                                or their int16 twins, if x or y is int16
y = ir::quantize(x)                     ->      y = quantize_per_tensor(x, the scale and zero point of y)
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import LAYOUTS, Layout, pack_depthwise
from ...ir.graph import Call, Operand, Tensor
from ...ir.inference import windows_of
from ...ir.rewriter import Rewriter, new_call, new_constant
from ...ir.windows import Window
from ..layers import QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR, is_depthwise, window_arguments
from ..options import Options
from ..quantize.conversions import DEQUANTIZE, QUANTIZE, stock_call
from ..quantize.cortex_m import no_scratch


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(QUANTIZE, DEQUANTIZE):
        graph.replace(call, stock_call(call))
    for call in graph.calls(QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR):
        graph.replace(call, packed_call(call, options))


def _kernel(layer: Call, kind: str) -> str:
    width = "int8" if layer["input"].dtype == layer.result.dtype == np.int8 else "int16"
    return f"pteron::{width}_{kind}.out"


def packed_call(layer: Call, options: Options) -> Call:
    if layer.op == QUANTIZED_LINEAR:
        return _dense(layer, layer["weight"].data, options, _kernel(layer, "linear"), dim=-1)
    weight, windows = layer["weight"].data, windows_of(layer)
    if layer["output_padding"] is not None:
        return _transposed(layer)
    if is_depthwise(layer) and len(weight) > 1 and not layer["residual"] and layer["scaling"].dtype == np.int32:
        arguments = new_constant(pack_depthwise(weight.reshape(len(weight), -1))), _scaling(layer, 0), layer["output"]
        geometry = _geometry(layer, windows)
        return new_call(_kernel(layer, "depthwise"), layer["input"], *arguments, **geometry, out=layer.result)
    if layer["groups"] == 1 and all(window._replace(dilation=1) == Window(1) for window in windows):
        return _dense(layer, weight, options, _kernel(layer, "linear"), dim=1)
    if options.processor.reads_windows_in_place and layer["input"].dtype == np.int8:
        weight, windows[1] = _with_whole_groups(weight, windows[1], LAYOUTS[options.processor.int8_layout].group)
    geometry = _geometry(layer, windows) | {"groups": layer["groups"]}
    return _dense(layer, weight, options, _kernel(layer, "convolution"), **geometry)


def _dense(layer: Call, weight: Array, options: Options, op: str, **geometry: Operand) -> Call:
    number = options.processor.int8_layout
    layout = LAYOUTS[number]
    packed = options.weights.packed(_in_layout, weight, layout, geometry.get("groups", 1))
    offset = layout.lift if layer["input"].dtype == np.int8 else 0
    arguments = new_constant(packed), _scaling(layer, offset), layer["output"], number
    epilogue = {name: layer[name] for name in ("residual", "addition", "out")}
    return new_call(op, layer["input"], *arguments, **geometry, **epilogue)


def _in_layout(weight: Array, layout: Layout, groups: int) -> Array:
    return layout.pack(np.moveaxis(weight, 1, -1).reshape(groups, len(weight) // groups, -1))


def _geometry(layer: Call, windows: list[Window]) -> dict[str, Operand]:
    """These kernels take the padding before each axis, and then that after each."""
    padding = [*(window.before for window in windows), *(window.after for window in windows)]
    return {**window_arguments(windows), "padding": padding, "fill": layer["zero_point"]}


def _scaling(layer: Call, input_offset: int) -> Tensor:
    """The bias takes over the zero point, and what the kernel adds to each input. Like the kernel's sums, it wraps."""
    weight, (bias, multipliers, shifts) = layer["weight"].data, layer["scaling"].data
    totals = weight.reshape(len(weight), -1).sum(axis=1, dtype=np.int64)
    folded = bias - (layer["zero_point"] + input_offset) * totals
    return new_constant(np.concatenate([folded, multipliers, shifts]).astype(bias.dtype))


def _with_whole_groups(weight: Array, across: Window, group: int) -> tuple[Array, Window]:
    """Widen the kernel with zeros, if a few make each of its rows whole groups of terms."""
    extra = -across.kernel % (group // math.gcd(weight.shape[1], group))
    if across.dilation != 1 or 2 * extra > across.kernel:
        return weight, across
    widened = np.pad(weight, ((0, 0), (0, 0), (0, 0), (0, extra)))
    return widened, across._replace(kernel=across.kernel + extra, after=across.after + extra)


def _transposed(layer: Call) -> Call:
    """Only the Cortex-M back end's operator computes these as they are."""
    bias, multipliers, shifts = map(new_constant, layer["scaling"].data)
    zero_point, low, high = layer["output"]
    weight = new_constant(layer["weight"].data.transpose(0, 2, 3, 1))
    geometry = layer["stride"], layer["padding"][::2], layer["output_padding"], layer["dilation"]
    scaling = -layer["zero_point"], zero_point, multipliers, shifts, low, high
    op = "cortex_m::quantized_transpose_conv2d.out"
    return new_call(op, layer["input"], weight, bias, *geometry, *scaling, no_scratch(), no_scratch(), out=layer.result)

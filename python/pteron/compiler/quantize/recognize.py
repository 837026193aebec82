"""The int8 convolution or linear layer that ends in a call, from either kind of stock file."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call, Tensor, reads
from ...ir.rewriter import Rewriter, constant_data
from ..layers import per_axis
from ..pack.int8_layers import Layer, Range
from .affine import INT8, QUANTIZE, Affine, affine_of, dequantized, fixed_point
from .weights import PRODUCTS, Weights, bias_of, biased_product, linear_of, weights_of

CONVOLUTION, DEPTHWISE = "cortex_m::quantized_conv2d.out", "cortex_m::quantized_depthwise_conv2d.out"
LINEAR, TRANSPOSED = "cortex_m::quantized_linear.out", "cortex_m::quantized_transpose_conv2d.out"

_LARGEST_STEP = 2**14


class Found(NamedTuple):
    """A 1-D convolution has a height of 1 in `layer`, but not in its tensors."""

    layer: Layer
    input: Tensor
    output_padding: list[int] | None = None  # only a transposed convolution has it


def layer_ending_in(graph: Rewriter, last: Call) -> Found | None:
    if last.op not in QUANTIZE:
        return _from_cortex_m(last)
    call, result = graph.feeder(last, last["input"]), affine_of(last)
    if not (call and result):
        return None
    if call.op == "aten::convolution.out":
        return _from_convolution(graph, call, last, result)
    linear = linear_of(graph, call) if call.op in PRODUCTS else (biased_product(graph, call, last) or (None, None))[1]
    source = linear and dequantized(graph, linear.input, last)
    layer = linear and source and _rescaled(source.affine, linear.weights, linear.bias, result)
    return Found(layer, source.tensor) if layer and source else None


def _rescaled(source: Affine, weights: Weights, bias: Array | None, result: Affine) -> Layer | None:
    """None if a sum could overflow."""
    scales, levels = weights.channel_scales(), weights.as_int8()
    if scales is None or levels is None:
        return None
    multipliers, shifts = fixed_point(source.scale * scales / result.scale)
    # Rounding twice pushes results away from zero. Where all are positive, as after a ReLU, the bias makes up for it.
    push = np.where((shifts < 0) & (result.low >= result.zero_point), 2**30 / np.maximum(multipliers, 2**30), 0)
    offsets = np.rint((0 if bias is None else bias) / (source.scale * scales) - push)
    largest = 255 * np.abs(weights.levels).reshape(len(levels), -1).sum(axis=1) + np.abs(offsets)
    if not (np.ldexp(largest, np.maximum(shifts, 0)) < 2**31).all():
        return None
    return Layer(levels, offsets.astype(np.int32), source.zero_point, multipliers, shifts, result.range)


def _geometry(call: Call, axes: int) -> dict[str, Any] | None:
    stride, padding, dilation = (per_axis(call[name], axes) for name in ("stride", "padding", "dilation"))
    if not (stride and padding and dilation) or min(stride + dilation) < 1:
        return None
    if max(stride + padding + dilation) > _LARGEST_STEP:
        return None
    return {"stride": (1, *stride)[-2:], "padding": (0, *padding)[-2:] * 2, "dilation": (1, *dilation)[-2:]}


def _from_convolution(graph: Rewriter, call: Call, last: Call, result: Affine) -> Found | None:
    source, weights = dequantized(graph, call["input"], last), weights_of(graph, call["weight"])
    rank, groups, transposed = len(call["input"].shape), call["groups"], call["transposed"]
    if not (source and weights) or rank not in (3, 4) or not weights.levels.ndim == len(call["out"].shape) == rank:
        return None
    if rank == 3:
        weights = Weights(*(each[:, :, None] for each in weights))
    if transposed:
        weights = Weights(*(each.swapaxes(0, 1) for each in weights))
    outputs, inputs = weights.levels.shape[:2]
    if not isinstance(groups, int) or groups * inputs != call["input"].shape[1] or outputs % groups:
        return None
    if call["out"].shape[:2] != (call["input"].shape[0], outputs):
        return None
    bias, extra = call["bias"] and bias_of(graph, call["bias"], outputs), per_axis(call["output_padding"], rank - 2)
    if (call["bias"] and bias is None) or (transposed and (groups != 1 or not extra)):
        return None
    layer, geometry = _rescaled(source.affine, weights, bias, result), _geometry(call, rank - 2)
    if not (layer and geometry):
        return None
    return Found(replace(layer, groups=groups, **geometry), source.tensor, [0, *extra][-2:] if transposed else None)


def _from_cortex_m(call: Call) -> Found | None:
    """None for a call that is not valid, which then fails when it runs."""
    if any(constant_data(value) is None for value in reads(call)[1:]):
        return None
    weight = call.args[1].data
    output = Range(call["output_offset"], call["activation_min"], call["activation_max"])
    zero_point, bias = -call["input_offset"], call["bias"]
    if not all(-128 <= level <= 127 for level in (zero_point, *output)) or output.low > output.high:
        return None
    if not call["input"].dtype == weight.dtype == INT8 or not weight.size:
        return None
    if call.op == LINEAR:
        return _from_linear(call, Layer(weight, bias and bias.data, zero_point, 0, 0, output))
    geometry = _geometry(call, 2)
    if not geometry or not weight.ndim == len(call["input"].shape) == len(call["out"].shape) == 4:
        return None
    weight = weight.transpose(3, 0, 1, 2) if call.op == DEPTHWISE else weight.transpose(0, 3, 1, 2)
    groups, rest = divmod(call["input"].shape[1], weight.shape[1])
    rows = [row and row.data for row in (bias, call["requantize_multipliers"], call["requantize_shifts"])]
    if rest or not groups or len(weight) % groups or not all(_is_row(row, len(weight)) for row in rows):
        return None
    offsets, multipliers, shifts = rows[0] if bias is None else rows[0].ravel(), rows[1].ravel(), rows[2].ravel()
    layer = Layer(weight, offsets, zero_point, multipliers, shifts, output, groups=groups, **geometry)
    if call.op != TRANSPOSED:
        return Found(layer, call["input"])
    extra = per_axis(call["output_padding"], 2)
    is_valid = extra and groups == 1 and call["out"].shape[:2] == (call["input"].shape[0], len(weight))
    return Found(layer, call["input"], extra) if is_valid else None


def _from_linear(call: Call, layer: Layer) -> Found | None:
    weight, sums = layer.weight, call["kernel_sum"]
    bias = sums.data if sums else layer.bias
    scales = call["requantize_multipliers"][:1] + call["requantize_shifts"][:1]
    if weight.shape[1:] != call["input"].shape[-1:] or weight.ndim != 2 or call["filter_offset"] or len(scales) != 2:
        return None
    if not _is_row(bias, len(weight)):
        return None
    zero_point = 0 if sums else layer.input_zero_point
    bias = bias if bias is None else bias.reshape(-1)
    return Found(
        replace(layer, bias=bias, input_zero_point=zero_point, multipliers=scales[0], shifts=scales[1]), call["input"]
    )


def _is_row(row: Array | None, channels: int) -> bool:
    return row is None or (row.dtype == np.int32 and row.shape[-1:] == (channels,) == (row.size,))

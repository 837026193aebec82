"""Convolutions and matrix products."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...dtypes import Array
from ...errors import UnsupportedError
from ...ir.fixed_point import fits_32_bits, scaling_rows
from ...ir.graph import Operand, Tensor
from ...ir.quantization import Quantization
from ...ir.windows import Window
from ..frames import NHWC, Held, image, matmul, padded, plain, swapped
from ..tables import check
from .emitter import FLOAT32, INT8, INT16, Emitter, Operation, Rule, data_of, output_levels, type_of
from .model import type_name
from .rounding import multiplier_of, narrowed
from .windows import windows_for

_WIDEST_SUM, _LARGEST_SHIFT = 2**47, 8  # that the int16 kernels take


def _has_integer_kernel(op: Operation, position: int, weight: Held) -> bool:
    """The weight has its output channels first."""
    mapping = weight.quantization
    is_symmetric = mapping and not np.any(mapping.zero_point) and mapping.axis in (None, weight.axes[0])
    return bool(op.is_integer(position) and weight.tensor.dtype == INT8 and weight.tensor.constant and is_symmetric)


def _rescaling(x: Held, y: Held, result: Quantization) -> tuple[Any, Any]:
    """The multiplier and the shift for sums of their products. They are arrays if the scales of `y` are."""
    return multiplier_of(type_of(x).scale * np.asarray(type_of(y).scale, np.float64) / result.scale)


def _integer_bias(bias: Held | None, channels: int) -> Array:
    data = np.zeros(channels, np.int64) if bias is None else data_of(bias)
    if data is None:
        raise UnsupportedError("its bias is computed while the model runs, but must be a constant")
    check(data.dtype.kind == "i" and data.size == channels, f"its bias is not {channels} integers")
    return data.ravel().astype(np.int64)


def _bias_type(op: Operation) -> int:
    return 0 if op.name in ("BATCH_MATMUL", "DEPTHWISE_CONV_2D") else int(op.options.bias_type)


def _integer_operands(
    emit: Emitter, op: Operation, x: Held, weight: Held, bias: Held | None, bounds: tuple[float, float]
) -> list[Operand]:
    """What a quantized layer takes after its input. `weight` is in the layer's frame."""
    levels, source, result = np.asarray(weight.tensor.data), type_of(x), type_of(op.result)
    check(levels.size, "its weight is empty")
    offsets, mapping = _integer_bias(bias, len(levels)), type_of(weight)
    multipliers, shifts = _rescaling(x, weight, result)
    largest = 2**15 * np.abs(levels.astype(np.int64)).reshape(len(levels), -1).sum(axis=1) + np.abs(offsets * 1.0)
    if x.tensor.dtype == INT16:
        check(largest.max() < _WIDEST_SUM and np.max(shifts) <= _LARGEST_SHIFT, "its bias or its scales are too large")
        is_narrow = bias.tensor.dtype == np.int32 if bias else type_name(_bias_type(op)) == "int32"
        multipliers = multipliers if is_narrow else narrowed(multipliers) << 16
    is_wide = x.tensor.dtype == INT16 and not fits_32_bits(largest)
    scaling = emit.constant(scaling_rows(len(levels), offsets, multipliers, shifts, is_wide))
    return [replace(weight.tensor, quantization=mapping), scaling, source.zero_point, output_levels(result, bounds)]


def _named(tensor: Tensor, like: Held) -> Tensor:
    return replace(tensor, name=like.tensor.name) if tensor.constant else tensor


def float_bias(emit: Emitter, x: Held, weight: Held, bias: Held | None, channels: int) -> Tensor | None:
    """An integer bias counts the units of its layer's sums."""
    if bias is None:
        return None
    if bias.tensor.dtype.kind == "i" and x.quantization and weight.quantization:
        steps = x.quantization.scale * np.asarray(weight.quantization.scale, np.float64)
        check(steps.size in (1, channels), "its weight does not have a scale for each output channel")
        return emit.constant(_integer_bias(bias, channels) * steps, FLOAT32)
    return _named(emit.reshape(emit.numbers(bias), [channels]), bias)


def _geometry(windows: list[Window]) -> dict[str, Operand]:
    kernel, stride, dilation, _, _ = zip(*windows, strict=True)
    padding = [side for window in windows for side in (window.before, window.after)]
    return {"kernel_size": kernel, "stride": stride, "padding": padding, "dilation": dilation}


def _integer_convolution(
    emit: Emitter, op: Operation, x: Held, weight: Held, bias: Held | None, **geometry: Operand
) -> Held:
    framed = emit.arranged(weight, NHWC)
    operands = _integer_operands(emit, op, x, framed._replace(tensor=_named(framed.tensor, weight)), bias, op.bounds)
    source = emit.stored(x, NHWC)
    return image(
        emit.apply("ir::quantized_convolution.out", source, *operands, **geometry, dtype=source.dtype, order=NHWC)
    )


def _check_images(x: Held, weight: Held) -> None:
    check(len(x.axes) == len(weight.axes) == 4, "its input and its weight must have 4 dimensions")
    check(all(x.shape) and all(weight.shape), "its input or its weight is empty")


def _convolve(emit: Emitter, op: Operation, weight: Held) -> Held:
    """The weight is held as OHWI."""
    x, bias, options = op[0], op.optional(2), op.options
    _check_images(x, weight)
    windows = windows_for(options, x.shape[1:3], weight.shape[1:3], (options.dilation_y or 1, options.dilation_x or 1))
    groups = x.shape[3] // weight.shape[3]
    if _has_integer_kernel(op, 0, weight):
        return _integer_convolution(emit, op, x, weight, bias, **_geometry(windows), groups=groups)
    source = emit.floats(x, NHWC)
    _, stride, dilation, before, after = zip(*windows, strict=True)
    if before != after:
        source, before = padded(emit, source, list(zip(before, after, strict=True))), (0, 0)
    operands = _named(emit.numbers(weight, NHWC), weight), float_bias(emit, x, weight, bias, weight.shape[0])
    y = emit.apply("convolution.out", source, *operands, stride, before, dilation, False, [0, 0], groups, order=NHWC)
    return emit.clamped(image(y), *op.bounds)


def _convolution(emit: Emitter, op: Operation) -> Held:
    return _convolve(emit, op, op[1])


def _depthwise(emit: Emitter, op: Operation) -> Held:
    """Its weight is 1HWO, and the shapes give the depth multiplier."""
    weight = op[1]
    check(len(weight.axes) == 4 and weight.shape[0] == 1, "its weight must be [1, height, width, channels]")
    return _convolve(emit, op, weight._replace(axes=(weight.axes[3], *weight.axes[1:3], weight.axes[0])))


def _transposed(emit: Emitter, op: Operation) -> Held:
    """It has the padding of the convolution that would turn its result into its input."""
    weight, x, bias = op[1], op[2], op.optional(3)
    shape = op.integers(0, 4) if op[0].tensor.constant else op.result.shape
    check(len(shape) == 4, "its result must have 4 dimensions")
    sizes = shape[1:3]
    _check_images(x, weight)
    windows, extras = [], []
    for window, size, wanted in zip(
        windows_for(op.options, sizes, weight.shape[1:3]), x.shape[1:3], sizes, strict=True
    ):
        surplus = window._replace(after=0).inputs(size) - wanted
        windows.append(window._replace(after=max(surplus, 0)))
        extras.append(max(-surplus, 0))
        check(window.outputs(wanted) == size, f"it cannot turn {size} pixels into {wanted}")
    if _has_integer_kernel(op, 2, weight):
        return _integer_convolution(emit, op, x, weight, bias, **_geometry(windows), groups=1, output_padding=extras)
    padding = [min(window.before, window.after) for window in windows]
    operands = _named(emit.numbers(weight, (1, 2, 3, 0)), weight), float_bias(emit, x, weight, bias, weight.shape[0])
    geometry = [window.stride for window in windows], padding, [1, 1], True, extras, 1
    y = emit.apply("convolution.out", emit.floats(x, NHWC), *operands, *geometry, order=NHWC)
    rest = [(cut - window.before, cut - window.after) for window, cut in zip(windows, padding, strict=True)]
    return emit.clamped(image(padded(emit, y, rest)), *op.bounds)


def _linear(
    emit: Emitter, op: Operation, x: Held, weight: Held, bias: Held | None, bounds: tuple[float, float]
) -> Held:
    framed = emit.arranged(weight, (0, 1))
    if _has_integer_kernel(op, 0, weight):
        operands = _integer_operands(emit, op, x, framed._replace(tensor=_named(framed.tensor, weight)), bias, bounds)
        return plain(emit.apply("ir::quantized_linear.out", emit.stored(x), *operands, dtype=x.tensor.dtype))
    if op.is_integer(0, 1) and op.result.dtype == INT8:  # the weight has a zero point, or is no constant
        zero_point, low, high = output_levels(type_of(op.result), bounds)
        offsets = emit.constant(_integer_bias(bias, weight.shape[0]), np.int32), None
        zero_points = -type_of(x).zero_point, -type_of(weight).zero_point, zero_point
        scaling = [[each] for each in _rescaling(x, weight, type_of(op.result))]
        arguments = emit.stored(x), framed.tensor, *offsets, *zero_points, *scaling, high, low
        return plain(emit.apply("cortex_m::quantized_linear.out", *arguments))
    matrix = _named(emit.cast(emit.floats(framed), FLOAT32), weight)
    y = emit.apply("linear.out", emit.floats(x), matrix, float_bias(emit, x, weight, bias, weight.shape[0]))
    return emit.clamped(plain(y), *bounds)


def fully_connected(emit: Emitter, op: Operation) -> Held:
    x, weight = op[0], op[1]
    if op.options.weight_format:
        raise UnsupportedError("its weight is shuffled, which is not supported")
    check(len(weight.axes) == 2 and all(weight.shape), "its weight must be a matrix")
    if not op.options.keeps_dims:
        x = emit.reshaped(x, (math.prod(x.shape) // weight.shape[1], weight.shape[1]))
    return _linear(emit, op, x, weight, op.optional(2), op.bounds)


def _integer_product(emit: Emitter, op: Operation) -> Callable[[Tensor, Tensor], Tensor]:
    zero_points, result = (type_of(op[0]).zero_point, type_of(op[1]).zero_point), type_of(op.result)
    multiplier, shift = _rescaling(op[0], op[1], result)

    def multiply(x: Tensor, y: Tensor) -> Tensor:
        rows = emit.apply("permute_copy.out", y, [0, 2, 1])
        if x.dtype == INT8:
            scaling = *zero_points, multiplier, shift, output_levels(result)
            return emit.apply("pteron::int8_matmul.out", x, rows, True, *scaling)
        rounded_once = *zero_points, int(narrowed(multiplier)) << 16, shift, True, output_levels(result)
        return emit.apply("pteron::int16_matmul.out", x, rows, None, *rounded_once)

    return multiply


def _batch_matmul(emit: Emitter, op: Operation) -> Held:
    check(min(len(op[0].axes), len(op[1].axes)) >= 2, "its operands must be matrices")
    x = swapped(op[0]) if op.options.transposes_left else op[0]
    y = swapped(op[1]) if op.options.transposes_right else op[1]
    is_weight = y.tensor.constant and all(y.shape) and math.prod(y.shape[:-2]) == 1 and len(y.axes) <= len(x.axes)
    is_weight &= y.tensor.dtype != INT16  # no layer has such weights
    if is_weight and (len(y.axes) == 2 or not y.quantization or y.quantization.axis is None):
        return _linear(emit, op, x, swapped(emit.reshaped(y, y.shape[-2:])), None, (-math.inf, math.inf))
    if op.is_integer(0, 1):
        return plain(matmul(emit, emit.stored(x), emit.stored(y), _integer_product(emit, op)))
    return plain(matmul(emit, emit.numbers(x), emit.numbers(y)))


RULES: dict[str, Rule] = {
    "BATCH_MATMUL": _batch_matmul,
    "CONV_2D": _convolution,
    "DEPTHWISE_CONV_2D": _depthwise,
    "FULLY_CONNECTED": fully_connected,
    "TRANSPOSE_CONV": _transposed,
}

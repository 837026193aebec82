"""Functions of one int8 or int16 tensor. For int8 each is a table of what TensorFlow Lite Micro's kernel gives."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...dtypes import Array
from ...ir.graph import Tensor, View
from ...ir.quantization import Quantization
from ..frames import Held, frame_of
from .arithmetic import rectified
from .emitter import INT8, INT16, Emitter, IntegerRule, Operation, output_levels, rounded, type_of
from .rounding import LEVELS, halved, logistic_table, multiplier_of, narrowed, rescaled, scaled_by, single

# Of the levels less their zero point, and the types of the input and the result. It gives the same for the result.
Table = Callable[[Array, Quantization, Quantization, Operation], Array]
Int16Function = Callable[[Emitter, Tensor, Operation], Tensor | None]

_RELU_BOUNDS = {"RELU": (0, math.inf), "RELU_0_TO_1": (0, 1), "RELU_N1_TO_1": (-1, 1)}


def _function(table: Table, on_int16: Int16Function | None, emit: Emitter, op: Operation) -> Held | None:
    if not op.is_integer(0) or (op.result.dtype == INT16 and on_int16 is None):
        return None
    frame, source, result = frame_of(op[0]), type_of(op[0]), type_of(op.result)
    x = emit.stored(op[0], frame.axes)
    if on_int16 and x.dtype == INT16:
        y = on_int16(emit, x, op)
    else:
        y = emit.looked_up(x, table(LEVELS - source.zero_point, source, result, op) + result.zero_point)
    return frame._replace(tensor=y) if y else None


def _rule(table: Table, on_int16: Int16Function | None = None) -> IntegerRule:
    return partial(_function, table, on_int16)


def _nearest(function: Callable[[Array], Array]) -> Table:
    """For the kernels that are exact to far less than a step."""
    return lambda x, source, result, op: rounded(function(x * source.scale) / result.scale)


def _elu(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    reals = x.astype(np.float32) * single(source)
    return rounded(np.where(reals < 0, np.exp(reals) - 1, reals) * (1 / single(result)))


def _relu(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    zero_point, low, high = output_levels(result, _RELU_BOUNDS[op.name])
    return np.asarray(np.clip(scaled_by(x, source.scale / result.scale), low - zero_point, high - zero_point))


def _int16_relu(emit: Emitter, x: Tensor, op: Operation) -> Tensor:
    source, result = type_of(op[0]), type_of(op.result)
    scaling = *multiplier_of(source.scale / result.scale), output_levels(result, _RELU_BOUNDS[op.name])
    return emit.apply("pteron::int16_requantize.out", x, source.zero_point, *scaling)


def _relu6(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    """It only clamps the stored levels, whatever the scale of its result."""
    _, low, high = output_levels(source, (0, 6))
    return np.asarray(np.clip(LEVELS, low, high) - result.zero_point)


def _int16_relu6(emit: Emitter, x: Tensor, op: Operation) -> Tensor:
    _, low, high = output_levels(type_of(op[0]), (0, 6))
    return emit.apply("pteron::int16_requantize.out", x, 0, *multiplier_of(1), [0, low, high])


def _slope_ratios(op: Operation) -> tuple[float, float]:
    """What the levels above zero are multiplied by, and those below."""
    source, result = type_of(op[0]).scale, type_of(op.result).scale
    return source / result, source * (-1 if op.name == "ABS" else op.options.factor) / result


def _sloped(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    above, below = _slope_ratios(op)
    return (
        scaled_by(np.abs(x), above) if op.name == "ABS" else np.where(x < 0, scaled_by(x, below), scaled_by(x, above))
    )


def _int16_sloped(emit: Emitter, x: Tensor, op: Operation) -> Tensor:
    above, below = _slope_ratios(op)
    sign = emit.constant(np.sign(below), np.int8)
    return rectified(emit, op, x, above, (sign, 0), abs(below))


def _rsqrt(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    """The root has 20 bits of fraction. Zero gives the highest level, and so does what the kernel would refuse."""
    roots = rounded(2**20 / np.sqrt(np.maximum(x, 1))).astype(np.int64)
    multiplier, shift = multiplier_of(1 / (math.sqrt(source.scale) * result.scale))
    return np.where(x > 0, rescaled(roots, multiplier, shift - 20), 255)


def _hard_swish(x: Array, source: Quantization, result: Quantization, op: Operation) -> Array:
    """In 16 bits: the input on about the result's scale, times a gate that goes from 0 to 2^15."""

    def times(values: Array, multiplier: int) -> Array:
        return np.asarray((values * narrowed(multiplier) + 2**14) >> 15)

    def doubled(values: Array, count: int) -> Array:
        return np.asarray(np.clip(values << count, -(2**15), 2**15 - 1))

    fine, fine_scale = x * 128, single(source) / np.float32(128)
    multiplier, shift = multiplier_of(fine_scale / np.float32(3 / 2**15))
    gate = (
        doubled(times(doubled(fine, shift - 1), multiplier), 1)
        if shift > 0
        else halved(times(fine, multiplier), -shift)
    )
    multiplier, shift = multiplier_of(fine_scale / single(result))
    product = np.trunc(((gate + 2**15) >> 1) * times(fine, multiplier) / 2**15).astype(np.int64)
    return halved(product, -shift) if shift <= 0 else product << shift


def _int16_logistic(emit: Emitter, x: Tensor, op: Operation) -> Tensor | None:
    """The table's places count 12288ths. A scale of about 2^-12, or for tanh 2^-11, counts as exactly that."""
    source, result, is_tanh = type_of(op[0]), type_of(op.result), op.name == "TANH"
    is_standard = not (source.zero_point or result.zero_point) and abs(math.log2(result.scale) + 15) < 1e-3
    factor, power = source.scale * 12288, math.log2(source.scale) + 12
    if not is_standard or factor >= 2**15:
        return None
    if round(power) in ((0, 1) if is_tanh else (0,)) and abs(power - round(power)) < 1e-3:
        multiplier, shift = 3 << round(power), 0
    else:
        shift = next((shift for shift in range(31) if factor * 2**shift > (2**15 - 1) / 2), 31)
        multiplier = int(factor * 2**shift)
    return emit.apply("pteron::int16_logistic.out", x, emit.constant(logistic_table()), multiplier, shift, is_tanh)


def _reinterpreted(emit: Emitter, x: Tensor, dtype: type) -> Tensor:
    source = emit.copy(x) if x.constant else x
    emit.nodes.append(View(source, result := Tensor(np.dtype(dtype), x.shape, x.order)))
    return result


def _requantize(emit: Emitter, op: Operation) -> Held | None:
    """A table takes a uint8 as the int8 that has its bits."""
    source, result, dtypes = op[0].quantization, op.result.quantization, {op[0].tensor.dtype.name, op.result.dtype.name}
    is_bytes = dtypes <= {"int8", "uint8"}
    if not (source and result and source.axis is None and result.axis is None):
        return None
    if not (is_bytes or dtypes <= {"int8", "int16", "int32"}):
        return None
    frame, ratio = frame_of(op[0]), source.scale / result.scale
    x = emit.stored(op[0], frame.axes)
    if is_bytes:
        centered = LEVELS.astype(x.dtype).astype(np.int64) - source.zero_point
        levels = np.clip(scaled_by(centered, ratio) + result.zero_point, result.low, result.high).astype(np.int8)
        y = emit.looked_up(x if x.dtype == INT8 else _reinterpreted(emit, x, np.int8), levels)
        return frame._replace(tensor=y if op.result.dtype == INT8 else _reinterpreted(emit, y, np.uint8))
    name, output = ("int32", result.zero_point) if "int32" in dtypes else ("int16", output_levels(result))
    arguments = x, source.zero_point, *multiplier_of(ratio), output
    return frame._replace(tensor=emit.apply(f"pteron::{name}_requantize.out", *arguments, dtype=op.result.dtype))


RULES: dict[str, IntegerRule] = {
    **dict.fromkeys(_RELU_BOUNDS, _rule(_relu, _int16_relu)),
    "ABS": _rule(_sloped, _int16_sloped),
    "ELU": _rule(_elu),
    "HARD_SWISH": _rule(_hard_swish),
    "LEAKY_RELU": _rule(_sloped, _int16_sloped),
    "LOGISTIC": _rule(_nearest(lambda x: 1 / (1 + np.exp(-x))), _int16_logistic),
    "QUANTIZE": _requantize,
    "RELU6": _rule(_relu6, _int16_relu6),
    "RSQRT": _rule(_rsqrt),
    "TANH": _rule(_nearest(np.tanh), _int16_logistic),
}

"""Between floats and integers. An integer must come out as in PyTorch, so each step rounds where PyTorch's does."""

import numpy as np

from ...dtypes import BFLOAT16, BY_CODE, CODES, Array, DType, kind
from ..checks import broadcast_shape, require_dtype, require_kind, require_shape, wrap_dim
from ..promotion import FLOAT32, cast, widen
from ..registry import reference, require

_QUANTIZED = [np.dtype(each) for each in (np.uint8, np.int8, np.uint16, np.int16, np.int32)]
_LAST_INT32_FLOAT = 2**31 - 128


def quantized_dtype(code: int, low: int, high: int, prefix: str = "") -> DType:
    require(code in BY_CODE and BY_CODE[code] in _QUANTIZED, "dtype", "is not a dtype that this operator quantizes to")
    limits = np.iinfo(BY_CODE[code])
    require(limits.min <= low <= limits.max, f"{prefix}quant_min", f"is out of range for {BY_CODE[code]}")
    require(low <= high <= limits.max, f"{prefix}quant_max", f"must be from quant_min to {limits.max}")
    return BY_CODE[code]


def floating_dtype(code: int | None, argument: str, default: DType) -> DType:
    dtype = default if code is None else BY_CODE.get(code, np.dtype(bool))
    require(kind(dtype) == "floating", argument, "must be a floating-point dtype")
    return dtype


def single_precision(x: Array, argument: str) -> Array:
    require(x.dtype in (FLOAT32, np.float16, BFLOAT16), argument, f"is {x.dtype}, which this operator does not take")
    return x.astype(FLOAT32)


def _saturate(values: Array, low: int, high: int, dtype: DType) -> Array:
    """NaN gives the lower bound."""
    high = min(high, _LAST_INT32_FLOAT) if values.dtype == FLOAT32 else high
    return np.asarray(np.fmin(np.fmax(values, low), high)).astype(dtype)


def _single(scale: Array, zero: Array) -> tuple[float, int]:
    require_kind(scale, "scale", "floating")
    require(scale.size == 1, "scale", "must have one element")
    require_kind(zero, "zero_point", "integer")
    require(zero.size == 1, "zero_point", "must have one element")
    return float(scale.item()), int(zero.item())


def _per_channel(x: Array, scales: Array, zeros: Array | None, axis: int) -> tuple[Array, Array]:
    require(x.ndim, "input", "must have a dimension")
    axis = wrap_dim(axis, x.ndim, "axis")
    require_kind(scales, "scales", "floating")
    require_shape(scales, "scales", [x.shape[axis]])
    zeros = np.zeros(scales.shape) if zeros is None else zeros
    require_kind(zeros, "zero_points", "integer", "floating")
    require_shape(zeros, "zero_points", scales.shape)
    shape = scales.shape + (1,) * (x.ndim - 1 - axis)
    return scales.reshape(shape), zeros.reshape(shape)


def _per_token(x: Array, scales: Array, zeros: Array) -> tuple[Array, Array]:
    require(x.ndim, "input", "must have a dimension")
    require_kind(scales, "scales", "floating")
    require_kind(zeros, "zero_points", "integer", "floating")
    shape = (*x.shape[:-1], 1)
    for name, items in ("scales", scales), ("zero_points", zeros):
        require(items.shape in (shape, shape[:-1]), name, "must have an item for each token")
    return scales.reshape(shape), zeros.reshape(shape)


def _scaled(x: Array, scales: Array, zeros: Array) -> tuple[Array, Array]:
    """The values over the scales, and the zero points, in float64 only if the scales are."""
    dtype = np.dtype(np.float64) if scales.dtype == np.float64 else FLOAT32
    return single_precision(x, "input") * (1 / scales.astype(dtype)), zeros.astype(dtype)


def _dequantize(x: Array, scales: Array, zeros: Array, low: int, high: int, code: int, dtype: DType) -> Array:
    require(x.dtype == quantized_dtype(code, low, high), "input", f"is {x.dtype}, which is not the stated dtype")
    scales = scales if dtype == np.float64 else scales.astype(FLOAT32)
    return cast((widen(x) - zeros.astype(np.float64)) * widen(scales), dtype)


@reference("quantized_decomposed::quantize_per_tensor.out")
def quantize_per_tensor(x: Array, scale: float, zero: int, low: int, high: int, code: int) -> Array:
    rounded = np.rint(single_precision(x, "input") * np.float32(1 / np.float64(scale)))
    return _saturate(rounded + np.float32(zero), low, high, quantized_dtype(code, low, high))


@reference("quantized_decomposed::quantize_per_tensor.Tensor_out")
def quantize_by_tensors(x: Array, scale: Array, zero: Array, low: int, high: int, code: int) -> Array:
    return quantize_per_tensor(x, *_single(scale, zero), low, high, code)


@reference("quantized_decomposed::quantize_per_channel.out")
def quantize_per_channel(x: Array, scales: Array, zeros: Array, axis: int, low: int, high: int, code: int) -> Array:
    values, zeros = _scaled(x, *_per_channel(x, scales, zeros, axis))
    return _saturate(np.rint(values) + zeros, low, high, quantized_dtype(code, low, high))


@reference("quantized_decomposed::quantize_per_token.out")
def quantize_per_token(x: Array, scales: Array, zeros: Array, low: int, high: int, code: int) -> Array:
    values, zeros = _scaled(x, *_per_token(x, scales, zeros))
    return _saturate(np.rint(values + zeros), low, high, quantized_dtype(code, low, high))


@reference("quantized_decomposed::dequantize_per_tensor.out")
def dequantize_per_tensor(x: Array, scale: float, zero: int, low: int, high: int, code: int, to: int | None) -> Array:
    return _dequantize(x, np.array(scale), np.array(zero), low, high, code, floating_dtype(to, "out_dtype", FLOAT32))


@reference("quantized_decomposed::dequantize_per_tensor.Tensor_out")
def dequantize_by_tensors(x: Array, scale: Array, zero: Array, low: int, high: int, code: int, to: int | None) -> Array:
    return dequantize_per_tensor(x, *_single(scale, zero), low, high, code, to)


@reference("quantized_decomposed::dequantize_per_channel.out")
def dequantize_per_channel(
    x: Array, scales: Array, zeros: Array | None, axis: int, low: int, high: int, code: int, to: int | None
) -> Array:
    scales, zeros = _per_channel(x, scales, zeros, axis)
    return _dequantize(x, scales, zeros, low, high, code, floating_dtype(to, "out_dtype", FLOAT32))


@reference("quantized_decomposed::dequantize_per_token.out")
def dequantize_per_token(x: Array, scales: Array, zeros: Array, low: int, high: int, code: int, to: int) -> Array:
    return _dequantize(x, *_per_token(x, scales, zeros), low, high, code, floating_dtype(to, "output_dtype", FLOAT32))


@reference("quantized_decomposed::add.out")
def add(
    a: Array, a_scale: float, a_zero: int, a_low: int, a_high: int,
    b: Array, b_scale: float, b_zero: int, b_low: int, b_high: int,
    scale: float, zero: int, low: int, high: int,
) -> Array:  # fmt: skip
    require(a.dtype in _QUANTIZED, "a", f"is {a.dtype}, which this operator does not take")
    require_dtype(b, "b", a)
    quantized_dtype(CODES[a.dtype], low, high, "out_")
    broadcast_shape(a=a, b=b)
    x = (a.astype(FLOAT32) - np.float32(a_zero)) * np.float32(a_scale)
    y = (b.astype(FLOAT32) - np.float32(b_zero)) * np.float32(b_scale)
    return quantize_per_tensor(np.asarray(x + y), scale, zero, low, high, CODES[a.dtype])


def range_of(x: Array, axis: int | None) -> tuple[Array, Array]:
    """It holds zero, and passes over NaN."""
    values = single_precision(x, "input")
    return np.fmin.reduce(values, axis, initial=0, keepdims=True), np.fmax.reduce(
        values, axis, initial=0, keepdims=True
    )


@reference("quantized_decomposed::choose_qparams.Tensor_out")
def choose_qparams(x: Array, low: int, high: int, eps: float, code: int) -> tuple[Array, Array]:
    quantized_dtype(code, low, high)
    require(high > low, "quant_max", "must be above quant_min")
    least, most = range_of(x.reshape(-1), None)
    scale = np.maximum((most - least) / np.float32(high - low), np.float32(eps))
    zero = low - np.rint(least / scale).astype(np.float64)
    return scale.astype(np.float64), _saturate(zero, low, high, np.dtype(np.int64))


@reference("quantized_decomposed::choose_qparams_per_token_asymmetric.out")
def choose_qparams_per_token(x: Array, code: int) -> tuple[Array, Array]:
    require(x.ndim, "input", "must have a dimension")
    least, most = range_of(x, -1)
    scale = np.maximum((most - least) / 255, np.finfo(np.float32).eps)
    below, above = least / scale, most / scale
    zero = np.where((below - 128) + (above + 127) > 0, -128 - below, 127 - above)
    return scale.astype(np.float64), _saturate(np.rint(zero), -128, 127, np.dtype(np.int64))

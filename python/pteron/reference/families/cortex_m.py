"""The light operators of ExecuTorch's Cortex-M back end, with CMSIS-NN's rounding."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...dtypes import CODES, Array
from ..checks import broadcast_shape, require_dtype, require_shape, wrap_dim, wrap_dims
from ..registry import reference, require
from . import pooling, quantization
from .int8_layers import rescale

Ints = Sequence[int]


def int8(x: Array, argument: str) -> Array:
    """Its values, widened."""
    require(x.dtype == np.int8, argument, f"is {x.dtype}, but must be int8")
    return x.astype(np.int64)


def require_int8(**numbers: int) -> None:
    for argument, number in numbers.items():
        require(-128 <= number <= 127, argument, "must be an int8")


def clamped(values: Array, low: int = -128, high: int = 127) -> Array:
    require_int8(activation_min=low, activation_max=high)
    require(low <= high, "activation_max", "is below activation_min")
    return np.asarray(np.clip(values, low, high)).astype(np.int8)


def register_both_layouts(name: str, function: Callable[..., Array]) -> None:
    """`function` takes and gives NCHW."""

    def on_nhwc(x: Array, *rest: object) -> Array:
        require(x.ndim == 4, "input", "must have 4 dimensions")
        return function(x.transpose(0, 3, 1, 2), *rest).transpose(0, 2, 3, 1)

    reference(f"cortex_m::{name}.out")(function)
    reference(f"cortex_m::{name}_nhwc.out")(on_nhwc)


def _require_narrow(zero: int, code: int) -> None:
    require(-(2**15) <= zero < 2**15, "zero_point", "must be an int16")
    require(
        code not in (CODES[np.dtype(np.uint16)], CODES[np.dtype(np.int32)]), "dtype", "must be uint8, int8 or int16"
    )


@reference("cortex_m::quantize_per_tensor.out")
def quantize(x: Array, scale: float, zero: int, low: int, high: int, code: int) -> Array:
    require(x.dtype == np.float32, "input", "must be float32")
    _require_narrow(zero, code)
    return quantization.quantize_per_tensor(x, float(np.float32(scale)), zero, low, high, code)


@reference("cortex_m::dequantize_per_tensor.out")
def dequantize(x: Array, scale: float, zero: int, low: int, high: int, code: int) -> Array:
    _require_narrow(zero, code)
    return quantization.dequantize_per_tensor(x, scale, zero, low, high, code, None)


@reference("cortex_m::transpose.out")
def transpose(x: Array, perm: Ints) -> Array:
    int8(x, "input")
    require(len(perm) == x.ndim, "perm", "must name each dimension")
    return x.transpose(wrap_dims(perm, x.ndim, "perm"))


def logical_padding(shape: Ints, is_nhwc: bool, amounts: Ints) -> list[int]:
    """The amounts for each dimension. As the exporter has it, a shape with only one layout counts as NHWC."""
    if len(shape) == 4 and (is_nhwc or shape[1] == 1 or shape[2] == shape[3] == 1):
        return [amounts[place] for place in (0, 3, 1, 2)]
    return list(amounts[4 - len(shape) :])


@reference("cortex_m::pad.out")
def pad(x: Array, before: Ints, after: Ints, value: int) -> Array:
    int8(x, "input")
    require(1 <= x.ndim <= 4, "input", "must have 1 to 4 dimensions")
    require_int8(pad_value=value)
    sides = []
    for argument, amounts in ("pre_pad", before), ("post_pad", after):
        require(len(amounts) == 4, argument, "must have 4 items")
        sides.append(logical_padding(x.shape, x.strides[1:2] == (1,) and x.size > 0, amounts))
        require(all(0 <= amount < 2**31 for amount in sides[-1]), argument, "is out of range")
    return np.pad(x, list(zip(*sides, strict=True)), constant_values=value)


def _pair(x: Array, y: Array) -> tuple[Array, Array]:
    broadcast_shape(self=x, other=y)
    return int8(x, "self"), int8(y, "other")


@reference("cortex_m::quantized_add.out")
def add(
    x: Array, x_zero: int, x_multiplier: int, x_shift: int, y: Array, y_zero: int, y_multiplier: int, y_shift: int,
    zero: int, multiplier: int, shift: int, low: int, high: int,
) -> Array:  # fmt: skip
    x, y = _pair(x, y)
    require_int8(self_zero_point=x_zero, other_zero_point=y_zero, output_zero_point=zero)
    first = rescale((x - x_zero) * 2**20, x_multiplier, x_shift)
    second = rescale((y - y_zero) * (-(2**20) if y_multiplier < 0 else 2**20), abs(y_multiplier) % 2**32, y_shift)
    return clamped(rescale(first + second, multiplier, shift) + zero, low, high)


@reference("cortex_m::quantized_mul.out")
def mul(x: Array, x_zero: int, y: Array, y_zero: int, zero: int, multiplier: int, shift: int) -> Array:
    x, y = _pair(x, y)
    require_int8(output_zero_point=zero)
    for argument, number in ("self_zero_point", x_zero), ("other_zero_point", y_zero):
        require(-(2**15) <= number < 2**15, argument, "must be an int16")
    return clamped(rescale((x - x_zero) * (y - y_zero), multiplier, shift) + zero)


@reference("cortex_m::quantized_div.out")
def div(x: Array, x_zero: int, y: Array, y_zero: int, zero: int, scale: float) -> Array:
    require(x.dtype in (np.int8, np.int16), "self", "must be int8 or int16")
    require_dtype(y, "other", x)
    broadcast_shape(self=x, other=y)
    above, below = x.astype(np.float32) - np.float32(x_zero), y.astype(np.float32) - np.float32(y_zero)
    scaled = (np.where(below == 0, np.float32(0), above / below) * np.float32(scale)).astype(np.float64)
    limits = np.iinfo(x.dtype)
    return np.asarray(
        np.fmin(np.fmax(np.trunc(scaled + np.copysign(0.5, scaled)) + zero, limits.min), limits.max), x.dtype
    )


def _extreme(choose: Callable[..., Array], x: Array, y: Array) -> Array:
    return clamped(choose(*_pair(x, y)))


reference("cortex_m::minimum.out")(partial(_extreme, np.minimum))
reference("cortex_m::maximum.out")(partial(_extreme, np.maximum))


@reference("cortex_m::quantized_activation.out")
def activation(x: Array, table: Array) -> Array:
    int8(table, "lut")
    require_shape(table, "lut", [256])
    return np.asarray(table[int8(x, "input") + 128])


def window_sums(x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool) -> Array:
    """Of an int64 image."""
    require(x.ndim in (3, 4) and all(x.shape[-3:]), "input", "must be an image that is not empty")
    sums = pooling.avg_pool2d(x, kernel, stride, padding, ceil, True, 1)
    require(kernel[0] * kernel[-1] < 2**23, "kernel_size", "must give fewer than 2^23 taps")
    return sums


def avg_pool(x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, *unused: object) -> Array:
    sums, counts = (
        window_sums(each, kernel, stride, padding, ceil) for each in (int8(x, "input"), np.ones(x.shape, int))
    )
    return clamped(np.sign(sums) * ((np.abs(sums) + counts // 2) // counts))


def max_pool(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, x_zero: int, zero: int, low: int,
    high: int,
) -> Array:  # fmt: skip
    require_int8(output_zero_point=zero)
    maxima, _ = pooling.max_pool(2, int8(x, "input"), kernel, stride, padding, dilation, ceil)
    require(kernel[0] * kernel[-1] < 2**23, "kernel_size", "must give fewer than 2^23 taps")
    return clamped(maxima, low, high)


register_both_layouts("quantized_avg_pool2d", avg_pool)
register_both_layouts("quantized_max_pool2d", max_pool)


def _times(a: Array | int, b: Array | int) -> Array:
    return np.asarray((a * b + 2**30) // 2**31)


def _halved(x: Array, count: Array | int) -> Array:
    return np.asarray(np.sign(x) * ((np.abs(x) + 2**count // 2) // 2**count))


def _fixed(value: float, bits: int = 31) -> int:
    return round(math.ldexp(value, bits))


def _exponential(x: Array) -> Array:
    """From 26 fraction bits to 31, as gemmlowp has it: a series about -1/8, times exp(-1/4), exp(-1/2) and so on."""
    rest = x % 2**24 - 2**24
    t = rest * 32 + 2**28
    square = _times(t, t)
    higher = _halved(_times(_halved(_times(square, square), 2) + _times(square, t), _fixed(1 / 3)) + square, 1)
    result = _fixed(math.exp(-1 / 8)) + _times(_fixed(math.exp(-1 / 8)), t + higher)
    for bit in range(7):
        result = np.where((rest - x) >> (24 + bit) & 1, _times(result, _fixed(math.exp(-(2.0 ** (bit - 2))))), result)
    return np.where(x == 0, 2**31 - 1, result)


@reference("cortex_m::softmax.out")
def softmax(x: Array, dim: int, x_zero: int, zero: int, multiplier: int, shift: int, least: int) -> Array:
    require(zero == -128, "output_zero_point", "must be -128")
    return clamped(softmax_shares(x, dim, multiplier, shift, least, 8) - 128)


def softmax_shares(x: Array, dim: int, multiplier: int, shift: int, least: int, fraction_bits: int) -> Array:
    values, dim = np.atleast_1d(int8(x, "input")), wrap_dim(dim, x.ndim)
    require(0 <= multiplier < 2**31, "input_multiplier", "is out of range")
    require(0 <= shift <= 31, "input_shift", "must be from 0 to 31")
    require(least <= 0, "diff_min", "must not be positive")
    below = values - values.max(dim, keepdims=True, initial=-128)
    counts = (below >= least) & (below << shift > -(2**31))
    weights = counts * _exponential(_times(counts * below << shift, multiplier))
    fraction, bits = np.frexp(_halved(weights, 12).sum(dim, keepdims=True))
    half = (fraction * 2**31).astype(np.int64)
    guess = _fixed(48 / 17, 29) + _times(half, _fixed(-32 / 17, 29))
    for _ in range(3):
        guess = guess + 4 * _times(guess, 2**29 - _times(half, guess))
    levels = _halved(
        _times(np.minimum(2 * guess, 2**31 - 1), weights), np.maximum(bits.astype(np.int64) + 11 - fraction_bits, 0)
    )
    return levels.reshape(x.shape)

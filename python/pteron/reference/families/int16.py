"""Pteron's int16 operators that have no weights. They round as TensorFlow Lite Micro does."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array, DType
from ..checks import require_shape, wrap_dim
from ..registry import reference, require
from . import pooling
from .cortex_m import window_sums
from .int8_layers import fit, require_levels, rescale

Ints = Sequence[int]
_WIDTHS = np.int8, np.int16


def levels(x: Array, argument: str) -> Array:
    require(x.dtype in _WIDTHS, argument, "must be int8 or int16")
    return x.astype(np.int64)


def width_of(dtype: DType | None) -> DType:
    require(dtype is None or dtype in _WIDTHS, "out", "must be int8 or int16")
    return np.dtype(np.int16 if dtype is None else dtype)


def _int16(x: Array, argument: str) -> Array:
    require(x.dtype == np.int16, argument, "must be int16")
    return x.astype(np.int64)


def _centered(x: Array, zero_point: int, argument: str) -> Array:
    values = levels(x, argument)
    require_levels([zero_point], "zero_point" if argument == "input" else f"{argument}_zero_point", x.dtype)
    return values - zero_point


def rescaled(values: Array, multiplier: int, shift: int, prefix: str = "") -> Array:
    require(0 <= multiplier < 2**31, f"{prefix}multiplier", "must be an int32 that is not negative")
    require(abs(shift) <= 31, f"{prefix}shift", "must be from -31 to 31")
    return rescale(values, multiplier, shift)


def _require_broadcast(x: Array, y: Array) -> None:
    fits = all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False))
    require(fits, "other", "does not broadcast with the first operand")


@reference("pteron::int16_add.out")
def add(
    x: Array, x_zero: int, x_multiplier: int, x_shift: int, y: Array, y_zero: int, y_multiplier: int, y_shift: int,
    zero: int, multiplier: int, shift: int, low: int, high: int, dtype: DType | None,
) -> Array:  # fmt: skip
    first = rescaled(_centered(x, x_zero, "self") * 2**15, x_multiplier, x_shift, "self_")
    second = rescaled(_centered(y, y_zero, "other") * 2**15, abs(y_multiplier), y_shift, "other_")
    _require_broadcast(x, y)
    require_levels([zero], "output_zero_point", width_of(dtype))
    require_levels([low], "activation_min", width_of(dtype))
    total = rescaled(first + np.sign(y_multiplier) * second, multiplier, shift, "output_")
    return fit(total, [zero, low, high], "activation_max", width_of(dtype))


@reference("pteron::int16_mul.out")
def mul(
    x: Array, x_zero: int, y: Array, y_zero: int, quartered: bool, multiplier: int, shift: int, output: Ints,
    dtype: DType | None,
) -> Array:  # fmt: skip
    _require_broadcast(x, y)
    product = _centered(x, x_zero, "self") * _centered(y, y_zero, "other") // (4 if quartered else 1)
    return fit(rescaled(product, multiplier, shift), output, dtype=width_of(dtype))


@reference("pteron::int16_requantize.out")
def requantize(x: Array, zero: int, multiplier: int, shift: int, output: Ints, dtype: DType | None) -> Array:
    return fit(rescaled(_centered(x, zero, "input"), multiplier, shift), output, dtype=width_of(dtype))


def _interpolated(table: Array, places: Array, count: int) -> Array:
    """The table's entries are evenly spread from 0 to `count`. Float64 is exact, since they are 2^k apart."""
    return np.asarray(np.floor(np.interp(places, np.linspace(0, count, len(table)), table) + 0.5)).astype(np.int64)


@reference("pteron::int16_table.out")
def look_up(x: Array, table: Array, dtype: DType | None) -> Array:
    values, count = levels(x, "input"), 256**x.itemsize
    is_valid = table.dtype == np.int16 and table.ndim == 1 and table.size > 256 and count % (table.size - 1) == 0
    require(is_valid, "table", "must be 2^k + 1 int16s, from 257 to one more than the input has levels")
    found = _interpolated(table, values + count // 2, count)
    if width_of(dtype) == np.int16:
        return found.astype(np.int16)
    return fit(np.sign(found) * ((np.abs(found) + 128) // 256), [0, -128, 127])


@reference("pteron::int16_softmax.out")
def softmax(x: Array, dim: int, multiplier: int, shift: int, powers: Array, reciprocals: Array) -> Array:
    values, dim = np.atleast_1d(_int16(x, "input")), wrap_dim(dim, x.ndim)
    for name, table in ("powers", powers), ("reciprocals", reciprocals):
        require_shape(_int16(table, name), name, [513])
    require(values.shape[dim] <= 2**16, "input", "has more than 65536 elements along dim")
    exponents = rescaled(values - values.max(dim, keepdims=True, initial=-(2**15)), multiplier, shift)
    places = fit(exponents, [2**15 - 1, -(2**15), 2**15 - 1], dtype=np.int16).astype(np.int64) + 2**15
    weights = _interpolated(powers, places, 2**16)
    halves, bits = np.frexp(np.maximum(weights.sum(dim, keepdims=True), 1))
    fractions = np.minimum(np.floor((2 * halves - 1) * 2**16 + 0.5), 2**16 - 1)
    shares = np.floor(np.ldexp(weights * _interpolated(reciprocals, fractions, 2**16), 1 - bits) + 0.5)
    return np.asarray(np.clip(shares, 0, 2**15 - 1)).astype(np.int16).reshape(x.shape)


@reference("pteron::int16_max_pool2d.out")
def max_pool(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, low: int, high: int
) -> Array:
    require_levels([low], "low", np.int16)
    maxima, _ = pooling.max_pool(2, _int16(x, "input"), kernel, stride, padding, dilation, ceil)
    require(kernel[0] * kernel[-1] < 2**23, "kernel_size", "must give fewer than 2^23 taps")
    return fit(np.maximum(maxima, low), [0, low, high], "high", np.int16)


@reference("pteron::int16_avg_pool2d.out")
def avg_pool(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, include_pad: bool, override: int | None, zero: int,
    multiplier: int, shift: int, output: Ints,
) -> Array:  # fmt: skip
    require_levels([zero], "zero_point", np.int16)
    require(override is None or 0 < override < 2**31, "divisor_override", "must be a positive int32")
    windows = kernel or x.shape[-2:], stride, padding, ceil
    sums, ones = rescaled(window_sums(levels(x, "input") - zero, *windows), multiplier, shift), np.ones(x.shape)
    divisors = np.rint(window_sums(ones, *windows) / pooling.avg_pool2d(ones, *windows, include_pad, override))
    return fit(np.sign(sums) * ((np.abs(sums) + divisors // 2) // divisors), output, dtype=x.dtype)

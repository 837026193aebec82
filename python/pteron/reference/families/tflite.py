"""The operators that only TensorFlow Lite Micro's rounding needs."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array, DType
from ..checks import require_shape
from ..registry import reference, require
from .cortex_m import softmax_shares
from .int8_layers import fit, require_levels
from .int16 import levels, rescaled, width_of

_WIDTHS = np.int8, np.int16, np.int32


@reference("pteron::int16_logistic.out")
def logistic(x: Array, table: Array, multiplier: int, shift: int, is_tanh: bool) -> Array:
    require(x.dtype == np.int16, "input", "must be int16")
    require(table.dtype == np.int16, "table", "must be int16")
    require_shape(table, "table", [256])
    require(0 <= multiplier < 2**15, "multiplier", "must be from 0 to 32767")
    require(0 <= shift <= 31, "shift", "must be from 0 to 31")
    places = (x.astype(np.int64) * multiplier + 2**shift // 2) // 2**shift / (256 if is_tanh else 512)
    middle, line = 0 if is_tanh else 2**14, np.interp(np.abs(places), np.arange(256), table) / (1 if is_tanh else 2)
    rises = np.where(np.abs(places) < 255, np.floor(line + 0.5), 2**15 - 1 - middle).astype(np.int64)
    return np.asarray(middle + np.where(places < 0, -rises, rises)).astype(np.int16)


@reference("pteron::int16_matmul.out")
def matmul(
    x: Array, y: Array, bias: Array | None, x_zero: int, y_zero: int, multiplier: int, shift: int, rounds_once: bool,
    output: Sequence[int], dtype: DType | None,
) -> Array:  # fmt: skip
    require(x.ndim == 3, "self", "must have 3 dimensions")
    require(y.ndim == 3 and y.shape[::2] == x.shape[::2], "other", "does not fit self")
    require_levels([x_zero], "self_zero_point", np.int16)
    require_levels([y_zero], "other_zero_point", np.int16)
    require(shift <= 14 or not rounds_once, "shift", "must be at most 14")
    sums = (levels(x, "self") - x_zero) @ (levels(y, "other") - y_zero).swapaxes(1, 2)
    if bias is not None:
        require(bias.dtype == np.int32, "bias", "must be int32")
        require_shape(bias, "bias", y.shape[:2])
        sums += bias[:, None]
    scaled = rescaled(sums, multiplier, shift)
    if rounds_once:
        products = np.clip(sums, -(2**47), 2**47) * (multiplier // 2**16)
        scaled = np.clip((products + 2 ** (14 - shift)) // 2 ** (15 - shift), -(2**20), 2**20)
    return fit(scaled, output, dtype=width_of(dtype))


@reference("pteron::int32_requantize.out")
def requantize(x: Array, zero: int, multiplier: int, shift: int, output_zero: int, dtype: DType | None) -> Array:
    dtype = np.dtype(np.int32 if dtype is None else dtype)
    require(x.dtype in _WIDTHS, "input", "must be int8, int16 or int32")
    require(dtype in _WIDTHS, "out", "must be int8, int16 or int32")
    require_levels([zero], "zero_point", x.dtype)
    output = output_zero, np.iinfo(dtype).min, np.iinfo(dtype).max
    return fit(rescaled(x.astype(np.int64) - zero, multiplier, shift), output, "output_zero_point", dtype)


@reference("pteron::quantize_by_division.out")
def quantize(x: Array, scale: float, zero: int, dtype: DType | None) -> Array:
    require(x.dtype == np.float32, "input", "must be float32")
    require_levels([zero], "zero_point", width_of(dtype))
    steps, limits = (x / np.float32(scale)).astype(np.float64), np.iinfo(width_of(dtype))
    rounded = np.trunc(steps + np.copysign(0.5, steps)) + zero
    return np.asarray(np.fmin(np.fmax(rounded, limits.min), limits.max), width_of(dtype))


@reference("pteron::widening_softmax.out")
def softmax(x: Array, dim: int, multiplier: int, shift: int, least: int) -> Array:
    return fit(softmax_shares(x, dim, multiplier, shift, least, 16), [-(2**15), -(2**15), 2**15 - 1], dtype=np.int16)

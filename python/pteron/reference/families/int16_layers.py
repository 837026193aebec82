"""Pteron's layers that read or write int16. They sum as the int8 ones do, and round once, with ties up."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array, DType
from ..checks import wrap_dim
from ..registry import reference, require
from .int8_layers import add_residual, convolution_sums, depthwise_sums, fit, image_windows, product_sums, wrap
from .int16 import levels, width_of

Ints = Sequence[int]


def _channels(x: Array, scaling: Array) -> int:
    levels(x, "input")
    has_dtype = scaling.dtype == np.int32 or (scaling.dtype == np.int64 and x.dtype == np.int16)
    is_valid = has_dtype and scaling.ndim == 1 and scaling.size and scaling.size % 3 == 0
    require(is_valid, "scaling", "must be a row of three int32s for each channel, or for an int16 input, of int64s")
    return scaling.size // 3


def _requantize(sums: Array, scaling: Array, output: Ints, dim: int, dtype: DType | None) -> Array:
    """In Python's own integers. A shift above -2 starts with a left shift, where a sum of 32 bits saturates."""
    bias, multipliers, shifts = scaling.reshape(3, -1)
    shifts = np.clip(wrap(shifts), -31, 8)
    left = np.maximum(shifts + 2, 0)
    if scaling.dtype == np.int32:
        raised = np.clip(wrap(sums + bias) * 2**left, -(2**31), 2**31 - 1)
    else:
        raised = np.clip(sums + bias, -(2**47), 2**47) * 2**left
    divisors = 2 ** (31 - shifts + left).astype(object)
    rounded = (raised.astype(object) * wrap(multipliers).astype(object) + divisors // 2) // divisors
    held = np.clip(rounded, -(2**20), 2**20).astype(np.int64)
    return np.moveaxis(fit(held, output, dtype=width_of(dtype)), -1, dim)


def _add(y: Array, output: Ints, residual: Array | None, addition: Ints) -> Array:
    require(residual is None or y.dtype == np.int16, "residual", "needs an int16 output")
    return add_residual(y, output[0], residual, addition)


@reference("pteron::int16_convolution.out")
def convolution(
    x: Array, weight: Array, scaling: Array, output: Ints, layout: int, kernel: Ints, stride: Ints, padding: Ints,
    dilation: Ints, fill: int, groups: int, residual: Array | None, addition: Ints, dtype: DType | None,
) -> Array:  # fmt: skip
    channels = _channels(x, scaling)
    sums = convolution_sums(image_windows(x, kernel, stride, padding, dilation, fill), weight, layout, groups, channels)
    return _add(_requantize(sums, scaling, output, 1, dtype), output, residual, addition)


@reference("pteron::int16_depthwise.out")
def depthwise(
    x: Array, weight: Array, scaling: Array, output: Ints, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints,
    fill: int, dtype: DType | None,
) -> Array:  # fmt: skip
    require(x.dtype == np.int16, "input", "must be int16")
    require(scaling.dtype == np.int32, "scaling", "must be int32")
    sums = depthwise_sums(image_windows(x, kernel, stride, padding, dilation, fill), weight, _channels(x, scaling))
    return _requantize(sums, scaling, output, 1, dtype)


@reference("pteron::int16_linear.out")
def linear(
    x: Array, weight: Array, scaling: Array, output: Ints, layout: int, dim: int, residual: Array | None,
    addition: Ints, dtype: DType | None,
) -> Array:  # fmt: skip
    require(x.ndim, "input", "must have a dimension")
    dim = wrap_dim(dim, x.ndim)
    sums = product_sums(np.moveaxis(x, dim, -1)[..., None, :], weight, layout, _channels(x, scaling))
    return _add(_requantize(sums, scaling, output, dim, dtype), output, residual, addition)

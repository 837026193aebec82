"""Pteron's int8 operators whose output has any scale. Their last steps are in float32, in a fixed order."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ..checks import require_shape, wrap_dim
from ..registry import reference, require
from . import pooling
from .cortex_m import int8, require_int8, window_sums

Ints = Sequence[int]


def _rounded(values: Array, output: Ints) -> Array:
    is_valid = len(output) == 3 and all(-128 <= number <= 127 for number in output) and output[1] <= output[2]
    require(is_valid, "output", "must be a zero point and a clamp")
    zero, low, high = output
    return np.asarray(np.fmin(np.fmax(np.rint(values) + zero, low), high)).astype(np.int8)


@reference("pteron::int8_avg_pool2d.out")
def avg_pool(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, include_pad: bool, override: int | None, zero: int,
    ratio: float, output: Ints,
) -> Array:  # fmt: skip
    kernel = kernel or x.shape[-2:]
    require_int8(zero_point=zero)
    require(override is None or -(2**31) <= override < 2**31, "divisor_override", "must be an int32")
    sums = window_sums(int8(x, "input") - zero, kernel, stride, padding, ceil)
    ones = np.ones(x.shape)
    divisors = window_sums(ones, kernel, stride, padding, ceil) / pooling.avg_pool2d(
        ones, kernel, stride, padding, ceil, include_pad, override
    )
    return _rounded(sums.astype(np.float32) * (np.float32(ratio) / np.rint(divisors).astype(np.float32)), output)


@reference("pteron::int8_softmax.out")
def softmax(x: Array, dim: int, powers: Array, inverse_scale: float, output: Ints | None) -> Array:
    values, dim = np.atleast_1d(int8(x, "input")), wrap_dim(dim, x.ndim)
    require(powers.dtype == np.float32, "powers", "must be float32")
    require_shape(powers, "powers", [256])
    weights = powers[values.max(dim, keepdims=True, initial=-128) - values]
    sums = np.cumsum(weights, dim).take([-1] if x.size else range(values.shape[dim]), dim)
    shares: Array = (weights * (np.float32(inverse_scale) / sums)).reshape(x.shape)
    return shares if output is None else _rounded(shares, output)

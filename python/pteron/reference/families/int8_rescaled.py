"""Pteron's int8 operators whose output has any scale. Any steps in float32 have a fixed order."""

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


def _neighbours(outputs: Array, size: int, count: int, align_corners: bool, step: int) -> tuple[Array, Array, Array]:
    """The two inputs that each of these outputs lies between, and the share of the second in 65536ths."""
    step = step or ((size - align_corners) << 32) // max(count - align_corners, 1)
    require(0 <= step * (count - 1) < 2**62 and step < 2**62, "steps", "must not be negative, or reach 2^30 pixels")
    places = np.clip(outputs * step + (0 if align_corners else step // 2 - 2**31), 0, (size - 1) << 32)
    shares = (places >> 16) % 2**16
    return places >> 32, (places >> 32) + (shares > 0), shares


@reference("pteron::int8_resize_bilinear.out")
def resize_bilinear(
    x: Array, output_size: Ints, align_corners: bool, steps: Ints, zero: int, multiplier: int, output: Ints, band: Ints
) -> Array:
    levels = int8(x, "input") - zero
    require(x.ndim == 4 and min(x.shape[1:]) > 0, "input", "must be a batch of images")
    require(len(output_size) == 2 and min(output_size) > 0, "output_size", "must be 2 positive sizes")
    require(len(steps) in (0, 2), "steps", "must have 2 items or none")
    require(len(band) in (0, 4), "band", "must have 4 items or none")
    require_int8(zero_point=zero)
    require(0 <= multiplier <= 2**22, "multiplier", "must be from 0 to 2^22")
    (rows, columns), (down, across) = output_size, steps or (0, 0)
    height, output_height, first_input, first_output = band or (x.shape[2], rows, 0, 0)
    holds = 0 <= first_input <= height - x.shape[2] and 0 <= first_output <= output_height - rows
    require(holds and max(height, output_height) < 2**30, "band", "must lie within the images")
    top, bottom, lower = _neighbours(first_output + np.arange(rows), height, output_height, align_corners, down)
    left, right, later = _neighbours(np.arange(columns), x.shape[3], columns, align_corners, across)
    require(first_input <= top[0] and bottom[-1] < first_input + x.shape[2], "band", "lacks rows that are read")

    def blended(input_rows: Array, weights: Array) -> Array:
        lines, of_right = levels[:, :, input_rows - first_input], weights[:, None] * later >> 16
        return np.asarray(lines[..., left] * (weights[:, None] - of_right) + lines[..., right] * of_right)

    of_bottom = multiplier * lower >> 16
    return _rounded((blended(top, multiplier - of_bottom) + blended(bottom, of_bottom) + 2**15) >> 16, output)

"""Pteron's int8 operators whose output has any scale. Any steps in float32 have a fixed order."""

import math
from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ..checks import broadcast_shape, require_shape, wrap_dim
from ..registry import reference, require
from . import pooling
from .cortex_m import int8, require_int8, window_sums
from .transformer import for_each_head

Ints = Sequence[int]


def _require_range(output: Ints) -> None:
    is_valid = len(output) == 3 and all(-128 <= number <= 127 for number in output) and output[1] <= output[2]
    require(is_valid, "output", "must be a zero point and a clamp")


def _rounded(values: Array, output: Ints) -> Array:
    _require_range(output)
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


def _normalized(levels: Array, centered: bool, epsilon: int) -> Array:
    """One row, with 22 fraction bits."""
    length, total = len(levels), int(levels.sum()) * centered
    variance = (length * int(levels @ levels) - total**2) * 2**8 + epsilon
    exponent = (variance.bit_length() + 1) // 2 - 16
    inverse = (2**32 - 1) // math.isqrt(variance * 4**15 // 4 ** (15 + exponent))
    slope, intercept = (count * inverse * 2**9 >> (15 + exponent) for count in (length, total))
    return np.asarray(levels * slope - intercept)


@reference("pteron::int8_norm.out")
def norm(x: Array, weight: Array, bias: Array, centered: bool, zero: int, epsilon: int, output: Ints) -> Array:
    levels = int8(x, "input") - zero
    require(x.ndim >= 1 and x.shape[-1] <= 2**15, "input", "must have rows of at most 32768")
    for argument, row in ("weight", weight), ("bias", bias):
        require(row.dtype == np.int32, argument, "must be int32")
        require_shape(row, argument, x.shape[-1:])
    require(1 <= epsilon < 2**60, "epsilon", "must be from 1 to 2^60 - 1")
    require_int8(zero_point=zero)
    normal = np.apply_along_axis(_normalized, -1, levels, centered, epsilon) if x.size else levels
    _require_range(output)
    wrapped = ((normal * weight >> 32) + bias + 256 * output[0] + 128).astype(np.int32)
    return _rounded((wrapped >> 8) - output[0], output)


def _mask_logits(mask: Array) -> Array:
    """In 1024ths of a doubling."""
    with np.errstate(over="ignore"):
        scaled = mask.astype(np.float32) * np.float32(1024 / math.log(2))
    return np.where(mask > -np.inf, np.clip(scaled, -(2**29), 2**29), -(2**30)).astype(np.int64)


def _attention_weights(logits: Array) -> Array:
    """From 0 to 255. It is their running sums that are rounded."""
    doublings, fraction = np.divmod(logits.max(-1, keepdims=True, initial=-3 * 2**28) - logits, 1024)
    parabola = 255 * 256 - fraction * (43840 - fraction * 11200 // 1024) // 1024
    running = (np.cumsum(parabola >> np.minimum(doublings, 16), -1) + 128) // 256
    return np.asarray(np.diff(running, axis=-1, prepend=0))


def _scores(query: Array, key: Array | None, zeros: Ints) -> Array:
    """With no keys, the queries are the scores."""
    require(len(zeros) == 3 and all(-128 <= zero <= 127 for zero in zeros), "zero_points", "must be 3 int8s")
    queries = int8(query, "query") - zeros[0]
    require(query.ndim >= 2, "query", "must have at least 2 dimensions")
    if key is None:
        require(1 <= query.shape[-1] <= 2**15, "value", "must have from 1 to 32768 rows")
        return queries
    keys = for_each_head(key, "key", query).astype(np.int64) - zeros[1]
    require(key.shape[-1] == query.shape[-1], "key", "must have the depth of query")
    require(all(1 <= size <= 2**15 for size in key.shape[-2:]), "key", "must have from 1 to 32768 rows and columns")
    return np.asarray(queries @ keys.swapaxes(-1, -2))


@reference("pteron::int8_attention.out")
def attention(
    query: Array, key: Array | None, value: Array, mask: Array | None, fill: float, zeros: Ints, multiplier: int,
    ratio: int, output: Ints,
) -> Array:  # fmt: skip
    scores, values = _scores(query, key, zeros), for_each_head(value, "value", query).astype(np.int64)
    require(value.shape[-2] == scores.shape[-1], "value", "must have a row for each key")
    fits = abs(multiplier) < 2**31 and abs(multiplier) * (1 if key is None else key.shape[-1]) * 255**2 < 2**48
    require(fits, "multiplier", "is so large that a score could overflow")
    require(0 <= ratio <= 127 * 2**16, "ratio", "must be from 0 to 127 * 2^16")
    logits = scores * multiplier >> 20
    if mask is not None:
        require(mask.dtype in (bool, np.float32), "mask", "must be bool or float32")
        require(broadcast_shape(query=logits, mask=mask) == logits.shape, "mask", "must broadcast to the scores")
        with np.errstate(over="ignore"):
            added = _mask_logits(np.asarray(fill, np.float32) if mask.dtype == bool else mask)
        replaces = mask if mask.dtype == bool else added <= -(2**29)
        logits = np.where(replaces, added, logits if mask.dtype == bool else logits + added)
    weights = _attention_weights(logits)
    factors = ratio * 2**16 // np.maximum(weights.sum(-1, keepdims=True), 1)
    return _rounded((weights @ (values - zeros[2]) * factors + 2**31) >> 32, output)

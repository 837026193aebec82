"""Pteron's own int8 convolutions and matrix products. Their sums wrap at 32 bits, and they round as CMSIS-NN does."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from ...dtypes import Array
from ...formats.int8_layouts import LAYOUTS, SLICE, unpack_depthwise
from ..checks import require_shape, wrap_dim
from ..registry import reference, require

_LARGEST_STEP = 2**15


def wrap(values: Array | int) -> Array:
    return np.asarray(values, np.int64).astype(np.int32).astype(np.int64)


def rescale(values: Array, multiplier: Array | int, shift: Array | int) -> Array:
    """values * multiplier * 2 ** (shift - 31). The product rounds ties up, and then the right shift away from zero."""
    multiplier, shift = wrap(multiplier) % 2**31, wrap(shift)
    left, right = np.maximum(shift, 0) % 32, np.maximum(-shift, 0) % 32
    high = (wrap(wrap(values) * 2**left) * multiplier + 2**30) // 2**31
    return np.asarray(np.sign(high) * ((np.abs(high) + 2**right // 2) // 2**right))


def require_levels(numbers: Sequence[int], argument: str, dtype: DTypeLike = np.int8) -> None:
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    require(all(low <= number <= high for number in numbers), argument, f"must lie in [{low}, {high}]")


def fit(values: Array, output: Sequence[int], argument: str = "output", dtype: DTypeLike = np.int8) -> Array:
    require(len(output) == 3, argument, "must have 3 items")
    require_levels(output, argument, dtype)
    zero_point, low, high = output
    require(low <= high, argument, "has an empty clamp")
    return np.asarray(np.clip(wrap(values + zero_point), low, high).astype(dtype))


def _channels(scaling: Array) -> int:
    is_valid = scaling.dtype == np.int32 and scaling.ndim == 1 and scaling.size and scaling.size % 3 == 0
    require(is_valid, "scaling", "must be a row of three int32s for each channel")
    return scaling.size // 3


def _requantize(sums: Array, scaling: Array, output: Sequence[int], dim: int) -> Array:
    """The sums have their channels last, and the result has them in `dim`."""
    bias, multipliers, shifts = scaling.reshape(3, -1)
    return np.moveaxis(fit(rescale(sums + bias, multipliers, shifts), output), -1, dim)


def add_residual(result: Array, zero_point: int, residual: Array | None, addition: Sequence[int]) -> Array:
    if residual is None:
        return result
    require(residual.dtype == result.dtype, "residual", f"must be {result.dtype}")
    require_shape(residual, "residual", result.shape)
    require(len(addition) == 10, "addition", "must have 10 items")
    require_levels(addition[:1], "addition", result.dtype)
    headroom = 2**20 if result.dtype == np.int8 else 2**15
    first = rescale((result.astype(np.int64) - zero_point) * headroom, *addition[1:3])
    second = rescale((residual.astype(np.int64) - addition[0]) * headroom, *addition[3:5])
    return fit(rescale(first + second, *addition[5:7]), addition[7:], "addition", result.dtype)


def _require_packed(weight: Array, size: int) -> None:
    require(weight.dtype == np.int8 and weight.shape == (size,), "weight", "is not packed for this layer")


def product_sums(rows: Array, weight: Array, layout: int, channels: int) -> Array:
    """[..., groups, terms] to [..., channels]. Float64 holds these sums exactly."""
    require(layout in LAYOUTS, "layout", "is not one that this version knows")
    *pixels, groups, terms = rows.shape
    require(0 < terms < 2**23, "input", "must give sums of 1 to 2^23 - 1 terms")
    width, depth = LAYOUTS[layout].padded(channels // groups, terms)
    _require_packed(weight, groups * width * depth)
    matrices = LAYOUTS[layout].unpack(weight, groups, channels // groups, terms).astype(np.float64)
    lift = LAYOUTS[layout].lift if rows.dtype == np.int8 else 0
    lifted = np.pad(rows.reshape(-1, groups, terms), ((0, 0), (0, 0), (0, depth - terms))) + float(lift)
    sums = (lifted.swapaxes(0, 1) @ matrices.swapaxes(1, 2)).swapaxes(0, 1)
    return np.asarray(sums.astype(np.int64).reshape(*pixels, channels))


def image_windows(
    input: Array,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    fill: int,
) -> Array:
    """[batch, y, x, kernel row, kernel column, channel]."""
    require(input.ndim == 4, "input", "must have 4 dimensions")
    require(all(input.shape[1:]), "input", "has an empty image")
    require_levels([fill], "fill", input.dtype)
    for name, numbers in (("kernel_size", kernel_size), ("stride", stride), ("dilation", dilation)):
        require(len(numbers) == 2 and all(1 <= n <= _LARGEST_STEP for n in numbers), name, "must be 2 positive numbers")
    is_valid = len(padding) in (2, 4) and all(0 <= n <= _LARGEST_STEP for n in padding)
    require(is_valid, "padding", "must be 2 or 4 numbers, none negative")
    image = np.pad(input, ((0, 0), (0, 0), *zip(padding[:2], padding[-2:], strict=True)), constant_values=fill)
    spans = tuple((size - 1) * step + 1 for size, step in zip(kernel_size, dilation, strict=True))
    require(np.all(np.greater_equal(image.shape[2:], spans)), "input", "is smaller than the window")
    windows = sliding_window_view(image, spans, (2, 3))
    return np.moveaxis(windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]], 1, -1)


def convolution_sums(windows: Array, weight: Array, layout: int, groups: int, channels: int) -> Array:
    divides = groups >= 1 and windows.shape[-1] % groups == 0 and channels % groups == 0
    require(divides, "groups", "must divide the input's channels and the output's")
    pixels, taps, inputs = windows.shape[:3], windows.shape[3] * windows.shape[4], windows.shape[-1] // groups
    rows = windows.reshape(*pixels, taps, groups, inputs).swapaxes(3, 4).reshape(*pixels, groups, taps * inputs)
    return product_sums(rows, weight, layout, channels)


def depthwise_sums(windows: Array, weight: Array, channels: int) -> Array:
    require(windows.shape[-1] == channels, "input", f"must have {channels} channels")
    taps = windows.shape[3] * windows.shape[4]
    _require_packed(weight, (channels + -channels % SLICE) * taps + SLICE)
    kernels = unpack_depthwise(weight, channels, taps).T.reshape(windows.shape[3:])
    return np.asarray((windows * kernels.astype(np.int64)).sum(axis=(3, 4)))


@reference("pteron::int8_convolution.out")
def int8_convolution(
    input: Array,
    weight: Array,
    scaling: Array,
    output: Sequence[int],
    layout: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    fill: int,
    groups: int,
    residual: Array | None,
    addition: Sequence[int],
) -> Array:
    require(input.dtype == np.int8, "input", "must be int8")
    windows = image_windows(input, kernel_size, stride, padding, dilation, fill)
    result = _requantize(convolution_sums(windows, weight, layout, groups, _channels(scaling)), scaling, output, 1)
    return add_residual(result, output[0], residual, addition)


@reference("pteron::int8_depthwise.out")
def int8_depthwise(
    input: Array,
    weight: Array,
    scaling: Array,
    output: Sequence[int],
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    fill: int,
) -> Array:
    require(input.dtype == np.int8, "input", "must be int8")
    windows = image_windows(input, kernel_size, stride, padding, dilation, fill)
    return _requantize(depthwise_sums(windows, weight, _channels(scaling)), scaling, output, 1)


@reference("pteron::int8_linear.out")
def int8_linear(
    input: Array,
    weight: Array,
    scaling: Array,
    output: Sequence[int],
    layout: int,
    dim: int,
    residual: Array | None,
    addition: Sequence[int],
) -> Array:
    require(input.dtype == np.int8 and input.ndim, "input", "must be int8, with a dimension")
    dim = wrap_dim(dim, input.ndim)
    sums = product_sums(np.moveaxis(input, dim, -1)[..., None, :], weight, layout, _channels(scaling))
    result = _requantize(sums, scaling, output, dim)
    return add_residual(result, output[0], residual, addition)


@reference("pteron::int8_matmul.out")
def int8_matmul(
    self: Array,
    other: Array,
    transposed: bool,
    self_zero_point: int,
    other_zero_point: int,
    multiplier: int,
    shift: int,
    output: Sequence[int],
) -> Array:
    for name, matrices in (("self", self), ("other", other)):
        require(matrices.dtype == np.int8 and matrices.ndim == 3, name, "must be int8, with 3 dimensions")
    other = other.swapaxes(1, 2) if transposed else other
    require(other.shape[:2] == self.shape[::2], "other", "does not match the first operand")
    require(self.shape[2], "self", "has rows of no terms")
    require_levels([self_zero_point], "self_zero_point")
    require_levels([other_zero_point], "other_zero_point")
    sums = (self.astype(np.float64) - self_zero_point) @ (other.astype(np.float64) - other_zero_point)
    return fit(rescale(sums.astype(np.int64), multiplier, shift), output)

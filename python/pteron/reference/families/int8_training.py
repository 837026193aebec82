"""Training through integer layers. Parameters are rounded in float32, since that decides which level is nearest."""

import math
from collections.abc import Sequence

import numpy as np

from ...dtypes import BFLOAT16, Array
from ...formats.int8_layouts import DEPTHWISE, LAYOUTS, pack, packed_size, unpack
from ..checks import require_shape, wrap_dim
from ..promotion import cast, widen
from ..registry import MOST_ELEMENTS, reference, require
from .int8_layers import image_windows, wrap
from .training import saturation_mask

MOST_BIAS = 2**31 - 128


def _rows(scaling: Array) -> Array:
    is_valid = scaling.dtype in (np.int32, np.int64) and scaling.ndim == 1 and scaling.size and scaling.size % 3 == 0
    require(is_valid, "scaling", "must be a row of three int32s or int64s for each channel")
    return scaling.reshape(3, -1).copy()


def ratios_of(scaling: Array) -> Array:
    """What a layer multiplies each channel's sum by."""
    _, multipliers, shifts = wrap(_rows(scaling))
    return np.asarray(np.ldexp(multipliers % 2**31, np.sign(shifts) * (np.abs(shifts) % 32) - 31), np.float32)


def _require_floats(array: Array, argument: str) -> None:
    require(array.dtype in (np.float32, np.float64), argument, "must be float32")


def _levels(weight: Array, layout: int, groups: int, channels: int, terms: int) -> Array:
    require(0 < terms < 2**23, "weight", "must give sums of 1 to 2^23 - 1 terms")
    is_packed = weight.dtype == np.int8 and weight.shape == (packed_size(layout, groups, channels, terms),)
    require(is_packed, "weight", "is not packed for this layer")
    return unpack(weight, layout, groups, channels, terms)


def _nearest(values: Array, low: int, high: int) -> Array:
    wide = np.nan_to_num(values.astype(np.float64))
    return np.asarray(np.clip(np.sign(wide) * np.floor(np.abs(wide) + 0.5), low, high), np.int64)


@reference("pteron::int8_saturation_mask.out")
def int8_saturation_mask(self: Array, low: int, high: int) -> Array:
    require(self.dtype in (np.int8, np.int16), "self", "must be int8 or int16")
    for name, bound in ("low", low), ("high", high):
        require(-(2**31) <= bound < 2**31, name, "must be an int32")
    return saturation_mask(self.astype(np.float32), low, high)


@reference("pteron::int8_add_bias.out")
def int8_add_bias(scaling: Array, bias: Array, output_scale: float, most: int) -> Array:
    rows = _rows(scaling)
    _require_floats(bias, "bias")
    require_shape(bias, "bias", rows.shape[1:])
    require(0 <= most <= MOST_BIAS, "most", f"must lie in [0, {MOST_BIAS}]")
    with np.errstate(all="ignore"):  # a dead channel has a ratio of 0
        rows[0] = rows[0] + _nearest(bias / (ratios_of(scaling) * np.float32(output_scale)), -most, most)
    return rows.ravel()


@reference("pteron::int8_pack_weights.out")
def int8_pack_weights(
    trained: Array, weight: Array, scaling: Array, scale: float, layout: int, groups: int, offset: int
) -> tuple[Array, Array]:
    """The padding of the weights stays as it is."""
    rows, factor = _rows(scaling), np.float32(scale)
    channels = rows.shape[1]
    require(layout in LAYOUTS or layout == DEPTHWISE, "layout", "is not one that this version knows")
    require(groups > 0 and channels % groups == 0, "groups", "must divide the channels")
    _require_floats(trained, "trained")
    require(2 <= trained.ndim <= 4 and len(trained) <= channels, "trained", "is not a weight of this layer")
    count, terms = len(trained), math.prod(trained.shape[1:]) if len(trained) else 0
    levels = _levels(weight, layout, groups, channels, terms).astype(np.int64)
    require(-(2**15) <= offset < 2**15, "offset", "must be an int16")

    reals = np.moveaxis(trained, 1, -1).reshape(count, terms)
    needed = np.fmax.reduce(np.fmax(reals / 127, reals / -128), axis=1, initial=0) / factor
    grown = np.flatnonzero((needed > ratios_of(scaling)[:count] * np.float32(1 + 2**-9)) & (needed >= 2**-32))
    grown = grown[needed[grown] < 2**8]
    fractions, rows[2, grown] = np.frexp(needed[grown])
    rows[1, grown] = fractions * 2**31
    rounded = _nearest(reals / (ratios_of(rows.ravel())[:count, None] * factor), -128, 127)
    changes = np.pad(rounded - levels[:count], ((0, channels - count), (0, 0)))
    rows[0] = rows[0] - offset * changes.sum(axis=1)
    return (weight + pack(changes, layout, groups)).astype(np.int8), rows.ravel()


@reference("pteron::int8_bias_backward.out")
def int8_bias_backward(grad_output: Array, dim: int) -> Array:
    grad = grad_output.astype(np.float32) if grad_output.dtype == BFLOAT16 else grad_output
    require(grad.ndim, "grad_output", "must have a dimension")
    kept = wrap_dim(dim, grad.ndim)
    _require_floats(grad, "grad_output")
    return cast(widen(grad).sum(axis=tuple(each for each in range(grad.ndim) if each != kept)), grad.dtype)


def real_weights(weight: Array, scaling: Array, scale: float, layout: int, groups: int, terms: int) -> Array:
    """[channels, terms] of what the packed levels stand for."""
    require(2**-64 <= scale <= 2**64, "scale", "must lie in [2^-64, 2^64]")
    ratios = ratios_of(scaling).astype(np.float64)
    return np.asarray(_levels(weight, layout, groups, len(ratios), terms) * ratios[:, None] * scale)


def _check_input_size(grad_output: Array, input_size: Sequence[int], rank: int) -> None:
    _require_floats(widen(grad_output) if grad_output.dtype == BFLOAT16 else grad_output, "grad_output")
    is_valid = 0 < len(input_size) == grad_output.ndim == rank and min(input_size) >= 0
    require(is_valid and math.prod(input_size) <= MOST_ELEMENTS.get(), "input_size", "does not fit the gradient")


@reference("pteron::int8_linear_backward.out")
def int8_linear_backward(
    grad_output: Array, weight: Array, scaling: Array, scale: float, input_size: Sequence[int], layout: int, dim: int
) -> Array:
    dim = wrap_dim(dim, grad_output.ndim)
    _check_input_size(grad_output, input_size, grad_output.ndim)
    require_shape(grad_output, "grad_output", [*input_size[:dim], _rows(scaling).shape[1], *input_size[dim + 1 :]])
    require(layout in LAYOUTS, "layout", "is not one that this version knows")
    weights = real_weights(weight, scaling, scale, layout, 1, input_size[dim])
    return cast(np.moveaxis(np.moveaxis(widen(grad_output), dim, -1) @ weights, -1, dim), grad_output.dtype)


def _sources(grad_output: Array, scaling: Array, input_size: Sequence[int], *windows: Sequence[int]) -> Array:
    """For each output pixel and each tap, the number of the input pixel that it reads, or -1 in the padding."""
    _check_input_size(grad_output, input_size, 4)
    require(min(input_size[2:]) > 0, "input_size", "is that of an empty image")
    numbers = np.arange(math.prod(input_size[2:])).reshape(1, 1, *input_size[2:])
    kernel_size, stride, padding, dilation = windows
    sources = image_windows(numbers, kernel_size, stride, padding, dilation, -1)[0, ..., 0]
    require_shape(grad_output, "grad_output", [input_size[0], _rows(scaling).shape[1], *sources.shape[:2]])
    return sources.reshape(math.prod(sources.shape[:2]), -1)


def _spread(grad_output: Array, weights: Array, sources: Array, input_size: Sequence[int], groups: int) -> Array:
    (batch, inputs, *image), (pixels, taps) = input_size, sources.shape
    grads = widen(grad_output).reshape(batch, groups, len(weights) // groups, pixels)
    parts = np.einsum("ngcp,gcti->ptngi", grads, weights.reshape(groups, -1, taps, inputs // groups))
    sums = np.zeros((math.prod(image) + 1, batch, inputs))
    np.add.at(sums, sources, parts.reshape(pixels, taps, batch, inputs))
    return cast(np.moveaxis(sums[:-1], 0, -1).reshape(input_size), grad_output.dtype)


@reference("pteron::int8_convolution_backward.out")
def int8_convolution_backward(
    grad_output: Array,
    weight: Array,
    scaling: Array,
    scale: float,
    input_size: Sequence[int],
    layout: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
) -> Array:
    sources = _sources(grad_output, scaling, input_size, kernel_size, stride, padding, dilation)
    _require_floats(grad_output, "grad_output")
    divides = groups > 0 and input_size[1] % groups == 0 and grad_output.shape[1] % groups == 0
    require(divides, "groups", "must divide the input's channels and the output's")
    require(layout in LAYOUTS, "layout", "is not one that this version knows")
    weights = real_weights(weight, scaling, scale, layout, groups, input_size[1] // groups * sources.shape[1])
    return _spread(grad_output, weights, sources, input_size, groups)


@reference("pteron::int8_depthwise_backward.out")
def int8_depthwise_backward(
    grad_output: Array, weight: Array, scaling: Array, scale: float, input_size: Sequence[int], *windows: Sequence[int]
) -> Array:
    sources = _sources(grad_output, scaling, input_size, *windows)
    weights = real_weights(weight, scaling, scale, DEPTHWISE, 1, sources.shape[1])
    require(input_size[1] == len(weights), "input_size", "must have the channels of the gradient")
    return _spread(grad_output, weights, sources, input_size, len(weights))

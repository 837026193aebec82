"""The fused float32 layers that the optimizer makes. The padding takes no part in a window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ...dtypes import BFLOAT16, Array
from ...formats.panels import HALF_PANEL, LAYOUT, SLACK, WINOGRAD_LIMIT, WINOGRAD_POINTS, Activation, unpack
from ..checks import require_dtype, require_indices, require_shape
from ..promotion import cast, widen
from ..registry import reference, require
from .activation import gelu

_LIMIT = 2**31

_ACTIVATIONS: dict[int, Callable[[Array], Array]] = {
    Activation.NONE: lambda x: x,
    Activation.GELU: lambda x: gelu(x, "none"),
    Activation.GELU_TANH: lambda x: gelu(x, "tanh"),
    Activation.SILU: lambda x: x / (1 + np.exp(-x)),
    Activation.HARDSWISH: lambda x: x * np.clip(x + 3, 0, 6) / 6,
    Activation.SIGMOID: lambda x: 1 / (1 + np.exp(-x)),
    Activation.TANH: np.tanh,
}


def _require_float32(input: Array) -> None:
    """Float64 passes too, since tolerances are measured in it."""
    require(input.dtype in (np.float32, np.float64), "input", f"is {input.dtype}, but must be float32")


def require_alike(input: Array, **others: Array | None) -> None:
    _require_float32(input)
    for name, other in others.items():
        if other is not None:
            require_dtype(other, name, input)


def _matrices(
    weight: Array, layout: int, panel: int, groups: int, terms: int, channels: int, argument: str = "weight"
) -> Array:
    require(layout == LAYOUT, "layout", f"is {layout}, but this version reads only {LAYOUT}")
    require(0 < panel < _LIMIT, "panel", "must be positive, and below 2^31")
    require_shape(weight, argument, [groups * terms * channels + SLACK])
    return widen(unpack(weight, groups, terms, channels, panel))


def epilogue(
    sums: Array, dim: int, bias: Array | None, residual: Array | None, low: float | None, high: float | None, kind: int
) -> Array:
    if bias is not None:
        require_shape(bias, "bias", [sums.shape[dim]])
        sums = sums + bias.reshape(-1, *[1] * (sums.ndim - 1 - dim))
    if residual is not None:
        require_shape(residual, "residual", sums.shape)
        sums = sums + residual
    require(kind in _ACTIVATIONS, "activation", "is not a known one")
    for name, bound, limit in (("min", low, np.maximum), ("max", high, np.minimum)):
        if bound is not None:
            require(not np.isnan(bound), name, "must not be NaN")
            sums = limit(sums, np.float32(bound))
    return _ACTIVATIONS[kind](sums)


@dataclass(frozen=True)
class _Windows:
    input: Array
    kernel: Sequence[int]
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]

    def outputs(self) -> list[int]:
        """Check the arguments, and give the size of each axis of the result."""
        _require_float32(self.input)
        require(self.input.ndim in (3, 4), "input", "must have 3 or 4 dimensions")
        require(all(self.input.shape[1:]), "input", "may be empty only in its batch")
        axes = self.input.ndim - 2
        lists = {"kernel_size": self.kernel, "stride": self.stride, "dilation": self.dilation, "padding": self.padding}
        for name, items in lists.items():
            count, least = (2 * axes, 0) if name == "padding" else (axes, 1)
            require(len(items) == count, name, f"has {len(items)} items, but must have {count}")
            require(all(least <= item < _LIMIT for item in items), name, f"must be at least {least}, and below 2^31")
        sizes = []
        for axis, size in enumerate(self.input.shape[2:]):
            padded = size + sum(self.padding[2 * axis : 2 * axis + 2])
            require(padded < _LIMIT, "input", "is too large once padded")
            sizes.append((padded - (self.kernel[axis] - 1) * self.dilation[axis] - 1) // self.stride[axis] + 1)
            require(sizes[-1] > 0, "input", "is too small to give any output")
        return sizes

    def start(self, channels: int, value: float) -> Array:
        shape = (len(self.input), channels, *self.outputs())
        require(prod(shape) < _LIMIT, "out", "would have too many elements")
        return np.full(shape, value)

    def taps(self) -> Iterator[tuple[int, tuple[Any, ...], Array]]:
        """For each tap: its number, the outputs whose window has it inside the image, and what they see."""
        outputs, image = self.outputs(), widen(self.input)
        for number, tap in enumerate(np.ndindex(*self.kernel)):
            inside, where = [], []
            for axis, at in enumerate(tap):
                stride, start = self.stride[axis], at * self.dilation[axis] - self.padding[2 * axis]
                first = max(0, -(start // stride))
                count = max(0, min(outputs[axis], -((start - image.shape[axis + 2]) // stride)) - first)
                inside.append(slice(first, first + count))
                where.append(slice(start + first * stride, start + (first + count) * stride, stride))
            seen: tuple[Any, ...] = (..., *where)
            yield number, (..., *inside), image[seen]


@reference("pteron::sparse_linear.out")
def sparse_linear(input: Array, weight: Array, columns: Array, ends: Array, bias: Array | None) -> Array:
    require_alike(input, weight=weight, bias=bias)
    require(input.ndim > 0 and input.shape[-1] > 0, "input", "must have rows that are not empty")
    require(weight.ndim == 1, "weight", "must be a vector")
    require(columns.dtype == np.int32 and columns.shape == weight.shape, "columns", "must be an int32 for each weight")
    require(ends.dtype == np.int32 and ends.ndim == 1, "ends", "must be a vector of int32")
    counts: Array = np.diff(ends.astype(np.int64), prepend=0)
    require(bool((counts >= 0).all() and (ends <= weight.size).all()), "ends", "must rise within the weights")
    require_indices(columns, "columns", 0, input.shape[-1])
    matrix, rows = np.zeros((input.shape[-1], ends.size)), np.repeat(np.arange(ends.size), counts)
    np.add.at(matrix, (columns[: rows.size], rows), weight[: rows.size])
    sums = widen(input) @ matrix
    return epilogue(sums, sums.ndim - 1, bias, None, None, None, Activation.NONE).astype(input.dtype)


@reference("pteron::half_linear.out")
def half_linear(input: Array, weight: Array, bias: Array | None, features: int) -> Array:
    require(input.dtype in (np.float16, BFLOAT16, np.float64), "input", "must be float16 or bfloat16")
    require(input.ndim and input.shape[-1], "input", "must have rows that are not empty")
    require(0 <= features < _LIMIT, "features", "must lie in [0, 2^31)")
    depth, panels = input.shape[-1], -(-features // HALF_PANEL)
    require_dtype(weight, "weight", input)
    require_shape(weight, "weight", [panels * depth * HALF_PANEL])
    matrix = weight.reshape(panels, depth, HALF_PANEL).swapaxes(0, 1).reshape(depth, panels * HALF_PANEL)
    sums = widen(input) @ widen(matrix[:, :features])
    if bias is not None:
        require_dtype(bias, "bias", input)
        require_shape(bias, "bias", [features])
        sums = sums + widen(bias)
    return cast(sums, input.dtype)


@reference("pteron::fused_linear.out")
def fused_linear(
    input: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    features: int,
    layout: int,
    panel: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    require_alike(input, weight=weight, bias=bias, residual=residual)
    require(input.ndim > 0, "input", "must have at least 1 dimension")
    require(0 <= features < _LIMIT, "features", "must lie in [0, 2^31)")
    sums = widen(input) @ _matrices(weight, layout, panel, 1, input.shape[-1], features)[0]
    return epilogue(sums, sums.ndim - 1, bias, residual, min, max, activation).astype(input.dtype)


@reference("pteron::fused_convolution.out")
def fused_convolution(
    input: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    features: int,
    layout: int,
    panel: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    require(0 <= features < _LIMIT, "features", "must lie in [0, 2^31)")
    require_alike(input, weight=weight, bias=bias, residual=residual)
    windows = _Windows(input, kernel_size, stride, padding, dilation)
    windows.outputs()
    divides = 0 < groups < _LIMIT and input.shape[1] % groups == features % groups == 0
    require(divides, "groups", "must divide the channels of the input and of the output")
    taps, depth, channels = prod(kernel_size), input.shape[1] // groups, features // groups
    if depth == channels == 1:
        matrices = _matrices(weight, layout, panel, 1, taps, features).T
    else:
        matrices = _matrices(weight, layout, panel, groups, taps * depth, channels)
    matrices = matrices.reshape(groups, taps, depth, channels)
    sums = windows.start(features, 0.0)
    for tap, inside, seen in windows.taps():
        term = matrices[:, tap].swapaxes(1, 2) @ seen.reshape(len(seen), groups, depth, prod(seen.shape[2:]))
        sums[inside] += term.reshape(len(seen), features, *seen.shape[2:])
    return epilogue(sums, 1, bias, residual, min, max, activation).astype(input.dtype)


@reference("pteron::banded_convolution.out")
def banded_convolution(input: Array, weight: Array, bias: Array | None, *rest: Any) -> Array:
    return fused_convolution(input, weight, bias, None, *rest)


@reference("pteron::chained_convolution.out")
def chained_convolution(input: Array, weight: Array, bias: Array | None, *rest: Any) -> Array:
    """A convolution, then a depthwise one whose weights are one panel, or with no weights a max pooling."""
    *first, next_weight, next_bias, kernel, stride, padding, low, high, activation = rest
    require(input.ndim == 4, "input", "must have 4 dimensions")
    middle = fused_convolution(input, weight, bias, None, *first)
    channels, windows = middle.shape[1], (kernel, stride, padding, [1, 1])
    if next_weight is None:
        is_bare = next_bias is None and low is None and high is None and not activation
        require(is_bare, "next_weight", "is needed for a bias, a clamp or an activation")
        return fused_max_pool(middle, *windows)
    layout = (channels, LAYOUT, channels)
    return fused_convolution(middle, next_weight, next_bias, None, *layout, *windows, channels, low, high, activation)


def _winograd_transforms(tile: int) -> tuple[Array, Array]:
    """The matrices from a line of inputs to the points, and from the points to a line of outputs."""
    points = WINOGRAD_POINTS[tile]
    vanishing = [np.append(np.poly(points[:at] + points[at + 1 :])[::-1], 0) for at in range(len(points))]
    powers = np.vander(points, tile, increasing=True).T
    return np.array([*vanishing, np.poly(points)[::-1]]), np.column_stack([powers, np.eye(tile)[-1]])


@reference("pteron::winograd_convolution.out")
def winograd_convolution(
    input: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    features: int,
    layout: int,
    panel: int,
    padding: Sequence[int],
    transformed: Array,
    tile: int,
    min: float | None,
    max: float | None,
) -> Array:
    """The plain convolution, if the weights agree: the last point of the first channel has the last tap's values.

    If they differ, `transformed` counts, except for an input that could overflow in the transforms.
    """
    require(input.ndim == 4, "input", "must have 4 dimensions")
    require(tile in WINOGRAD_POINTS, "tile", "must be 2 or 4")
    require_alike(input, transformed=transformed)
    windows = [3, 3], [1, 1], padding, [1, 1]
    plain = fused_convolution(input, weight, bias, residual, features, layout, panel, *windows, 1, min, max, 0)
    span, (height, width) = tile + 2, plain.shape[2:]
    matrices = _matrices(transformed, layout, panel, 1, span * span * input.shape[1], features, "transformed")
    depth = input.shape[1]
    taps = _matrices(weight, layout, panel, 1, 9 * depth, features)
    agree = np.array_equal(taps[0, -depth:, :1], matrices[0, -depth:, :1])
    if agree or not (np.abs(input) < WINOGRAD_LIMIT).all() or not plain.size:
        return plain
    sides = (padding[0], padding[1] + -height % tile), (padding[2], padding[3] + -width % tile)
    padded = np.pad(widen(input), ((0, 0), (0, 0), *sides))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (span, span), (2, 3))[:, :, ::tile, ::tile]
    to_points, from_points = _winograd_transforms(tile)
    values = (to_points @ patches @ to_points.T).transpose(5, 4, 0, 2, 3, 1)
    products = values.reshape(span, span, -1, input.shape[1]) @ matrices.reshape(span, span, -1, features)
    tiles = from_points @ products.reshape(*values.shape[:5], features).transpose(2, 5, 3, 4, 1, 0) @ from_points.T
    sums = tiles.swapaxes(3, 4).reshape(len(input), features, tiles.shape[2] * tile, -1)[:, :, :height, :width]
    return epilogue(sums, 1, bias, residual, min, max, 0).astype(input.dtype)


@reference("pteron::fused_max_pool.out")
def fused_max_pool(
    input: Array, kernel_size: Sequence[int], stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]
) -> Array:
    windows = _Windows(input, kernel_size, stride, padding, dilation)
    windows.outputs()
    largest = windows.start(input.shape[1], -np.inf)
    for _, inside, seen in windows.taps():
        largest[inside] = np.maximum(largest[inside], seen)
    return largest.astype(input.dtype)


@reference("pteron::fused_avg_pool.out")
def fused_avg_pool(
    input: Array, kernel_size: Sequence[int], stride: Sequence[int], padding: Sequence[int], divisor: int
) -> Array:
    require(0 <= divisor < _LIMIT, "divisor", "must lie in [0, 2^31)")
    windows = _Windows(input, kernel_size, stride, padding, [1] * (input.ndim - 2))
    windows.outputs()
    sums, counts = windows.start(input.shape[1], 0.0), windows.start(1, 0.0)
    for _, inside, seen in windows.taps():
        sums[inside] += seen
        counts[inside] += 1
    return np.asarray(sums / (divisor or counts), input.dtype)

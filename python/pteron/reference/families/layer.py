"""The fused float32 layers that the optimizer makes. The padding takes no part in a window."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.panels import LAYOUT, Activation
from ..checks import require_indices
from ..promotion import widen
from ..registry import reference, require
from .layer_parts import SIZE_LIMIT, Windows, epilogue, group_sizes, require_alike, tap_matrices, unpacked_matrices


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
    require(0 <= features < SIZE_LIMIT, "features", "must lie in [0, 2^31)")
    sums = widen(input) @ unpacked_matrices(weight, layout, panel, 1, input.shape[-1], features)[0]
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
    require(0 <= features < SIZE_LIMIT, "features", "must lie in [0, 2^31)")
    require_alike(input, weight=weight, bias=bias, residual=residual)
    windows = Windows(input, kernel_size, stride, padding, dilation)
    windows.outputs()
    depth, channels = group_sizes(input, features, groups)
    matrices = tap_matrices(weight, layout, panel, groups, prod(kernel_size), depth, channels)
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


@reference("pteron::fused_max_pool.out")
def fused_max_pool(
    input: Array, kernel_size: Sequence[int], stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]
) -> Array:
    windows = Windows(input, kernel_size, stride, padding, dilation)
    windows.outputs()
    largest = windows.start(input.shape[1], -np.inf)
    for _, inside, seen in windows.taps():
        largest[inside] = np.maximum(largest[inside], seen)
    return largest.astype(input.dtype)


@reference("pteron::fused_avg_pool.out")
def fused_avg_pool(
    input: Array, kernel_size: Sequence[int], stride: Sequence[int], padding: Sequence[int], divisor: int
) -> Array:
    require(0 <= divisor < SIZE_LIMIT, "divisor", "must lie in [0, 2^31)")
    windows = Windows(input, kernel_size, stride, padding, [1] * (input.ndim - 2))
    windows.outputs()
    sums, counts = windows.start(input.shape[1], 0.0), windows.start(1, 0.0)
    for _, inside, seen in windows.taps():
        sums[inside] += seen
        counts[inside] += 1
    return np.asarray(sums / (divisor or counts), input.dtype)

"""Max and average pooling, fixed and adaptive, and their gradients."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np

from ...dtypes import Array, kind
from ..checks import require_dtype, require_kind, require_shape
from ..promotion import INT64, cast, widen
from ..registry import reference, require

Ints = Sequence[int]


@dataclass(frozen=True)
class Axis:
    """The windows along one dimension, with an entry for each output."""

    first: Array  # the first position that is not padding
    count: Array  # of positions inside the input
    padded: Array  # the same, with the padding
    dilation: int = 1


def _per_axis(values: Ints, argument: str, dims: int, least: int) -> list[int]:
    require(len(values) in (1, dims), argument, f"must have 1 or {dims} items")
    require(all(least <= value < 2**31 for value in values), argument, f"must be from {least} to 2^31 - 1")
    return list(values) * (dims // len(values))


def _require_image(x: Array, argument: str, dims: int, filled_from: int) -> None:
    require(x.ndim in (dims + 1, dims + 2), argument, f"must have {dims + 1} or {dims + 2} dimensions")
    require(all(x.shape[filled_from:]), argument, "has an empty dimension")


def fixed_windows(
    x: Array, dims: int, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool
) -> list[Axis]:
    _require_image(x, "self", dims, -dims - 1)
    settings = (
        _per_axis(kernel, "kernel_size", dims, 1),
        _per_axis(stride or kernel, "stride", dims, 1),
        _per_axis(padding, "padding", dims, 0),
        _per_axis(dilation, "dilation", dims, 1),
    )
    axes = []
    for size, taps, step, pad, gap in zip(x.shape[-dims:], *settings, strict=True):
        require(pad <= taps // 2, "padding", "must be at most half of the kernel size")
        outputs = (size + 2 * pad - gap * (taps - 1) - 1 + ceil * (step - 1)) // step + 1
        outputs -= ceil and (outputs - 1) * step >= size + pad
        require(outputs > 0, "kernel_size", "is larger than the padded input")
        start = np.arange(outputs) * step - pad
        first = np.where(start < 0, start % gap, start)
        end = np.minimum(start + gap * (taps - 1) + 1, size + pad)
        count = np.maximum(-((first - np.minimum(end, size)) // gap), 0)
        axes.append(Axis(first, count, end - start, gap))
    return axes


def _adaptive(sizes: Ints, output_size: Ints) -> list[Axis]:
    require(len(output_size) == len(sizes), "output_size", f"must have {len(sizes)} items")
    require(min(output_size) >= 0, "output_size", "must not be negative")
    require(max(*output_size, math.prod(output_size)) < 2**31, "output_size", "is too large")
    axes = []
    for size, outputs in zip(sizes, output_size, strict=True):
        edges = np.arange(outputs + 1) * size
        first = edges[:-1] // outputs
        count = -(-edges[1:] // outputs) - first
        axes.append(Axis(first, count, count))
    return axes


def pooled_shape(x: Array, axes: list[Axis]) -> tuple[int, ...]:
    return (*x.shape[: -len(axes)], *(len(axis.first) for axis in axes))


def window_taps(axes: list[Axis]) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """For each place in a window, in row-major order: the outputs that have it, and the inputs that they read."""
    for tap in product(*(range(axis.count.max(initial=0)) for axis in axes)):
        outputs = [np.flatnonzero(axis.count > k) for axis, k in zip(axes, tap, strict=True)]
        inputs = [axis.first[at] + k * axis.dilation for axis, k, at in zip(axes, tap, outputs, strict=True)]
        yield (..., *np.ix_(*outputs)), (..., *np.ix_(*inputs))


def _flat(positions: Sequence[Array], sizes: Ints) -> Array:
    return np.asarray(sum(at * math.prod(sizes[dim + 1 :]) for dim, at in enumerate(positions)))


def _maximum(x: Array, axes: list[Axis]) -> tuple[Array, Array]:
    """The first of equal maxima wins, and the last NaN."""
    shape, sizes, wide = pooled_shape(x, axes), x.shape[-len(axes) :], widen(x)
    best = np.full(shape, np.iinfo(x.dtype).min if kind(x.dtype) == "integer" else -np.inf, wide.dtype)
    indices = np.zeros(shape, INT64) + _flat(np.ix_(*(axis.first for axis in axes)), sizes)
    for outputs, inputs in window_taps(axes):
        wins = (wide[inputs] > best[outputs]) | np.isnan(wide[inputs])
        best[outputs] = np.where(wins, wide[inputs], best[outputs])
        indices[outputs] = np.where(wins, _flat(inputs[1:], sizes), indices[outputs])
    return cast(best, x.dtype), indices


def _divide(values: Array, axes: list[Axis], include_pad: bool, override: int | None) -> Array:
    """Divide by the size of each window. Integers round toward zero."""
    require(override != 0, "divisor_override", "must not be zero")
    counts = reduce(np.multiply.outer, (axis.padded if include_pad else axis.count for axis in axes))
    divisor = counts if override is None else override
    return np.asarray((values - np.fmod(values, divisor)) // divisor if values.dtype == INT64 else values / divisor)


def _average(x: Array, axes: list[Axis], include_pad: bool = True, override: int | None = None) -> Array:
    sums = widen(x)
    for dim, axis in enumerate(axes, x.ndim - len(axes)):
        lines = np.moveaxis(sums, dim, 0)
        sums = np.zeros((len(axis.first), *lines.shape[1:]), lines.dtype)
        for output, (first, count) in enumerate(zip(axis.first, axis.count, strict=True)):
            sums[output] += lines[first : first + count].sum(0)
        sums = np.moveaxis(sums, 0, dim)
    return cast(_divide(sums, axes, include_pad, override), x.dtype)


def _spread(grad: Array, x: Array, axes: list[Axis], include_pad: bool = True, override: int | None = None) -> Array:
    _require_gradient(grad, x, axes)
    shares = _divide(widen(grad), axes, include_pad, override)
    sums = np.zeros(x.shape, shares.dtype)
    for outputs, inputs in window_taps(axes):
        np.add.at(sums, inputs, shares[outputs])
    return cast(sums, x.dtype)


def _require_gradient(grad: Array, x: Array, axes: list[Axis]) -> None:
    require_dtype(grad, "grad_output", x)
    require_shape(grad, "grad_output", pooled_shape(x, axes))


def max_pool(
    dims: int, x: Array, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool
) -> tuple[Array, Array]:
    require_kind(x, "self", "integer", "floating")
    return _maximum(x, fixed_windows(x, dims, kernel, stride, padding, dilation, ceil))


def adaptive_max_pool(dims: int, x: Array, output_size: Ints) -> tuple[Array, Array]:
    require_kind(x, "self", "floating")
    _require_image(x, "self", dims, 1)
    return _maximum(x, _adaptive(x.shape[-dims:], output_size))


def adaptive_avg_pool(dims: int, x: Array, output_size: Ints) -> Array:
    require_kind(x, "self", "floating")
    _require_image(x, "self", dims, -2 if dims == 2 else 1)
    return _average(x, _adaptive(x.shape[-dims:], output_size))


for _dims in (2, 3):
    reference(f"aten::max_pool{_dims}d_with_indices.out")(partial(max_pool, _dims))
    reference(f"aten::adaptive_max_pool{_dims}d.out")(partial(adaptive_max_pool, _dims))
    reference(f"aten::_adaptive_avg_pool{_dims}d.out")(partial(adaptive_avg_pool, _dims))


def _average_windows(x: Array, dims: int, kernel: Ints, stride: Ints, padding: Ints, ceil: bool) -> list[Axis]:
    if x.dtype != INT64:
        require_kind(x, "self", "floating")
    return fixed_windows(x, dims, kernel, stride, padding, [1], ceil)


@reference("aten::avg_pool2d.out")
def avg_pool2d(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, include_pad: bool, override: int | None
) -> Array:
    return _average(x, _average_windows(x, 2, kernel, stride, padding, ceil), include_pad, override)


@reference("aten::avg_pool3d.out")
def avg_pool3d(
    x: Array, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, include_pad: bool, override: int | None
) -> Array:
    require(x.itemsize > 2, "self", f"is {x.dtype}, which this operator does not take")
    axes = _average_windows(x, 3, kernel, stride, padding, ceil)
    require(np.less_equal(kernel, x.shape[-3:]).all(), "kernel_size", "is larger than the input")
    return _average(x, axes, include_pad, override)


@reference("aten::avg_pool2d_backward.grad_input")
def avg_pool2d_backward(
    grad: Array, x: Array, kernel: Ints, stride: Ints, pad: Ints, ceil: bool, include_pad: bool, override: int | None
) -> Array:
    return _spread(grad, x, _average_windows(x, 2, kernel, stride, pad, ceil), include_pad, override)


@reference("aten::_adaptive_avg_pool2d_backward.out")
def adaptive_avg_pool2d_backward(grad: Array, x: Array) -> Array:
    require_kind(x, "self", "floating")
    _require_image(grad, "grad_output", 2, 1)
    require(x.ndim == grad.ndim, "self", f"must have {grad.ndim} dimensions")
    return _spread(grad, x, _adaptive(x.shape[-2:], grad.shape[-2:]))


@reference("aten::max_pool2d_with_indices_backward.grad_input")
def max_pool2d_backward(
    grad: Array, x: Array, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, indices: Array
) -> Array:
    require_kind(x, "self", "floating")
    _require_gradient(grad, x, fixed_windows(x, 2, kernel, stride, padding, dilation, ceil))
    require(indices.dtype == INT64, "indices", "must be int64")
    require_shape(indices, "indices", grad.shape)
    area = math.prod(x.shape[-2:])
    require(((indices >= -1) & (indices < area)).all(), "indices", "holds a position outside the input")
    planes = np.arange(0, x.size, area).reshape(*x.shape[:-2], 1, 1)
    used = indices != -1  # PyTorch's mark for a window with no maximum
    return cast(np.bincount((planes + indices)[used], widen(grad)[used], x.size).reshape(x.shape), x.dtype)

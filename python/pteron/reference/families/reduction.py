"""Sums, products, extremes and variances over a set of dimensions."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np

from ...dtypes import Array, Number, kind
from ..checks import require_kind, wrap_dims
from ..promotion import BOOL, INT64, cast, dtype_argument, level, widen
from ..registry import reference, require

Dims = Sequence[int] | int | None
REAL_KINDS = ("bool", "integer", "floating")


def axes_of(x: Array, dim: Dims) -> tuple[int, ...]:
    """The axes to reduce. None and the empty list both mean all."""
    axes = wrap_dims([dim] if isinstance(dim, int) else dim or [], x.ndim)
    return axes if axes and x.ndim else tuple(range(x.ndim))


def group_size(x: Array, axes: Sequence[int]) -> int:
    return prod(x.shape[axis] for axis in axes)


def accumulated(x: Array, dtype: int | None) -> Array:
    """The input of a sum or a product, in the dtype of its result."""
    return cast(x, dtype_argument(dtype, x.dtype if level(x.dtype) >= 2 else INT64))


def moments(x: Array, axes: tuple[int, ...], correction: float = 0) -> tuple[Array, Array]:
    """The mean and the variance, in float64 and with the axes kept."""
    size = group_size(x, axes)
    mean = widen(x).sum(axes, keepdims=True) / size
    squares = np.square(widen(x) - mean).sum(axes, keepdims=True)
    return np.asarray(mean), np.asarray(squares / (max(size - correction, 0) if size else 0))


@reference("aten::sum.IntList_out")
def sum_dims(x: Array, dim: Dims, keepdim: bool, dtype: int | None) -> Array:
    axes, x = axes_of(x, dim), accumulated(x, dtype)
    return cast(widen(x).sum(axes, keepdims=keepdim, initial=0), x.dtype)


@reference("aten::prod.int_out")
def prod_dim(x: Array, dim: Dims, keepdim: bool, dtype: int | None) -> Array:
    axes, x = axes_of(x, dim), accumulated(x, dtype)
    return cast(widen(x).prod(axes, keepdims=keepdim), x.dtype)


@reference("aten::prod.out")
def prod_all(x: Array, dtype: int | None) -> Array:
    return prod_dim(x, None, False, dtype)


@reference("aten::mean.out")
def mean_dims(x: Array, dim: Dims, keepdim: bool, dtype: int | None) -> Array:
    axes, result = axes_of(x, dim), dtype_argument(dtype, x.dtype)
    require(level(result) >= 2, "self" if dtype is None else "dtype", "must be floating or complex")
    terms = widen(cast(x, result if result.itemsize > 2 else np.dtype(np.float32)))
    total = np.array(terms.sum(axes, keepdims=keepdim, initial=0))
    total.real /= group_size(x, axes)
    if kind(result) == "complex":
        total.imag /= group_size(x, axes)
    return cast(total, result)


@reference("aten::mean.dtype_out")
def mean_all(x: Array, dtype: int | None) -> Array:
    return mean_dims(x, None, False, dtype)


@reference("aten::any.out", "aten::any.dims_out", "aten::any.all_out")
def any_dims(x: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    nothing = dim is not None and not isinstance(dim, int) and not dim
    found = np.any(widen(x) != 0, () if nothing else axes_of(x, dim), keepdims=keepdim)
    return np.asarray(found).astype(x.dtype if x.dtype == np.uint8 else BOOL)


def filled_axes(x: Array, dim: Dims, kinds: Sequence[str] = REAL_KINDS) -> tuple[int, ...]:
    require_kind(x, "self", *kinds)
    axes = axes_of(x, dim)
    require(group_size(x, axes), "self", "is empty along a reduced dimension")
    return axes


def extreme(pick: Callable[..., Array], x: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    return cast(pick(widen(x), filled_axes(x, dim), keepdims=keepdim), x.dtype)


def position(pick: Callable[..., Array], x: Array, dim: int | None, keepdim: bool) -> Array:
    axes = filled_axes(x, dim, REAL_KINDS[1:])
    return np.asarray(pick(widen(x), axes[0] if len(axes) == 1 else None, keepdims=keepdim), INT64)


def extreme_and_position(pick: Callable[..., Array], x: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
    axes = filled_axes(x, dim)
    if not axes:
        return x, np.zeros((), INT64)
    indices = pick(widen(x), axes[0], keepdims=True).astype(INT64)
    values = np.take_along_axis(x, indices, axes[0])
    return (values, indices) if keepdim else (values.squeeze(axes), indices.squeeze(axes))


reference("aten::amax.out", "aten::max.unary_out")(partial(extreme, np.max))
reference("aten::amin.out", "aten::min.unary_out")(partial(extreme, np.min))
reference("aten::argmax.out")(partial(position, np.argmax))
reference("aten::argmin.out")(partial(position, np.argmin))
reference("aten::max.dim_max")(partial(extreme_and_position, np.argmax))
reference("aten::min.dim_min")(partial(extreme_and_position, np.argmin))


@reference("aten::var_mean.correction_out")
def var_mean(x: Array, dim: Dims, correction: Number | None, keepdim: bool) -> tuple[Array, Array]:
    require_kind(x, "self", "floating")
    axes = axes_of(x, dim)
    mean, variance = moments(x, axes, 1 if correction is None else correction)
    dropped = () if keepdim else axes
    return cast(variance.squeeze(dropped), x.dtype), cast(mean.squeeze(dropped), x.dtype)


@reference("aten::var.correction_out", "aten::var.out")
def var(x: Array, dim: Dims, correction: Number | None, keepdim: bool) -> Array:
    return var_mean(x, dim, correction, keepdim)[0]

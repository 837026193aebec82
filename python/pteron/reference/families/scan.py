"""Running sums, products and extremes along one dimension."""

from functools import partial

import numpy as np

from ...dtypes import Array, kind
from ..checks import require_kind, wrap_dim
from ..promotion import INT64, cast, widen
from ..registry import reference, require
from .reduction import REAL_KINDS, accumulated


def _scan(step: np.ufunc, x: Array, dim: int) -> Array:
    running = step.accumulate(np.atleast_1d(widen(x)), wrap_dim(dim, x.ndim))
    return cast(running.reshape(x.shape), x.dtype)


def _terms(x: Array, dtype: int | None) -> Array:
    require_kind(x, "self", *REAL_KINDS)
    terms = accumulated(x, dtype)
    require(kind(terms.dtype) in ("integer", "floating"), "dtype", "must be an integer or floating dtype")
    return terms


@reference("aten::cumsum.out")
def cumsum(x: Array, dim: int, dtype: int | None) -> Array:
    terms = _terms(x, dtype)
    return _scan(np.add, cast(widen(terms) + 0, terms.dtype), dim)  # sums start from +0


@reference("aten::cumprod.out")
def cumprod(x: Array, dim: int, dtype: int | None) -> Array:
    return _scan(np.multiply, _terms(x, dtype), dim)


@reference("aten::logcumsumexp.out")
def logcumsumexp(x: Array, dim: int) -> Array:
    require_kind(x, "self", "floating")
    return _scan(np.logaddexp, x, dim)


def running_extreme(step: np.ufunc, x: Array, dim: int) -> tuple[Array, Array]:
    """Of equal elements the last one wins, and so does each NaN."""
    require_kind(x, "self", *REAL_KINDS)
    axis, lanes = wrap_dim(dim, x.ndim), np.atleast_1d(widen(x))
    wins = (lanes == step.accumulate(lanes, axis)) | np.isnan(lanes)
    indices = np.maximum.accumulate(np.indices(lanes.shape, INT64)[axis] * wins, axis)
    return cast(np.take_along_axis(lanes, indices, axis).reshape(x.shape), x.dtype), indices.reshape(x.shape)


reference("aten::cummax.out")(partial(running_extreme, np.maximum))
reference("aten::cummin.out")(partial(running_extreme, np.minimum))

"""Sorting, order statistics, binary search and histograms. NaN is the largest value, and ties keep their order."""

import math

import numpy as np

from ...dtypes import Array, Number
from ..checks import require_indices, require_kind, require_shape, wrap_dim
from ..promotion import BOOL, INT64, cast, result_type, widen
from ..registry import reference, require


def _order(lanes: Array, dim: int, descending: bool = False) -> Array:
    if not descending:
        return np.argsort(widen(lanes), axis=dim, kind="stable")
    return np.asarray(lanes.shape[dim] - 1 - np.flip(_order(np.flip(lanes, dim), dim), dim))


@reference("aten::sort.values")
def sort(self: Array, dim: int, descending: bool) -> tuple[Array, Array]:
    require_kind(self, "self", "bool", "integer", "floating")
    dim, lanes = wrap_dim(dim, self.ndim), np.atleast_1d(self)
    order = _order(lanes, dim, descending)
    return np.take_along_axis(lanes, order, dim).reshape(self.shape), order.reshape(self.shape)


@reference("aten::sort.values_stable")
def sort_stable(self: Array, stable: bool | None, dim: int, descending: bool) -> tuple[Array, Array]:
    return sort(self, dim, descending)


def _lanes(self: Array, dim: int) -> tuple[Array, int]:
    require_kind(self, "self", "integer", "floating")
    return np.atleast_1d(self), wrap_dim(dim, self.ndim)


@reference("aten::topk.values")
def topk(self: Array, k: int, dim: int, largest: bool, sorted: bool) -> tuple[Array, Array]:
    lanes, dim = _lanes(self, dim)
    require(0 <= k <= lanes.shape[dim], "k", f"is {k}, but there are {lanes.shape[dim]} elements")
    values, indices = sort(self, dim, largest)
    return (values.take(range(k), dim), indices.take(range(k), dim)) if self.ndim else (values, indices)


def _pick(self: Array, dim: int, ranks: Array | int, keepdim: bool) -> tuple[Array, Array]:
    """The element of each lane that has the given rank, and its index."""
    lanes = np.atleast_1d(self)
    kept = (*lanes.shape[:dim], 1, *lanes.shape[dim + 1 :])
    shape = kept if keepdim and self.ndim else kept[:dim] + kept[dim + 1 :]
    indices = np.take_along_axis(_order(lanes, dim), np.broadcast_to(ranks, kept), dim)
    return np.take_along_axis(lanes, indices, dim).reshape(shape), indices.reshape(shape)


@reference("aten::kthvalue.values")
def kthvalue(self: Array, k: int, dim: int, keepdim: bool) -> tuple[Array, Array]:
    lanes, dim = _lanes(self, dim)
    require(lanes.shape[dim], "self", f"is empty in dimension {dim}")
    require(1 <= k <= lanes.shape[dim], "k", f"is {k}, but there are {lanes.shape[dim]} elements")
    return _pick(self, dim, k - 1, keepdim)


def _median(self: Array, dim: int, keepdim: bool, skip_nan: bool) -> tuple[Array, Array]:
    lanes, dim = _lanes(self, dim)
    size = lanes.shape[dim]
    require(size, "self", f"is empty in dimension {dim}")
    numbers = (~np.isnan(widen(lanes))).sum(axis=dim, keepdims=True)
    if skip_nan:
        return _pick(self, dim, (np.where(numbers, numbers, size) - 1) // 2, keepdim)
    return _pick(self, dim, np.where(numbers < size, numbers, (size - 1) // 2), keepdim)


@reference("aten::median.dim_values")
def median_dim(self: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
    return _median(self, dim, keepdim, skip_nan=False)


@reference("aten::nanmedian.dim_values")
def nanmedian_dim(self: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
    return _median(self, dim, keepdim, skip_nan=True)


@reference("aten::nanmedian.out")
def nanmedian(self: Array) -> Array:
    require_kind(self, "self", "integer", "floating")
    if self.size:
        return nanmedian_dim(self.ravel(), 0, keepdim=False)[0]
    return cast(math.nan, self.dtype)


def _bisect(edges: Array, values: Array, right: bool) -> Array:
    """Search along the last dimension. np.searchsorted would differ from PyTorch on NaN and on unsorted edges."""
    low, high = np.zeros(values.shape, INT64), np.full(values.shape, edges.shape[-1])
    while (active := low < high).any():
        middle = (low + high) // 2
        edge = np.take_along_axis(edges, np.where(active, middle, 0), -1)
        before = edge > values if right else edge >= values
        low, high = np.where(active & ~before, middle + 1, low), np.where(active & before, middle, high)
    return low


def _search(edges: Array, argument: str, self: Array, out_int32: bool, right: bool) -> Array:
    require_kind(edges, argument, "bool", "integer", "floating")
    require_kind(self, "self", "bool", "integer", "floating")
    common = result_type(edges, self)
    require(common != BOOL, "self", "is bool, which this operator does not take")
    values = self.ravel() if edges.ndim == 1 else self
    found = _bisect(widen(cast(edges, common)), widen(cast(values, common)), right)
    return found.reshape(self.shape).astype(np.int32 if out_int32 else INT64)


@reference("aten::searchsorted.Tensor_out")
def searchsorted(
    sorted_sequence: Array, self: Array, out_int32: bool, right: bool, side: str | None, sorter: Array | None
) -> Array:
    require(side in (None, "right") or (side == "left" and not right), "side", "must be left or right, as `right` is")
    require(sorted_sequence.ndim, "sorted_sequence", "must have a dimension")
    batch = sorted_sequence.shape[:-1]
    require(not batch or self.shape[:-1] == batch, "self", f"must start with the sizes {list(batch)}")
    if sorter is not None:
        require(sorter.dtype == INT64, "sorter", "must be int64")
        require_shape(sorter, "sorter", sorted_sequence.shape)
        require_indices(sorter, "sorter", 0, sorter.shape[-1])
        sorted_sequence = np.take_along_axis(sorted_sequence, sorter, -1)
    return _search(sorted_sequence, "sorted_sequence", self, out_int32, right or side == "right")


@reference("aten::bucketize.Tensor_out")
def bucketize(self: Array, boundaries: Array, out_int32: bool, right: bool) -> Array:
    require(boundaries.ndim == 1, "boundaries", "must be a vector")
    return _search(boundaries, "boundaries", self, out_int32, right)


@reference("aten::histc.out")
def histc(self: Array, bins: int, min: Number, max: Number) -> Array:
    require_kind(self, "self", "floating")
    require(0 < bins < 2**31, "bins", "must be positive")
    from_data = min == max and self.size
    ends = np.array([widen(self).min(), widen(self).max()] if from_data else [min, max], np.float64)
    if ends[0] == ends[1]:
        ends += (-1, 1)
    low, high = ends.astype(self.dtype)
    require(np.isfinite(low), "self" if from_data else "min", "gives a range that is not finite")
    require(np.isfinite(high), "self" if from_data else "max", "gives a range that is not finite")
    require(ends[0] <= ends[1], "max", "must be larger than min")
    inside = self[(self >= low) & (self <= high)]
    # Rounding decides the bin of a value near an edge, so this is PyTorch's formula in the input's own dtype.
    places = widen((inside - low) * cast(bins, self.dtype) / (high - low))
    exact = (widen(inside) / 2 - float(low) / 2) / (float(high) / 2 - float(low) / 2) * bins
    places = np.where(np.isfinite(places) & np.isfinite(high - low), places, np.nan_to_num(exact, nan=bins // 2))
    return cast(np.bincount(np.minimum(places, bins - 1).astype(INT64), minlength=bins), self.dtype)

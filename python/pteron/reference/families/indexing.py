"""Reading and writing elements by index or mask. Of several writes to one element, the last wins."""

import math
from collections.abc import Sequence

import numpy as np

from ...dtypes import Array, Number, kind
from ..checks import (
    broadcast_shape,
    require_dtype,
    require_fits,
    require_indices,
    require_kind,
    require_shape,
    wrap_dim,
)
from ..promotion import BOOL, INT64, cast, widen
from ..registry import reference, require

_COMBINE = {"sum": np.add, "mean": np.add, "prod": np.multiply, "amax": np.maximum, "amin": np.minimum}
_LEGACY_NAMES = {"add": "sum", "multiply": "prod"}


def _is_mask(index: Array) -> bool:
    return index.dtype in (BOOL, np.uint8)


def _subscript(self: Array, indices: Sequence[Array | None]) -> tuple[Array | slice, ...]:
    """The NumPy subscript that means the same, once it is known to be sound."""
    require(any(index is not None for index in indices), "indices", "must hold a tensor")
    spans = [index.ndim if index is not None and _is_mask(index) else 1 for index in indices]
    require(max(len(spans), sum(spans)) <= self.ndim, "indices", f"are too many for {self.ndim} dimensions")
    key: list[Array | slice] = []
    shape: tuple[int, ...] = ()
    bounded, sliced = [], list(self.shape[sum(spans) :])
    for position, index in enumerate(indices):
        dim = sum(spans[:position])
        if index is None:
            key.append(slice(None))
            sliced.append(self.shape[dim])
            continue
        if _is_mask(index):
            require_shape(index, "indices", self.shape[dim : dim + index.ndim])
            key.append(index != 0)
            extent: tuple[int, ...] = (int(np.count_nonzero(index)),)
        else:
            require_indices(index, "indices")
            bounded.append((position, index, self.shape[dim]))
            key.append(index)
            extent = index.shape
        shape = broadcast_shape(self=np.broadcast_to(0, shape), indices=np.broadcast_to(0, extent))
    for position, index, size in bounded:
        if math.prod(shape) and (math.prod(sliced) or not size):
            require_indices(index, "indices", -size, size)
        else:  # PyTorch does not look at an index that selects nothing.
            key[position] = np.zeros(shape, INT64)
    return tuple(key)


def _write(target: Array, positions: Array, values: Array, accumulate: bool) -> Array:
    """A copy of `target` with values written at flat positions."""
    # As in PyTorch, a 16-bit float is rounded after each addition.
    flat = widen(target).ravel() if accumulate and target.itemsize > 2 else target.flatten()
    if accumulate:
        np.add.at(flat, positions.ravel(), values.ravel())
    else:
        places, last = np.unique(positions.ravel()[::-1], return_index=True)
        flat[places] = values.ravel()[::-1][last]
    return flat.astype(target.dtype).reshape(target.shape)


def _positions(array: Array) -> Array:
    return np.arange(array.size).reshape(array.shape)


@reference("aten::index.Tensor_out")
def index(self: Array, indices: Sequence[Array | None]) -> Array:
    return np.array(self[_subscript(self, indices)])


@reference("aten::index_put.out", "aten::index_put_")
def index_put(self: Array, indices: Sequence[Array | None], values: Array, accumulate: bool) -> Array:
    positions = index(_positions(self), indices)
    given = [item for item in indices if item is not None]
    if values.size == 1 and not accumulate and len(given) == 1 and _is_mask(given[0]):
        values = cast(values, self.dtype).reshape(())  # PyTorch makes this a masked_fill.
    require_dtype(values, "values", self)
    fits = broadcast_shape(self=positions, values=values) == positions.shape
    require(fits, "values", f"does not broadcast to {list(positions.shape)}")
    return _write(self, positions, np.broadcast_to(values, positions.shape), accumulate)


@reference("aten::index_select.out")
def index_select(self: Array, dim: int, index: Array) -> Array:
    dim = wrap_dim(dim, self.ndim)
    require(index.ndim <= 1, "index", "must be a vector")
    require(self.ndim or index.size == 1, "index", "must have one element")
    require_indices(index, "index", 0, np.atleast_1d(self).shape[dim])
    return np.take(self, index.ravel(), dim) if self.ndim else self.copy()


@reference("aten::put.out")
def put(self: Array, index: Array, source: Array, accumulate: bool) -> Array:
    require(index.dtype == INT64, "index", "must be int64")
    require_dtype(source, "source", self)
    require(source.size == index.size, "source", f"must have {index.size} elements")
    require_indices(index, "index", -self.size, self.size)
    return _write(self, np.where(index < 0, index + self.size, index), source, accumulate)


def _along(self: Array, dim: int, index: Array) -> tuple[Array, ...]:
    """The coordinates in `self`, made at least 1-D, that each element of `index` names."""
    dim = wrap_dim(dim, self.ndim)
    self, index = np.atleast_1d(self, index)
    if not index.size:
        return (np.zeros(index.shape, INT64),) * self.ndim
    require(index.ndim == self.ndim, "index", f"must have {self.ndim} dimensions")
    fits = all(d == dim or size <= self.shape[d] for d, size in enumerate(index.shape))
    require(fits, "index", "is larger than self")
    require_indices(index, "index", 0, self.shape[dim])
    grids = np.ix_(*map(np.arange, index.shape))
    return (*grids[:dim], index, *grids[dim + 1 :])


@reference("aten::gather.out")
def gather(self: Array, dim: int, index: Array, sparse_grad: bool) -> Array:
    return np.atleast_1d(self)[_along(self, dim, index)].reshape(index.shape)


def _reduce(self: Array, positions: Array, values: Array, reduce: str, include_self: bool) -> Array:
    flat, positions, values = widen(self).ravel(), positions.ravel(), widen(values).ravel()
    counts = np.bincount(positions, minlength=self.size) + include_self
    if not include_self:
        flat[positions] = {"sum": 0, "mean": 0, "prod": 1}.get(reduce, values)
    _COMBINE[reduce].at(flat, positions, values)
    if reduce == "mean":
        counts = np.maximum(counts, 1)
        flat = cast(flat, self.dtype) // counts if kind(self.dtype) == "integer" else flat / counts
    return cast(flat, self.dtype).reshape(self.shape)


def _scatter(self: Array, dim: int, index: Array, src: Array, reduce: str | None, include_self: bool = True) -> Array:
    positions = np.atleast_1d(_positions(self))[_along(self, dim, index)]
    require_dtype(src, "src", self)
    if reduce not in (None, "sum"):
        require_kind(self, "self", "integer", "floating", *(() if reduce == "mean" else ("bool",)))
    if not index.size:
        return self.copy()
    src = np.atleast_1d(src)
    require(src.ndim == positions.ndim, "src", f"must have {positions.ndim} dimensions")
    values = src[tuple(slice(size) for size in positions.shape)]
    require(values.shape == positions.shape, "src", "is smaller than index")
    if reduce is None:
        return _write(self, positions, values, accumulate=False)
    return _reduce(self, positions, values, reduce, include_self)


@reference("aten::scatter.src_out", "aten::scatter.reduce_out")
def scatter(self: Array, dim: int, index: Array, src: Array, reduce: str | None = None) -> Array:
    require(reduce is None or reduce in _LEGACY_NAMES, "reduce", "must be add or multiply")
    return _scatter(self, dim, index, src, reduce and _LEGACY_NAMES[reduce])


@reference("aten::scatter.value_out", "aten::scatter.value_reduce_out")
def scatter_value(self: Array, dim: int, index: Array, value: Number, reduce: str | None = None) -> Array:
    if index.size:
        require_fits(value, "value", self.dtype)
    return scatter(self, dim, index, np.broadcast_to(cast(value, self.dtype), index.shape), reduce)


@reference("aten::scatter_add.out")
def scatter_add(self: Array, dim: int, index: Array, src: Array) -> Array:
    return _scatter(self, dim, index, src, "sum")


@reference("aten::scatter_reduce.two_out")
def scatter_reduce(self: Array, dim: int, index: Array, src: Array, reduce: str, include_self: bool) -> Array:
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    require(reduce in _COMBINE, "reduce", "must be sum, prod, mean, amax or amin")
    return _scatter(self, dim, index, src, reduce, include_self)


@reference("aten::index_reduce.out")
def index_reduce(self: Array, dim: int, index: Array, source: Array, reduce: str, include_self: bool) -> Array:
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    require(reduce in _COMBINE and reduce != "sum", "reduce", "must be prod, mean, amax or amin")
    require_kind(self, "self", "integer", "floating")
    positions = index_select(_positions(self), dim, index)
    require_dtype(source, "source", self)
    require_shape(source, "source", positions.shape)
    return _reduce(self, positions, source, reduce, include_self)


def _with_mask(self: Array, mask: Array) -> tuple[Array, Array]:
    require(mask.dtype == BOOL, "mask", "must be bool")
    shape = broadcast_shape(self=self, mask=mask)
    return np.broadcast_to(self, shape), np.broadcast_to(mask, shape)


@reference("aten::masked_select.out")
def masked_select(self: Array, mask: Array) -> Array:
    self, mask = _with_mask(self, mask)
    return self.ravel()[mask.ravel()]


@reference("aten::masked_scatter.out")
def masked_scatter(self: Array, mask: Array, source: Array) -> Array:
    self, mask = _with_mask(self, mask)
    positions = np.flatnonzero(mask)
    require_dtype(source, "source", self)
    require(source.size >= positions.size, "source", f"must have at least {positions.size} elements")
    return _write(self, positions, source.ravel()[: positions.size], accumulate=False)


@reference("aten::nonzero.out")
def nonzero(self: Array) -> Array:
    return np.argwhere(widen(self) != 0).astype(INT64)


@reference("aten::nonzero_static.out")
def nonzero_static(self: Array, size: int, fill_value: int) -> Array:
    require(0 <= size < 2**31, "size", f"is {size}, which is not a size")
    found = nonzero(self)[:size]
    return np.concatenate([found, np.full((size - len(found), self.ndim), fill_value, INT64)])


@reference("aten::repeat_interleave.Tensor_out")
def repeat_interleave(repeats: Array, output_size: int | None) -> Array:
    require(repeats.ndim == 1, "repeats", "must be a vector")
    require_indices(repeats, "repeats", 0, 2**31 - 1)
    total = int(repeats.sum())
    require(total < 2**31, "repeats", "add up to too many elements")
    require(output_size in (None, total) or not repeats.size, "output_size", f"must be {total}")
    return np.repeat(np.arange(repeats.size, dtype=repeats.dtype), repeats)

"""Copies of views. The index functions also serve the operators that write into such a view."""

import math

import numpy as np

from ...dtypes import BY_CODE, Array
from ..arguments import checked_shape
from ..checks import wrap_dim, wrap_dims
from ..registry import reference, require


def along(array: Array, dim: int, index: int | slice) -> Array:
    """A view, even where it has no dimensions."""
    key: tuple[int | slice, ...] = (*[slice(None)] * dim, index)
    return array[(*key, ...)]


def axis(self: Array, dim: int) -> int:
    """Like wrap_dim, for the operators that refuse a 0-D tensor."""
    require(self.ndim, "self", "must have at least one dimension")
    return wrap_dim(dim, self.ndim)


def selected(self: Array, dim: int, index: int) -> Array:
    dim = axis(self, dim)
    require(-self.shape[dim] <= index < self.shape[dim], "index", f"is {index}, but the size is {self.shape[dim]}")
    return along(self, dim, index)


def sliced(self: Array, dim: int, start: int | None, end: int | None, step: int) -> Array:
    dim = axis(self, dim)
    require(step > 0, "step", "must be positive")
    return along(self, dim, slice(start, end, step))


def diagonal(self: Array, offset: int, dim1: int, dim2: int) -> Array:
    dim1, dim2 = wrap_dim(dim1, self.ndim, "dim1"), wrap_dim(dim2, self.ndim, "dim2")
    require(dim1 != dim2, "dim2", "must differ from dim1")
    return np.diagonal(self, min(max(offset, -self.shape[dim1]), self.shape[dim2]), dim1, dim2)


@reference("aten::select_copy.int_out")
def select_copy(self: Array, dim: int, index: int) -> Array:
    return selected(self, dim, index).copy()


@reference("aten::slice_copy.Tensor_out")
def slice_copy(self: Array, dim: int, start: int | None, end: int | None, step: int) -> Array:
    return sliced(self, dim, start, end, step).copy()


@reference("aten::diagonal_copy.out")
def diagonal_copy(self: Array, offset: int, dim1: int, dim2: int) -> Array:
    return diagonal(self, offset, dim1, dim2).copy()


@reference("aten::narrow_copy.out")
def narrow_copy(self: Array, dim: int, start: int, length: int) -> Array:
    dim = axis(self, dim)
    size = self.shape[dim]
    require(-size <= start <= size, "start", f"is {start}, but the size is {size}")
    start += size if start < 0 else 0
    require(0 <= length <= size - start, "length", f"is {length}, but must lie in [0, {size - start}]")
    return along(self, dim, slice(start, start + length)).copy()


@reference("aten::as_strided_copy.out")
def as_strided_copy(self: Array, size: list[int], stride: list[int], storage_offset: int | None) -> Array:
    """Strides and the offset count elements of `self` as it lies in memory, as in PyTorch.

    So this is the one operator whose result depends on its input's dim order, which the array's strides give.
    """
    shape, offset = checked_shape(size), storage_offset or 0
    require(len(stride) == len(size), "stride", "must have as many items as size")
    require(min(stride, default=0) >= 0, "stride", "must not be negative")
    require(offset >= 0, "storage_offset", "must not be negative")
    if 0 in shape:
        return np.empty(shape, self.dtype)
    require(offset < self.size, "storage_offset", "is past the end of self")
    steps = [step if count > 1 else 0 for count, step in zip(shape, stride, strict=True)]
    reach = sum((count - 1) * step for count, step in zip(shape, steps, strict=True))
    require(offset + reach < self.size, "stride", "reaches past the end of self")
    offsets = sum(index * step for index, step in zip(np.indices(shape, sparse=True), steps, strict=True))
    return np.asarray(self.ravel("K")[offset + offsets])


@reference("aten::expand_copy.out")
def expand_copy(self: Array, size: list[int], _implicit: bool) -> Array:
    added = len(size) - self.ndim
    require(added >= 0, "size", "has fewer dimensions than self")
    kept = [old if new == -1 else new for old, new in zip(self.shape, size[added:], strict=True)]
    require(all(old in (1, new) for old, new in zip(self.shape, kept, strict=True)), "size", "does not fit self")
    return np.broadcast_to(self, checked_shape([*size[:added], *kept])).copy()


@reference("aten::permute_copy.out")
def permute_copy(self: Array, dims: list[int]) -> Array:
    require(len(dims) == self.ndim, "dims", f"must have {self.ndim} items")
    return self.transpose(wrap_dims(dims, self.ndim, "dims")).copy()


@reference("aten::transpose_copy.int_out")
def transpose_copy(self: Array, dim0: int, dim1: int) -> Array:
    dims = wrap_dim(dim0, self.ndim, "dim0"), wrap_dim(dim1, self.ndim, "dim1")
    return (self.swapaxes(*dims) if self.ndim else self).copy()


@reference("aten::t_copy.out")
def t_copy(self: Array) -> Array:
    require(self.ndim <= 2, "self", "must have at most 2 dimensions")
    return self.T.copy()


@reference("aten::squeeze_copy.dims_out")
def squeeze_dims(self: Array, dim: list[int]) -> Array:
    dims = wrap_dims(dim, self.ndim)
    return self.reshape([size for d, size in enumerate(self.shape) if size != 1 or d not in dims]).copy()


@reference("aten::squeeze_copy.dim_out")
def squeeze_dim(self: Array, dim: int) -> Array:
    return squeeze_dims(self, [dim])


@reference("aten::unsqueeze_copy.out")
def unsqueeze_copy(self: Array, dim: int) -> Array:
    checked_shape([1, *self.shape], "self")
    return np.expand_dims(self, wrap_dim(dim, self.ndim + 1)).copy()


@reference("aten::unfold_copy.out")
def unfold_copy(self: Array, dimension: int, size: int, step: int) -> Array:
    dim, source = wrap_dim(dimension, self.ndim, "dimension"), np.atleast_1d(self)
    checked_shape([1, *self.shape], "self")
    require(0 <= size <= source.shape[dim], "size", f"must lie in [0, {source.shape[dim]}]")
    require(step > 0, "step", "must be positive")
    if not self.ndim:
        return source[:size].copy()
    return along(np.lib.stride_tricks.sliding_window_view(self, size, dim), dim, slice(None, None, step)).copy()


@reference("aten::view_copy.out", "executorch_prim::et_view.default")
def view_copy(self: Array, size: list[int]) -> Array:
    require(size.count(-1) <= 1, "size", "has more than one -1")
    known = math.prod(checked_shape([1 if count == -1 else count for count in size]))
    fits = known > 0 and self.size % known == 0 if -1 in size else known == self.size
    require(fits, "size", f"does not fit {self.size} elements")
    return self.reshape(size).copy()


@reference("aten::view_copy.dtype_out")
def view_as_dtype(self: Array, code: int) -> Array:
    require(code in BY_CODE, "dtype", "is not a known dtype")
    dtype = BY_CODE[code]
    require(dtype != np.bool_ or self.dtype == np.bool_, "dtype", "is bool, which only some bytes are")
    shape = self.shape
    if dtype.itemsize != self.itemsize:
        require(self.ndim, "self", "must have a dimension, since the widths differ")
        count, rest = divmod(shape[-1] * self.itemsize, dtype.itemsize)
        require(not rest, "self", "has a last dimension that is no whole number of the new elements")
        shape = checked_shape([*shape[:-1], count], "self")
    return np.frombuffer(self.tobytes(), dtype).reshape(shape).copy()

"""Joining, splitting and reordering tensors, and writing into a part of one."""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate

import numpy as np

from ...dtypes import Array
from ..arguments import checked_shape
from ..checks import require_shape, wrap_dim, wrap_dims
from ..promotion import cast, promote
from ..registry import reference, require
from .view import along, axis, diagonal, selected, sliced


@reference("aten::cat.out")
def cat(tensors: list[Array], dim: int) -> Array:
    """A tensor of shape [0] joins with any other, though its dtype still counts."""
    require(tensors, "tensors", "is empty")
    require(all(tensor.ndim for tensor in tensors), "tensors", "has a 0-D tensor")
    dtype = reduce(promote, (tensor.dtype for tensor in tensors))
    parts = [tensor for tensor in tensors if tensor.shape != (0,)]
    if not parts:
        return np.empty(0, dtype)
    dim = wrap_dim(dim, parts[0].ndim)
    outlines = {(part.ndim, part.shape[:dim], part.shape[dim + 1 :]) for part in parts}
    require(len(outlines) == 1, "tensors", f"differ in shape outside dimension {dim}")
    return np.concatenate([part if part.dtype == dtype else cast(part, dtype) for part in parts], dim)


@reference("aten::stack.out")
def stack(tensors: list[Array], dim: int) -> Array:
    require(tensors, "tensors", "is empty")
    checked_shape([1, *tensors[0].shape], "tensors")
    dim = wrap_dim(dim, tensors[0].ndim + 1)
    require(len({tensor.shape for tensor in tensors}) == 1, "tensors", "differ in shape")
    return cat([np.expand_dims(tensor, dim) for tensor in tensors], dim)


@reference("aten::split_with_sizes_copy.out")
def split_with_sizes(self: Array, split_sizes: list[int], dim: int) -> list[Array]:
    dim = axis(self, dim)
    require(min(split_sizes, default=0) >= 0, "split_sizes", "must not be negative")
    require(sum(split_sizes) == self.shape[dim], "split_sizes", f"must add up to {self.shape[dim]}")
    ends = accumulate(split_sizes)
    return [along(self, dim, slice(end - size, end)).copy() for size, end in zip(split_sizes, ends, strict=True)]


@reference("aten::split_copy.Tensor_out")
def split(self: Array, split_size: int, dim: int) -> list[Array]:
    size = self.shape[axis(self, dim)]
    require(split_size >= min(size, 1), "split_size", "must be positive")
    sizes = [min(split_size, size - start) for start in range(0, size, split_size)] if size else [0]
    return split_with_sizes(self, sizes, dim)


@reference("aten::unbind_copy.int_out")
def unbind(self: Array, dim: int) -> list[Array]:
    return [selected(self, dim, index).copy() for index in range(self.shape[axis(self, dim)])]


def _scatter(self: Array, src: Array, part: Callable[[Array], Array]) -> Array:
    positions = part(np.arange(self.size).reshape(self.shape))
    require_shape(src, "src", positions.shape)
    result = self.flatten()
    result[positions] = cast(src, self.dtype)
    return result.reshape(self.shape)


@reference("aten::select_scatter.out")
def select_scatter(self: Array, src: Array, dim: int, index: int) -> Array:
    return _scatter(self, src, lambda whole: selected(whole, dim, index))


@reference("aten::slice_scatter.out")
def slice_scatter(self: Array, src: Array, dim: int, start: int | None, end: int | None, step: int) -> Array:
    return _scatter(self, src, lambda whole: sliced(whole, dim, start, end, step))


@reference("aten::diagonal_scatter.out")
def diagonal_scatter(self: Array, src: Array, offset: int, dim1: int, dim2: int) -> Array:
    return _scatter(self, src, lambda whole: diagonal(whole, offset, dim1, dim2))


@reference("aten::flip.out")
def flip(self: Array, dims: list[int]) -> Array:
    axes = wrap_dims(dims, self.ndim, "dims")
    return (np.flip(self, axes) if self.ndim else self).copy()


@reference("aten::roll.out")
def roll(self: Array, shifts: list[int], dims: list[int]) -> Array:
    require(len(shifts) == max(len(dims), 1), "shifts", "must have one item for each of dims")
    if not self.size:
        return self.copy()
    if not dims:
        return np.roll(self.ravel(), shifts[0] % self.size).reshape(self.shape)
    require(self.ndim, "dims", "is out of range for a 0-D tensor")
    for shift, dim in zip(shifts, dims, strict=True):
        self = np.roll(self, shift % self.shape[wrap_dim(dim, self.ndim, "dims")], dim)
    return self


@reference("aten::repeat.out")
def repeat(self: Array, repeats: list[int]) -> Array:
    require(len(repeats) >= self.ndim, "repeats", "has fewer items than self has dimensions")
    require(all(0 <= count < 2**31 for count in repeats), "repeats", "must lie in [0, 2^31)")
    sizes = (1,) * (len(repeats) - self.ndim) + self.shape
    shape = checked_shape([size * count for size, count in zip(sizes, repeats, strict=True)], "repeats")
    return np.empty(shape, self.dtype) if 0 in shape else np.tile(self, repeats)


@reference("aten::tril.out")
def tril(self: Array, diagonal: int) -> Array:
    require(self.ndim >= 2, "self", "must have at least 2 dimensions")
    rows, columns = np.arange(self.shape[-2])[:, None], np.arange(self.shape[-1])
    return np.where(columns - rows <= diagonal, self, np.zeros((), self.dtype))


def _check_pixels(self: Array, factor: int, argument: str) -> None:
    require(self.ndim >= 3, "self", "must have at least 3 dimensions")
    require(factor > 0 and factor**2 < 2**31, argument, "must lie in [1, 46340]")


@reference("aten::pixel_shuffle.out")
def pixel_shuffle(self: Array, factor: int) -> Array:
    _check_pixels(self, factor, "upscale_factor")
    *batch, channels, height, width = self.shape
    require(channels % factor**2 == 0, "self", f"must have a multiple of {factor**2} channels")
    shape = checked_shape([*batch, channels // factor**2, height * factor, width * factor], "upscale_factor")
    blocks = self.reshape(*shape[:-2], factor, factor, height, width)
    return np.moveaxis(blocks, (-4, -3), (-3, -1)).copy().reshape(shape)


@reference("aten::pixel_unshuffle.out")
def pixel_unshuffle(self: Array, factor: int) -> Array:
    _check_pixels(self, factor, "downscale_factor")
    *batch, channels, height, width = self.shape
    require(height % factor == width % factor == 0, "self", f"must have a height and a width that {factor} divides")
    shape = checked_shape([*batch, channels * factor**2, height // factor, width // factor], "downscale_factor")
    blocks = self.reshape(*batch, channels, shape[-2], factor, shape[-1], factor)
    return np.moveaxis(blocks, (-3, -1), (-4, -3)).copy().reshape(shape)

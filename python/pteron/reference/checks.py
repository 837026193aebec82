"""Argument checks that many references share."""

import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np

from ..dtypes import Array, DType, Number, kind
from ..errors import ArgumentError
from .registry import MOST_ELEMENTS, require


def wrap_dim(dim: int, rank: int, argument: str = "dim") -> int:
    """A dimension as a number from 0. A 0-D tensor takes 0 and -1."""
    count = max(rank, 1)
    require(-count <= dim < count, argument, f"is {dim}, which is out of range for {rank} dimensions")
    return dim % count


def wrap_dims(dims: Sequence[int], rank: int, argument: str = "dim") -> tuple[int, ...]:
    wrapped = tuple(wrap_dim(dim, rank, argument) for dim in dims)
    require(len(set(wrapped)) == len(wrapped), argument, "names a dimension twice")
    return wrapped


def require_kind(array: Array, argument: str, *kinds: str) -> None:
    require(kind(array.dtype) in kinds, argument, f"is {array.dtype}, which this operator does not take")


def require_dtype(array: Array, argument: str, like: Array) -> None:
    require(array.dtype == like.dtype, argument, f"is {array.dtype}, but must be {like.dtype}")


def require_shape(array: Array, argument: str, shape: Sequence[int]) -> None:
    require(array.shape == tuple(shape), argument, f"has shape {list(array.shape)}, but must have {list(shape)}")


def _largest(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]


def require_fits(number: Number, argument: str, dtype: DType) -> None:
    """The number converts without overflow. As in PyTorch, an unsigned dtype also takes its values negated."""
    if kind(dtype) == "integer":
        limits = np.iinfo(dtype)
        wraps = dtype.kind == "u" and not isinstance(number, float)
        most = float(limits.max) if isinstance(number, float) else limits.max
        fits = (-limits.max if wraps else limits.min) <= number <= most
    else:
        fits = kind(dtype) == "bool" or not _largest(dtype) < abs(number) < np.inf
    require(fits, argument, f"is {number}, which overflows {dtype}")


def broadcast_shape(**operands: Array | Number) -> tuple[int, ...]:
    """The shape that the operands broadcast to. The first one that does not fit takes the blame."""
    shape: tuple[int, ...] = ()
    for argument, operand in operands.items():
        try:
            shape = np.broadcast_shapes(shape, np.shape(operand))
        except ValueError:
            problem = f"has shape {list(np.shape(operand))}, which does not broadcast with {list(shape)}"
            raise ArgumentError(argument, problem) from None
        require(math.prod(shape) <= MOST_ELEMENTS.get(), argument, f"broadcasts to {list(shape)}, which is too large")
    return shape


def require_indices(array: Array, argument: str, low: int | None = None, end: int | None = None) -> None:
    """The array is int32 or int64 and, if bounds are given, its values lie in [low, end)."""
    require(array.dtype in (np.int32, np.int64), argument, f"is {array.dtype}, but must be int32 or int64")
    if low is not None and end is not None and array.size:
        for value in (int(array.min()), int(array.max())):
            require(low <= value < end, argument, f"holds {value}, which is out of range for size {end}")

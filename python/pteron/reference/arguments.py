"""Checks of the arguments that describe a new tensor: its size, its layout, and a value to fill it with."""

import math
from collections.abc import Sequence

import numpy as np

from ..dtypes import Array, DType, Number, kind
from .checks import require_fits
from .promotion import cast
from .registry import MOST_ELEMENTS, require

MAX_RANK = 16
CONTIGUOUS, PRESERVE, CHANNELS_LAST, CHANNELS_LAST_3D = range(4)


def checked_shape(sizes: Sequence[int], argument: str = "size") -> tuple[int, ...]:
    """A shape that a tensor can have."""
    require(len(sizes) <= MAX_RANK, argument, f"gives more than {MAX_RANK} dimensions")
    require(all(0 <= size < 2**31 for size in sizes), argument, f"gives the shape {list(sizes)}, which is not valid")
    require(math.prod(sizes) <= MOST_ELEMENTS.get(), argument, f"gives the shape {list(sizes)}, which is too large")
    return tuple(sizes)


def check_memory_format(memory_format: int | None, rank: int) -> None:
    ranks = {None: rank, CONTIGUOUS: rank, PRESERVE: rank, CHANNELS_LAST: 4, CHANNELS_LAST_3D: 5}
    require(ranks.get(memory_format) == rank, "memory_format", f"is no format for {rank} dimensions")


def check_dim_order(order: Sequence[int] | None, rank: int, argument: str = "dim_order") -> None:
    require(order is None or sorted(order) == list(range(rank)), argument, "must name each dimension once")


def filled(shape: Sequence[int], value: Number, dtype: DType, argument: str) -> Array:
    """An array of one value, which the dtype must hold. As in PyTorch, a lone 16-bit float may become infinite."""
    if not (math.prod(shape) == 1 and kind(dtype) == "floating" and dtype.itemsize == 2):
        require_fits(value, argument, dtype)
    return np.full(shape, cast(value, dtype), dtype)

"""Copies that may change the dtype or the dim order. Arrays are in logical order, so only the dtype shows here."""

import numpy as np

from ...dtypes import Array, DType
from ..arguments import check_dim_order, check_memory_format
from ..checks import broadcast_shape
from ..promotion import cast
from ..registry import reference, require


def _converted(self: Array, dtype: DType | None) -> Array:
    return self.copy() if dtype is None or dtype == self.dtype else cast(self, dtype)


@reference(
    "aten::alias_copy.out",
    "aten::detach_copy.out",
    "aten::lift_fresh_copy.out",
    "et_copy::_d2h_copy.out",
    "et_copy::_h2d_copy.out",
)
def identity(self: Array) -> Array:
    return self.copy()


@reference("aten::clone.out")
def clone(self: Array, memory_format: int | None) -> Array:
    return to_copy(self, False, memory_format, None)


@reference("aten::_to_copy.out")
def to_copy(self: Array, _non_blocking: bool, memory_format: int | None, dtype: DType | None) -> Array:
    check_memory_format(memory_format, self.ndim)
    return _converted(self, dtype)


@reference("dim_order_ops::_to_dim_order_copy.out", "dim_order_ops::_clone_dim_order.out")
def to_dim_order_copy(
    self: Array, _non_blocking: bool, dim_order: list[int] | None, dtype: DType | None = None
) -> Array:
    check_dim_order(dim_order, self.ndim)
    return _converted(self, dtype)


@reference("aten::copy.out", "aten::copy_")
def copy(self: Array, src: Array, _non_blocking: bool) -> Array:
    require(broadcast_shape(self=self, src=src) == self.shape, "src", f"does not broadcast to {list(self.shape)}")
    return _converted(np.broadcast_to(src, self.shape), self.dtype)

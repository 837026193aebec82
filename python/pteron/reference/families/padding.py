"""Padding. A list gives the amounts before and after each dimension, last one first. Negative amounts crop."""

from functools import partial

import numpy as np

from ...dtypes import Array, Number
from ..arguments import checked_shape, filled
from ..checks import require_kind
from ..registry import reference, require
from .view import along


def _amounts(self: Array, pad: list[int], argument: str) -> list[tuple[int, int, int]]:
    """The dimension, and the amounts before and after it."""
    require(all(abs(amount) < 2**31 for amount in pad), argument, "is out of range")
    return [(self.ndim - 1 - i, pad[2 * i], pad[2 * i + 1]) for i in range(len(pad) // 2)]


def _padded_shape(self: Array, amounts: list[tuple[int, int, int]], argument: str) -> tuple[int, ...]:
    growth = {dim: before + after for dim, before, after in amounts}
    return checked_shape([size + growth.get(dim, 0) for dim, size in enumerate(self.shape)], argument)


@reference("aten::constant_pad_nd.out")
def constant_pad_nd(self: Array, pad: list[int], value: Number) -> Array:
    require(len(pad) % 2 == 0 and len(pad) <= 2 * self.ndim, "pad", "must have two items for each padded dimension")
    amounts = _amounts(self, pad, "pad")
    shape = _padded_shape(self, amounts, "pad")
    for dim, before, after in amounts:
        start, end = max(-before, 0), self.shape[dim] + min(after, 0)
        require(start <= end, "pad", "crops more than there is")
        self = along(self, dim, slice(start, end))
    result = inside = filled(shape, value if max(pad, default=0) > 0 else 0, self.dtype, "value")
    for dim, before, _ in amounts:
        inside = along(inside, dim, slice(max(before, 0), max(before, 0) + self.shape[dim]))
    inside[...] = self
    return result


def _pad_from_edges(dims: int, reflect: bool, self: Array, padding: list[int]) -> Array:
    require_kind(self, "self", "integer", "floating", "complex")
    require(len(padding) == 2 * dims, "padding", f"must have {2 * dims} items")
    require(self.ndim in (dims + 1, dims + 2), "self", f"must have {dims + 1} or {dims + 2} dimensions")
    require(all(self.shape[-dims - 1 :]), "self", "may be empty only in its batch dimension")
    amounts = _amounts(self, padding, "padding")
    shape = _padded_shape(self, amounts, "padding")
    require(any(shape[-dims:]), "padding", "crops everything")
    for dim, before, after in amounts:
        last = self.shape[dim] - 1
        require(not reflect or max(before, after) <= last, "padding", "must be less than the size that it pads")
        positions = np.arange(-before, last + 1 + after)
        self = self.take(last - abs(last - abs(positions)) if reflect else positions.clip(0, last), dim)
    return self


for _dims in (1, 2, 3):
    reference(f"aten::reflection_pad{_dims}d.out")(partial(_pad_from_edges, _dims, True))
    reference(f"aten::replication_pad{_dims}d.out")(partial(_pad_from_edges, _dims, False))

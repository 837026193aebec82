"""Windows over a stream."""

import numpy as np

from ...dtypes import Array
from ..checks import require_dtype, require_shape, wrap_dim
from ..registry import reference, require


@reference("pteron::shift_in_")
def shift_in(self: Array, src: Array, dim: int, at_start: bool) -> Array:
    """Put `src` after the end of `self`, or before its start, and drop as many entries from the other side."""
    require(self.ndim > 0, "self", "must have at least 1 dimension")
    dim = wrap_dim(dim, self.ndim)
    require_dtype(src, "src", self)
    require(src.ndim == self.ndim, "src", f"must have {self.ndim} dimensions")
    size, count = self.shape[dim], src.shape[dim]
    require_shape(src, "src", (*self.shape[:dim], count, *self.shape[dim + 1 :]))
    require(count <= size, "src", "must not be longer than self")
    if at_start:
        return np.concatenate([src, self], dim).take(range(size), dim)
    return np.concatenate([self, src], dim).take(range(count, count + size), dim)

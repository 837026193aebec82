"""Distances in the p-norm: between two tensors, and between the rows of matrices."""

import numpy as np

from ...dtypes import Array, Number, kind
from ..checks import broadcast_shape, require_dtype, require_kind
from ..promotion import cast, result_type, widen
from ..registry import reference, require


def _norm(differences: Array, p: float) -> Array:
    """Over the last dimension. The 0-norm of a NaN is NaN."""
    lengths = abs(differences)
    if p == 0:
        return np.asarray(np.sign(lengths).sum(-1))
    if np.isinf(p):
        return np.asarray(lengths.max(-1, initial=0) if p > 0 else lengths.min(-1))
    return np.asarray((lengths**p).sum(-1) ** (1 / p))


def _require_rows(x: Array, argument: str, p: float) -> None:
    require(x.dtype in (np.float32, np.float64), argument, f"is {x.dtype}, which this operator does not take")
    require(x.ndim >= 2, argument, "must have at least 2 dimensions")
    require(p >= 0, "p", "must not be negative")


@reference("aten::_cdist_forward.out")
def cdist(x1: Array, x2: Array, p: float, compute_mode: int | None) -> Array:
    _require_rows(x1, "x1", p)
    require_dtype(x2, "x2", x1)
    _require_rows(x2, "x2", p)
    require(x1.shape[-1] == x2.shape[-1], "x2", f"must have {x1.shape[-1]} columns")
    require(compute_mode in (None, 0, 1, 2), "compute_mode", "must be 0, 1 or 2")
    batch = broadcast_shape(x1=np.empty(x1.shape[:-2]), x2=np.empty(x2.shape[:-2]))
    distances, others = np.empty((*batch, x1.shape[-2], x2.shape[-2])), widen(x2)
    for row in range(x1.shape[-2]):
        differences = x1[..., row, None, :] - others
        if p == np.inf:  # here alone, PyTorch's maximum passes over NaN
            differences[np.isnan(differences)] = 0
        distances[..., row, :] = _norm(differences, p)
    return cast(distances, x1.dtype)


@reference("aten::_pdist_forward.out")
def pdist(x: Array, p: float) -> Array:
    _require_rows(x, "self", p)
    require(x.ndim == 2, "self", "must have 2 dimensions")
    rows = widen(x)
    return cast(np.concatenate([[], *(_norm(row - rows[i + 1 :], p) for i, row in enumerate(rows))]), x.dtype)


@reference("aten::dist.out")
def dist(x: Array, other: Array, p: Number) -> Array:
    require_kind(x, "self", "integer", "floating", "complex")
    require_kind(other, "other", "integer", "floating", "complex")
    dtype = result_type(x, other)
    require(kind(dtype) != "integer", "self", f"is {x.dtype}, which this operator does not take")
    broadcast_shape(self=x, other=other)
    differences = np.ravel(widen(x) - widen(other))
    require(differences.size or not (p < 0 or p == np.inf), "p", "has no norm for an empty tensor")
    norm = np.asarray(np.count_nonzero(differences)) if p == 0 else _norm(differences, p)
    return cast(norm, np.empty(0, dtype).real.dtype)

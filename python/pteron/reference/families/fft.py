"""Fourier transforms of real and complex signals."""

import math
from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ..checks import require_kind, wrap_dims
from ..promotion import widen
from ..registry import reference, require


def _axes(x: Array, dims: Sequence[int]) -> tuple[int, ...]:
    require(x.ndim, "self", "must have a dimension")
    require(dims, "dim", "must not be empty")
    axes = wrap_dims(dims, x.ndim)
    require(x.size, "self", "must not be empty")
    return axes


def _divisor(sizes: Sequence[int], normalization: int) -> float:
    require(0 <= normalization <= 2, "normalization", "must be 0, 1 or 2")
    return math.pow(math.prod(sizes), normalization / 2)


@reference("aten::_fft_r2c.out")
def fft_r2c(x: Array, dims: Sequence[int], normalization: int, onesided: bool) -> Array:
    require(x.dtype in (np.float32, np.float64), "self", f"is {x.dtype}, which this operator does not take")
    axes = _axes(x, dims)
    divisor = _divisor([x.shape[axis] for axis in axes], normalization)
    spectrum = np.fft.rfftn(widen(x), axes=axes) if onesided else np.fft.fftn(widen(x), axes=axes)
    return (spectrum / divisor).astype(np.promote_types(x.dtype, np.complex64))


@reference("aten::_fft_c2r.out")
def fft_c2r(x: Array, dims: Sequence[int], normalization: int, last_dim_size: int) -> Array:
    require_kind(x, "self", "complex")
    axes = _axes(x, dims)
    require(last_dim_size > 0, "last_dim_size", "must be positive")
    fits = x.shape[axes[-1]] in (last_dim_size // 2 + 1, last_dim_size)
    require(fits, "last_dim_size", "does not match the spectrum's length")
    sizes = [*(x.shape[axis] for axis in axes[:-1]), last_dim_size]
    signal = np.fft.irfftn(widen(x), sizes, axes, norm="forward")
    return (signal / _divisor(sizes, normalization)).astype(x.real.dtype)


@reference("aten::_fft_c2c.out")
def fft_c2c(x: Array, dims: Sequence[int], normalization: int, forward: bool) -> Array:
    require_kind(x, "self", "complex")
    if not dims:
        return x.copy()
    axes = _axes(x, dims)
    result = np.fft.fftn(widen(x), axes=axes) if forward else np.fft.ifftn(widen(x), axes=axes, norm="forward")
    return (result / _divisor([x.shape[axis] for axis in axes], normalization)).astype(x.dtype)

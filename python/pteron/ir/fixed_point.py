"""Ratios of scales as integer kernels take them: multiplier * 2 ** (shift - 31)."""

from typing import Any

import numpy as np

from ..dtypes import Array


def fixed_point(ratios: Array | float) -> tuple[Any, Any]:
    """The multipliers and the shifts. A lone ratio gives Python numbers."""
    fractions, shifts = np.frexp(ratios)
    multipliers = np.minimum(np.rint(fractions * 2.0**31), 2**31 - 1).astype(np.int64)
    multipliers, shifts = np.where(shifts < -31, 0, multipliers), np.maximum(shifts, -31)
    return (multipliers, shifts) if multipliers.ndim else (int(multipliers), int(shifts))


def fits_32_bits(largest: Array | int, shifts: Array | int = 0) -> bool:
    """Whether numbers of this size do, even after the shifts that go to the left."""
    return bool(np.all(np.ldexp(np.asarray(largest, np.float64), np.maximum(shifts, 0)) < 2**31))


def scaling_rows(
    channels: int, bias: Array | int, multipliers: Array | int, shifts: Array | int, is_wide: bool = False
) -> Array:
    """The argument `scaling` of a quantized layer: a row of each, with an item for each output channel.

    Its dtype is that of the layer's sums.
    """
    rows = [np.broadcast_to(np.ravel(row), channels) for row in (bias, multipliers, shifts)]
    return np.stack(rows).astype(np.int64 if is_wide else np.int32)

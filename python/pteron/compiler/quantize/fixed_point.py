"""Ratios of scales as integer kernels take them: multiplier * 2 ** (shift - 31)."""

from typing import Any

import numpy as np

from ...dtypes import Array


def fixed_point(ratios: Array | float) -> tuple[Any, Any]:
    """The multipliers and the shifts. A lone ratio gives Python numbers."""
    fractions, shifts = np.frexp(ratios)
    multipliers = np.minimum(np.rint(fractions * 2.0**31), 2**31 - 1).astype(np.int64)
    multipliers, shifts = np.where(shifts < -31, 0, multipliers), np.maximum(shifts, -31)
    return (multipliers, shifts) if multipliers.ndim else (int(multipliers), int(shifts))


def scaling_rows(channels: int, bias: Array | int, multipliers: Array | int, shifts: Array | int) -> Array:
    """The argument `scaling` of a quantized layer: a row of each, with an item for each output channel."""
    return np.stack([np.broadcast_to(np.ravel(row), channels) for row in (bias, multipliers, shifts)]).astype(np.int32)

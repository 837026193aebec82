"""Ratios of scales as integer kernels take them: multiplier * 2 ** (shift - 31)."""

from typing import Any

import numpy as np

from ..dtypes import Array

GATE_BITS, _MULTIPLIER_BITS = 13, 22  # of fraction, in the integer LSTM and GRU
_FINE_LEVELS_PER_UNIT = 2.0**-8  # their kernel turns 15 bits of fraction into 128ths of a level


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


def gate_scaling(weight: Array, steps: Array, bias: Array) -> Array | None:
    """For each channel of a recurrent layer, its bias and the multiplier that turns its sum into a gate.

    `steps` are what one unit of each sum stands for. The result is None if a sum could overflow.
    """
    multipliers = np.rint(steps * 2 ** (GATE_BITS + _MULTIPLIER_BITS))
    largest = 255 * np.abs(weight.astype(np.int64)).sum(axis=1) + np.abs(bias)
    fits = (largest < 2**31) & (multipliers < 2**31) & (largest * steps * 2**GATE_BITS < 2**30)
    return np.stack([bias, multipliers], axis=1) if fits.all() else None


def hidden_multiplier(scale: float) -> int:
    """The argument `multiplier` of a recurrent layer whose hidden state has this scale."""
    return round(_FINE_LEVELS_PER_UNIT / scale * 2**_MULTIPLIER_BITS)

"""TensorFlow Lite Micro's integer arithmetic, for the tables and multipliers that are made at import."""

from typing import Any

import numpy as np

from ...dtypes import Array
from ...ir.fixed_point import fixed_point
from ...ir.quantization import Quantization
from ..tables import check

LEVELS = np.arange(-128, 128)

# At these entries, TensorFlow Lite's table of sigmoid(i / 24) is one above the nearest integer.
_RAISED = [4, 8, 12, 14, 15, 16, 17, 19, 20, 21, 22, 25, 27, 28, 29, 30, 31, 33, 34, 35, 37, 39, 40, 41]
_RAISED += [43, 44, 45, 46, 49, 50, 54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255]


def logistic_table() -> Array:
    """For `pteron::int16_logistic`, and for the LSTM."""
    table: Array = np.rint(2**15 * np.tanh(np.arange(256) / 48)).astype(np.int16)
    table[_RAISED] += 1
    return table


def single(quantization: Quantization) -> np.float32:
    return np.float32(quantization.scale)


def multiplier_of(ratio: Any) -> tuple[Any, Any]:
    """The multiplier and the shift, or an array of each."""
    check(np.all(np.abs(ratio) < 2.0**30), "the ratio of its scales is too large")
    return fixed_point(np.asarray(ratio, np.float64))


def narrowed(multipliers: Any) -> Any:
    """Rounded to their top 15 bits, as for a sum of 64 bits or for arithmetic in 16."""
    return np.minimum((multipliers + 2**15) >> 16, 2**15 - 1)


def halved(values: Array, count: int) -> Array:
    """So many times, with ties away from zero."""
    return np.asarray(np.sign(values) * ((np.abs(values) + (1 << count >> 1)) >> count))


def rescaled(values: Array, multiplier: int, shift: int) -> Array:
    """values * multiplier * 2 ** (shift - 31), rounded twice."""
    raised = np.clip(values << max(shift, 0), -(2**31), 2**31)
    return halved((raised * multiplier + 2**30) >> 31, max(-shift, 0))


def scaled_by(values: Array, ratio: Any) -> Array:
    multiplier, shift = multiplier_of(abs(ratio))
    return rescaled(values, multiplier, shift) * (-1 if ratio < 0 else 1)

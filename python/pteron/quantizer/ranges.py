"""The scale and the zero point of an activation, from the values that it held."""

import numpy as np

from ..dtypes import Array
from ..ir.graph import Tensor
from ..ir.quantization import Quantization

Ranges = dict[Tensor, tuple[float, float]]  # they hold zero

SMALLEST_SCALE = 1e-25

_DROPPED_BITS = 18  # a bin is a float32's sign, exponent and first five bits, so it is at most 3% wide
_CLIPPING_PENALTY = 4  # clipping errs to one side and hits the strongest features, so it harms more than rounding
_FRACTIONS = np.geomspace(1, 1 / 16, 49)  # of the least and of the greatest value: the ends that are tried
_INT16_HEADROOM = 2


class Histogram:
    """Its bins grow with the values, so it needs no range in advance."""

    def __init__(self) -> None:
        self._counts = np.zeros(2 ** (32 - _DROPPED_BITS), np.int64)

    def add(self, values: Array) -> None:
        counts = np.bincount(values.ravel("K").view(np.uint32) >> _DROPPED_BITS)
        self._counts[: counts.size] += counts

    def bins(self) -> tuple[Array, Array]:
        """The middle and the count of each bin that has values. Zeros, which are always exact, are left out."""
        (used,) = self._counts.nonzero()
        middles = ((used << _DROPPED_BITS) + 2 ** (_DROPPED_BITS - 1)).astype(np.uint32).view(np.float32)
        is_normal = np.abs(middles) >= np.finfo(np.float32).tiny
        return middles[is_normal].astype(np.float64), self._counts[used][is_normal]


def least_error_range(histogram: Histogram, low: float, high: float) -> tuple[float, float]:
    """The part of the range in which int8 has the least squared error: rare extremes give way to finer steps."""
    middles, counts = histogram.bins()
    values = middles.clip(low, high)
    lows, highs = low * _FRACTIONS[:, None], high * _FRACTIONS[:, None]
    below = np.maximum(lows - values, 0) ** 2 @ counts
    above = np.maximum(values - highs, 0) ** 2 @ counts
    steps = (highs.T - lows) / 255
    errors = _CLIPPING_PENALTY * (below[:, None] + above[None, :]) + counts.sum() * steps**2 / 12
    best_low, best_high = np.unravel_index(errors.argmin(), errors.shape)
    return float(lows[best_low, 0]), float(highs[best_high, 0])


def int8_type(low: float, high: float) -> Quantization:
    scale = _scale(high - low, 255)
    return Quantization(scale, min(round(-128 - low / scale), 127))


def int16_type(low: float, high: float) -> Quantization:
    """Its zero point is 0, and it has bits to spare for values beyond those of the samples.

    What was never negative stays so, as with int8, since a logarithm or a root may follow.
    """
    return Quantization(_scale(_INT16_HEADROOM * max(-low, high), 32767), 0, -32768 if low < 0 else 0, 32767)


def round_in_place(values: Array, quantization: Quantization) -> None:
    """Give each value that of its nearest level."""
    values *= np.float32(1 / quantization.scale)
    np.rint(values, out=values)
    values.clip(quantization.low - quantization.zero_point, quantization.high - quantization.zero_point, out=values)
    values *= np.float32(quantization.scale)


def _scale(span: float, steps: int) -> float:
    return float(np.float32(max(span / steps, SMALLEST_SCALE) if span > 0 else 1))

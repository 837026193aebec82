"""Round a matrix to int8 with a scale for each row, or to 4 bits with a scale for each block of a row."""

from typing import NamedTuple

import numpy as np

from ..dtypes import BFLOAT16, Array
from ..formats.dynamic_weights import STEP, QuantizedRows
from .outputs import decibels

_CHUNK = 2**16  # weights at a time
_LARGEST_WEIGHT = 1e15  # whose square is still a float32
_SMALLEST_SCALE = 1e-30

# The levels that are tried for the weight of a block that is furthest from zero. Only the negative side reaches 8.
_EXTREME_LEVELS = (-8.0, -7.0, -7.5, -8.5)


class Rounded(NamedTuple):
    rows: QuantizedRows
    depth: int
    snr_db: float
    largest_error: float


def rounded(matrix: Array, bits: int) -> Rounded | None:
    """None if a weight is huge or NaN. Rows that are not whole blocks get 8 bits."""
    count, depth = matrix.shape
    bits, block = (4, STEP) if bits == 4 and depth % STEP == 0 else (8, depth)
    stored = np.empty((count, depth * bits // 8), np.uint8 if bits == 4 else np.int8)
    scales = np.empty((count, depth // block), BFLOAT16 if bits == 4 else np.float32)
    signal = noise = largest = 0.0
    height = max(_CHUNK // depth, 1)
    for rows in (slice(first, first + height) for first in range(0, count, height)):
        # A block is a column here, since NumPy is slow along a short last axis.
        blocks = np.array(matrix[rows].reshape(-1, block).T, np.float32, order="C" if bits == 4 else "F")
        if not np.abs(blocks).max() < _LARGEST_WEIGHT:
            return None
        scale = _best_4_bit_scales(blocks) if bits == 4 else np.abs(blocks).max(axis=0) / 127
        levels = _levels(blocks, scale, bits)
        errors = np.abs(levels * scale - blocks)
        signal, noise = signal + float(np.square(blocks).sum()), noise + float(np.square(errors).sum())
        largest = float(errors.max(initial=largest))
        packed = (levels[::2] + 8) + 16 * (levels[1::2] + 8) if bits == 4 else levels
        stored[rows], scales[rows] = packed.T.reshape(stored[rows].shape), scale.reshape(scales[rows].shape)
    return Rounded(QuantizedRows(stored, bits, scales), depth, decibels(signal, noise), largest)


def _levels(blocks: Array, scales: Array, bits: int) -> Array:
    divisors = np.where(np.abs(scales) < _SMALLEST_SCALE, np.float32(np.inf), scales)
    return np.asarray(np.rint(blocks / divisors).clip(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1))


def _best_4_bit_scales(blocks: Array) -> Array:
    """Of those tried, the bfloat16 with the least squared error. It may be negative."""
    low, high = blocks.min(axis=0), blocks.max(axis=0)
    extreme = np.where(high > -low, high, low)
    tried = np.stack([(extreme / level).astype(BFLOAT16).astype(np.float32) for level in _EXTREME_LEVELS])
    errors = [np.square(_levels(blocks, scales, 4) * scales - blocks).sum(axis=0) for scales in tried]
    return np.asarray(tried[np.argmin(errors, axis=0), np.arange(len(extreme))])

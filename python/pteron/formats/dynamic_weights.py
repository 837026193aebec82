"""The weights of `pteron::dynamic_linear`. docs/design/dynamic-quantization.md has their layout.

In panels of one channel they lie as XNNPACK's do, so importing them copies nothing.
"""

from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..ir.graph import Operand, Tensor

DYNAMIC_LINEAR = "pteron::dynamic_linear.out"
STEP = 32  # a block is a multiple of so many terms
LONGEST_BLOCK = 2**16
WIDE_PANEL = 16
WORD_BYTES = 4  # of one channel, before those of the next in its panel
LEAST_EPS = 2.0**-100

_CHUNK_BYTES = 2**16  # of weights that are widened at a time


class QuantizedRows(NamedTuple):
    """A weight with a row for each output channel, and a scale and perhaps a zero point for each block of a row."""

    levels: Array  # a byte is an int8, or two 4-bit levels plus 8, with the first in its low half
    bits: int
    scales: Array  # float32 or bfloat16
    zero_points: Array | None = None


def _block(depth: int, blocks: int) -> int | None:
    """The terms in a block. A row that is one block is padded to whole steps."""
    block = depth + -depth % STEP if blocks == 1 else depth // blocks
    return block if 0 < block <= LONGEST_BLOCK and block % STEP == 0 and block * blocks >= depth else None


def arguments(weight: QuantizedRows, depth: int) -> dict[str, Operand] | None:
    """Those that describe the weight, in panels of one channel. None if the layer cannot take its blocks."""
    levels, bits, scales, zero_points = weight
    levels, scales = levels.view(np.uint8), scales.reshape(len(levels), -1)
    if (block := _block(depth, scales.shape[1])) is None:
        return None
    if missing := scales.shape[1] * block * bits // 8 - levels.shape[1]:
        levels = np.pad(levels, [(0, 0), (0, missing)], constant_values=0x88 if bits == 4 else 0)
    sums = _row_sums(QuantizedRows(levels, bits, scales, zero_points), block)
    arrays = {"weight": levels, "scales": scales, "zero_points": zero_points, "sums": sums}
    return {name: _flat(x) for name, x in arrays.items()} | {"depth": depth, "bits": bits, "block": block, "panel": 1}


def _flat(array: Array | None) -> Tensor | None:
    return None if array is None else Tensor(array.dtype, (array.size,), data=array.reshape(-1))


def _row_sums(weight: QuantizedRows, block: int) -> Array:
    """Of the numbers that each row stands for."""
    levels, bits, scales, zero_points = weight
    ones, sums = np.ones(block * bits // 8, np.float32), np.empty(len(levels), np.float32)
    count = max(_CHUNK_BYTES // levels.shape[1], 1)
    for rows in (slice(first, first + count) for first in range(0, len(levels), count)):
        terms = levels[rows] if bits == 8 else (levels[rows] & 15) + (levels[rows] >> 4) - np.uint8(16)
        exact = (terms.view(np.int8).reshape(-1, len(ones)).astype(np.float32) @ ones).astype(np.float64)
        if zero_points is not None:
            exact -= block * zero_points[rows].reshape(-1).astype(np.float64)
        sums[rows] = np.einsum("cb,cb->c", exact.reshape(-1, scales.shape[1]), scales[rows].astype(np.float32))
    return sums


def in_panels(flat: Array, channels: int, old: int, new: int, word: int = 1) -> Array:
    """From panels of `old` channels to panels of `new`, where `word` items of a channel lie side by side.

    Zeros fill the last panel.
    """
    words = flat.view(f"u{word * flat.itemsize}")
    length = words.size // (channels + -channels % old)
    rows = words.reshape(-1, length, old).swapaxes(1, 2).reshape(-1, length)[:channels]
    if channels % new:
        rows = np.pad(rows, [(0, -channels % new), (0, 0)])
    return np.ascontiguousarray(rows.reshape(-1, new, length).swapaxes(1, 2)).reshape(-1).view(flat.dtype)

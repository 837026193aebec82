"""The packed weights of fused float32 layers, and their activation numbers. See docs/design/micro-kernels.md."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import DTypeLike

from ..dtypes import Array

LAYOUT = 1
SLACK = 16  # zeros after the last panel, so that a kernel may load whole vectors


class Activation(IntEnum):
    NONE = 0
    GELU = 1
    GELU_TANH = 2
    SILU = 3
    HARDSWISH = 4
    SIGMOID = 5
    TANH = 6


# Winograd's method evaluates polynomials at these points, and at infinity, for each size of tile.
WINOGRAD_POINTS = {2: (0.0, 1.0, -1.0), 4: (0.0, 0.5**0.5, -(0.5**0.5), 2**0.5, -(2**0.5))}
WINOGRAD_LIMIT = 2.0**64  # a larger input could overflow in the transforms


def pack(matrices: Array, panel: int, dtype: DTypeLike = np.float32) -> Array:
    """Lay out [group, term, output channel] in panels of so many channels. The terms may have several dimensions."""
    packed = np.zeros(matrices.size + SLACK, dtype)
    groups, terms, channels = len(matrices), math.prod(matrices.shape[1:-1]), matrices.shape[-1]
    rows = packed[:-SLACK].reshape(groups, terms * channels)
    for first in range(0, channels, panel):
        part = matrices[..., first : first + panel]
        rows[:, first * terms : (first + panel) * terms].reshape(part.shape)[...] = part
    return packed


def unpack(packed: Array, groups: int, terms: int, channels: int, panel: int) -> Array:
    """The inverse of `pack`."""
    rows = packed[:-SLACK].reshape(groups, terms * channels)
    parts = [
        rows[:, first * terms : (first + panel) * terms].reshape(groups, terms, min(panel, channels - first))
        for first in range(0, channels, panel)
    ]
    return np.concatenate(parts, axis=2) if parts else rows.reshape(groups, terms, 0)


def winograd_panels(packed: Array, depth: int, panel: int, tile: int) -> Array:
    """The values of packed 3 x 3 kernels at Winograd's points, column by column, in the same panels."""
    points = np.array(WINOGRAD_POINTS[tile])
    gaps = (points[:, None] - points + np.eye(len(points))).prod(axis=1)
    line = np.vstack([np.vander(points, 3, increasing=True) / gaps[:, None], [0, 0, 1]])
    square = np.einsum("ai,bj->baij", line, line).reshape(-1, 9)
    size, step = packed.size - SLACK, 9 * depth * panel
    result = np.zeros(size // 9 * len(square) + SLACK, np.float32)
    for first in range(0, size, step):
        taps = packed[first : min(first + step, size)].reshape(9, -1)
        result[first // 9 * len(square) :][: len(square) * taps.shape[1]] = (square @ taps).reshape(-1)
    return result

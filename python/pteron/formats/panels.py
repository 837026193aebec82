"""The packed weights of fused float32 layers, and the numbers of their activations. docs/micro-kernels.md has both."""

from enum import IntEnum

import numpy as np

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


def pack(matrices: Array, panel: int) -> Array:
    """Lay out [group, term, output channel] in panels of so many channels."""
    packed = np.zeros(matrices.size + SLACK, np.float32)
    groups, terms, channels = matrices.shape
    rows = packed[:-SLACK].reshape(groups, terms * channels)
    for first in range(0, channels, panel):
        part = matrices[:, :, first : first + panel]
        rows[:, first * terms : (first + panel) * terms].reshape(part.shape)[...] = part
    return packed


def scaled(packed: Array, factors: Array, panel: int) -> Array:
    """Packed weights with each output channel times its factor, which is at [group, output channel]."""
    result, (groups, channels) = packed.copy(), factors.shape
    rows = result[:-SLACK].reshape(groups, -1)
    terms = rows.shape[1] // channels
    for first in range(0, channels, panel):
        part = rows[:, first * terms : (first + panel) * terms].reshape(groups, terms, -1)
        part *= factors[:, None, first : first + panel].astype(np.float32)
    return result


def unpack(packed: Array, groups: int, terms: int, channels: int, panel: int) -> Array:
    """The inverse of `pack`."""
    rows = packed[:-SLACK].reshape(groups, terms * channels)
    parts = [
        rows[:, first * terms : (first + panel) * terms].reshape(groups, terms, min(panel, channels - first))
        for first in range(0, channels, panel)
    ]
    return np.concatenate(parts, axis=2) if parts else rows.reshape(groups, terms, 0)

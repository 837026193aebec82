"""The stored orders of int8 weights. A layout's number is part of the file format: never change what one means."""

from typing import NamedTuple

import numpy as np

from ..dtypes import Array

SLICE = 16  # depthwise weights lie as [channel // SLICE][tap][SLICE], and end with a tap of zeros


class Layout(NamedTuple):
    """Each group's weights lie as [channel // block][term // group][block][group], padded with zeros."""

    block: int
    group: int
    lift: int  # what the kernel adds to each input; x86 multiplies unsigned bytes by signed ones

    def padded(self, channels: int, terms: int) -> tuple[int, int]:
        return channels + -channels % self.block, terms + -terms % self.group

    def pack(self, matrices: Array) -> Array:
        """[groups, channels, terms] as a row of bytes."""
        groups, channels, terms = matrices.shape
        width, depth = self.padded(channels, terms)
        whole = np.pad(matrices, ((0, 0), (0, width - channels), (0, depth - terms)))
        return whole.reshape(groups, -1, self.block, depth // self.group, self.group).swapaxes(2, 3).ravel()

    def unpack(self, packed: Array, groups: int, channels: int, terms: int) -> Array:
        """[groups, channels, terms], where the terms keep their padding."""
        width, depth = self.padded(channels, terms)
        tiles = packed.reshape(groups, -1, depth // self.group, self.block, self.group)
        return tiles.swapaxes(2, 3).reshape(groups, width, depth)[:, :channels]


LAYOUTS = {1: Layout(4, 4, 0), 2: Layout(4, 16, 0), 3: Layout(16, 4, 128)}
DEPTHWISE = 0  # the number that stands for the depthwise order, where an operator takes any
_SLICES = Layout(SLICE, 1, 0)


def pack(matrix: Array, layout: int, groups: int = 1) -> Array:
    """[channels, terms] in any of the orders."""
    order = _SLICES if layout == DEPTHWISE else LAYOUTS[layout]
    packed = order.pack(matrix.reshape(groups, -1, matrix.shape[1]))
    return np.pad(packed, (0, SLICE)) if layout == DEPTHWISE else packed


def unpack(packed: Array, layout: int, groups: int, channels: int, terms: int) -> Array:
    """[channels, terms], with no padding."""
    order, rows = (_SLICES, packed[:-SLICE]) if layout == DEPTHWISE else (LAYOUTS[layout], packed)
    return order.unpack(rows, groups, channels // groups, terms)[..., :terms].reshape(channels, terms)


def packed_size(layout: int, groups: int, channels: int, terms: int) -> int:
    order, spare = (_SLICES, SLICE) if layout == DEPTHWISE else (LAYOUTS[layout], 0)
    width, depth = order.padded(channels // groups, terms)
    return groups * width * depth + spare


def pack_depthwise(matrix: Array) -> Array:
    """[channels, taps] as a row of bytes."""
    return pack(matrix, DEPTHWISE)


def unpack_depthwise(packed: Array, channels: int, taps: int) -> Array:
    return unpack(packed, DEPTHWISE, 1, channels, taps)

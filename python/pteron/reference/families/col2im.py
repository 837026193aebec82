"""Folding columns back into an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...dtypes import Array
from ..arguments import checked_shape
from ..checks import require_kind
from ..promotion import cast, widen
from ..registry import reference, require

Ints = Sequence[int]


@reference("aten::col2im.out")
def col2im(self: Array, output_size: Ints, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints) -> Array:
    require_kind(self, "self", "bool", "floating", "complex")
    settings = (output_size, kernel_size, dilation, padding, stride)
    for argument, values in zip(("output_size", "kernel_size", "dilation", "padding", "stride"), settings, strict=True):
        least = int(argument != "padding")
        require(len(values) == 2 and least <= min(values) <= max(values) < 2**31, argument, "must be 2 valid numbers")
    starts = [
        range(-pad, size + pad - gap * (taps - 1), step) for size, taps, gap, pad, step in zip(*settings, strict=True)
    ]
    require(all(starts), "kernel_size", "is larger than the padded output")
    require(self.ndim in (2, 3), "self", "must have 2 or 3 dimensions")
    *batch, rows, columns = self.shape
    channels, rest = divmod(rows, kernel_size[0] * kernel_size[1])
    require(rows and not rest, "self", "must have a row for each channel and place of the kernel")
    require(columns == len(starts[0]) * len(starts[1]), "self", "must have a column for each block")

    # As in PyTorch, a 16-bit float is rounded after each addition.
    terms = (self if self.itemsize == 2 else widen(self)).reshape(*batch, channels, rows // channels * columns)
    image = np.zeros(checked_shape([*batch, channels, *output_size], "output_size"), terms.dtype)
    i, j, top, left = (grid.ravel() for grid in np.meshgrid(*map(range, kernel_size), *starts, indexing="ij"))
    y, x = top + i * dilation[0], left + j * dilation[1]
    inside = (y >= 0) & (y < output_size[0]) & (x >= 0) & (x < output_size[1])
    pixels: Any = (..., y[inside], x[inside])
    np.add.at(image, pixels, terms[..., inside])
    return cast(image, self.dtype)

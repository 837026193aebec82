"""How the inputs of a layer's weights vary together, which tells how to round the weights."""

import hashlib
import math
from collections.abc import Iterable

import numpy as np

from ..dtypes import Array
from ..ir.graph import Call
from ..ir.inference import windows_of
from ..ir.windows import Window

_LARGEST_BLOCK = 192  # of inputs. Products across blocks are not kept, so the work grows only as the weights do.


class Moments:
    """Sums over rows, where a row is the inputs that make one output: [group, block, input of the block]."""

    def __init__(self, groups: int, depth: int) -> None:
        blocks = math.ceil(depth / _LARGEST_BLOCK)
        self.depth, self.count = depth, 0
        self.sums = np.zeros((groups, blocks, math.ceil(depth / blocks)))
        self.products = np.zeros((*self.sums.shape, self.sums.shape[-1]))
        self._random = np.random.default_rng(0)

    def add(self, layer: Call, values: Array, most_rows: int) -> None:
        """Take some rows of the layer's input, at random."""
        if not values.size:
            return
        if layer.has("window"):
            rows = _patches(layer, values, most_rows, self._random)
        else:
            rows = values.reshape(-1, values.shape[-1])
            rows = rows[_some(len(rows), most_rows, self._random)]
        columns = self.in_blocks(rows.reshape(len(rows), len(self.sums), self.depth).swapaxes(0, 1))
        self.count += len(rows)
        self.sums += columns.sum(axis=-1)
        self.products += columns @ columns.swapaxes(-1, -2)

    def in_blocks(self, rows: Array) -> Array:
        """From [group, row, input] to [group, block, input of the block, row]. Zeros fill the last block."""
        columns = np.zeros((len(rows), self.sums[0].size, rows.shape[1]), np.float32)
        columns[:, : self.depth] = rows.swapaxes(1, 2)
        return columns.reshape(*self.sums.shape, -1)

    def from_blocks(self, columns: Array) -> Array:
        return columns.reshape(len(columns), -1, columns.shape[-1])[:, : self.depth].swapaxes(1, 2)


def moments_for(weights: Iterable[tuple[Call, Array]]) -> dict[Call, Moments]:
    """For layers and their weights, as [output channel, ...]. Equal weights share moments, and so stay equal."""
    shared: dict[object, Moments] = {}
    found = {}
    for layer, rows in weights:
        groups = layer["groups"] if layer.has("window") else 1
        key = groups, rows.shape, hashlib.sha256(np.ascontiguousarray(rows).data).digest()
        if key not in shared:
            shared[key] = Moments(groups, rows[0].size)
        found[layer] = shared[key]
    return found


def _some(count: int, most: int, random: np.random.Generator) -> Array:
    return np.arange(count) if count <= most else random.integers(count, size=most)


def _patches(layer: Call, values: Array, most: int, random: np.random.Generator) -> Array:
    """What a convolution reads for some of its outputs, as [output, channel, *kernel]."""
    windows, transposed = windows_of(layer), layer["transposed"]
    images = np.moveaxis(values.reshape(-1, *values.shape[-len(windows) - 1 :]), 1, -1)
    sizes = images.shape[1:-1]
    counts = [max((w.inputs if transposed else w.outputs)(size), 1) for w, size in zip(windows, sizes, strict=True)]
    grid = len(images), *counts
    image, *outputs = np.unravel_index(_some(math.prod(grid), most, random), grid)

    indices, is_inside = [image.reshape(-1, *[1] * len(windows))], np.array(True)
    for axis, (window, size) in enumerate(zip(windows, sizes, strict=True)):
        shape = [window.kernel if other == axis else 1 for other in range(len(windows))]
        taps = _taps(window, outputs[axis], transposed).reshape(-1, *shape)
        is_inside = is_inside & (taps >= 0) & (taps < size)
        indices.append(taps.clip(0, size - 1))
    patches: Array = images[tuple(indices)] * is_inside[..., None]
    return np.moveaxis(patches, -1, 1)


def _taps(window: Window, outputs: Array, transposed: bool) -> Array:
    """The position in the input of each tap of each output. It is outside the input where there is none."""
    offsets = np.arange(window.kernel) * window.dilation - window.before
    if not transposed:
        return np.asarray(outputs[:, None] * window.stride + offsets)
    positions, remainders = np.divmod(outputs[:, None] - offsets, window.stride)
    return np.where(remainders == 0, positions, -1)

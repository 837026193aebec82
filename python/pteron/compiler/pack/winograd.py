"""Use Winograd's method for the 3 x 3 convolutions that it makes faster on a host.

    y = fused_convolution(x, w)     ->      y = winograd_convolution(x, w, transformed w, tile=4)

The file grows, since the transformed weights are 16 / 9 or 4 times as large and the plain ones stay.
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.panels import SLACK, WINOGRAD_LIMIT, WINOGRAD_POINTS
from ...ir.graph import Call
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..layers import CONVOLUTION, WINOGRAD
from ..options import Options

_KEPT = ("input", "weight", "bias", "residual", "features", "layout", "panel", "padding", "min", "max", "out")
_PLAIN = {"kernel_size": [3, 3], "stride": [1, 1], "dilation": [1, 1], "groups": 1, "activation": 0}
_LEAST_CHANNELS = 8

# Costs, in multiply-accumulates: of transforming one channel at one point, and of loading one weight from memory.
_TRANSFORM, _LOAD = 8, 10
_WORTH = 0.8  # the share of the plain cost below which a larger file is worth it


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(CONVOLUTION) if options.hosted else ():
        weight = constant_data(call["weight"])
        if weight is None or any(call[name] != value for name, value in _PLAIN.items()):
            continue
        tile = min(WINOGRAD_POINTS, key=lambda size, call=call: _cost(call, size))  # type: ignore[misc]
        is_wide = min(call["input"].shape[1], call["features"]) >= _LEAST_CHANNELS
        is_moderate = max(weight.max(), -weight.min()) < math.sqrt(WINOGRAD_LIMIT)
        if is_wide and is_moderate and _cost(call, tile) < _WORTH * _cost(call, 1):
            transformed = new_constant(_transformed(weight, call["input"].shape[1], call["panel"], tile))
            graph.replace(call, new_call(WINOGRAD, **{x: call[x] for x in _KEPT}, transformed=transformed, tile=tile))


def _cost(call: Call, tile: int) -> float:
    """A tile of 1 stands for the plain sums. Weights load while the sums run, but never quite for free."""
    depth, (images, features, height, width) = call["input"].shape[1], call["out"].shape
    tiles, points = images * math.ceil(height / tile) * math.ceil(width / tile), (tile + 2) ** 2
    transforms = _TRANSFORM * tiles * (depth + features) if tile > 1 else 0
    return float(points * (depth * features * math.hypot(tiles, _LOAD) + transforms))


def _transformed(packed: Array, depth: int, panel: int, tile: int) -> Array:
    """The kernels' values at the points, column by column, in the same panels."""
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

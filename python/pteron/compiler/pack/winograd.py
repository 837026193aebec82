"""Use Winograd's method for the 3 x 3 convolutions that it makes faster on a host.

    y = fused_convolution(x, w)     ->      y = winograd_convolution(x, w, transformed w, tile=4)

The file grows, since the transformed weights are 16 / 9 or 4 times as large and the plain ones stay. The kernel goes
back to those wherever it sees its error. Weights that would hide the error from it keep the plain convolution.
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.panels import SLACK, WINOGRAD_LIMIT, WINOGRAD_POINTS, unpack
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

_GRID_BITS = 12  # weights with no more bits than this, counted from their largest, can give exact sums
_OUTLIER = 8  # how far a weight may exceed the norm of typical ones; timm's ResNet-18 reaches 6.5
_NEGLIGIBLE = 2.0**-10


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(CONVOLUTION) if options.hosted else ():
        weight = constant_data(call["weight"])
        if weight is None or any(call[name] != value for name, value in _PLAIN.items()):
            continue
        tile = min(WINOGRAD_POINTS, key=lambda size, call=call: _cost(call, size))  # type: ignore[misc]
        is_wide = min(call["input"].shape[1], call["features"]) >= _LEAST_CHANNELS
        if is_wide and _cost(call, tile) < _WORTH * _cost(call, 1) and _is_safe(call, weight):
            transformed = new_constant(_transformed(weight, call["input"].shape[1], call["panel"], tile))
            graph.replace(call, new_call(WINOGRAD, **{x: call[x] for x in _KEPT}, transformed=transformed, tile=tile))


def _is_safe(call: Call, packed: Array) -> bool:
    """Whether the kernel's guard can be relied on with these weights. docs/micro-kernels.md gives the reasons."""
    depth, features = call["input"].shape[1], call["features"]
    weights = unpack(packed, 1, 9 * depth, features, call["panel"]).reshape(9, depth, features)
    peaks = np.maximum(weights.max(axis=0), -weights.min(axis=0))  # of each 3 x 3 kernel
    largest = peaks.max(axis=0)
    if not largest.any() or not (largest < math.sqrt(WINOGRAD_LIMIT)).all():
        return False

    # Training leaves some outputs all but dead, and their weights are noise that says nothing about the inputs.
    in_use = largest > _NEGLIGIBLE * np.median(largest)
    shares = peaks[:, in_use] / largest[in_use]
    is_uneven = _has_outlier(peaks) or _has_outlier(shares.T)
    is_blind = np.abs(weights.sum(axis=1)).max(axis=0) < _NEGLIGIBLE * largest
    return not (is_uneven or is_blind.any() or _can_count(weights, largest))


def _has_outlier(peaks: Array) -> bool:
    """Whether in some column the median is far below the largest, as with one large weight, or with mostly zeros."""
    typical = peaks.max(axis=0) / (_OUTLIER * math.sqrt(len(peaks)))
    return bool((np.count_nonzero(peaks < typical, axis=0) > len(peaks) / 2).any())


def _can_count(weights: Array, largest: Array) -> bool:
    """Whether the weights of some output are small integers times one power of two, so that its sums can be exact."""
    outputs = np.flatnonzero(largest)
    _, exponents = np.frexp(largest)
    for tap in weights:
        steps = np.ldexp(tap[:, outputs], _GRID_BITS - exponents[outputs])
        outputs = outputs[(steps == np.rint(steps)).all(axis=0)]
    return len(outputs) > 0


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

"""Use Winograd's method for the 3 x 3 convolutions that it makes faster on a host.

    y = ir::convolution(x, w)       ->      y = ir::convolution(x, w, schedule="winograd", tile=4)

The file grows, since the transformed weights are 16 / 9 or 4 times as large and the plain ones stay. The kernel goes
back to those wherever it sees its error. Weights that would hide the error from it keep the plain convolution.
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.panels import WINOGRAD_LIMIT, WINOGRAD_POINTS
from ...ir.graph import Call
from ...ir.rewriter import Rewriter, with_arguments
from ..layers import CONVOLUTION
from ..options import Options

WINOGRAD = "winograd"

_PLAIN = {"kernel_size": [3, 3], "stride": [1, 1], "dilation": [1, 1], "groups": 1, "activation": 0}
_LEAST_CHANNELS = 8

# Costs, in multiply-accumulates: of transforming one channel at one point, and of loading one weight from memory.
_TRANSFORM, _LOAD = 8, 10
_WORTH = 0.8  # the share of the plain cost below which a larger file is worth it

_GRID_BITS = 12  # weights with no more bits than this, counted from their largest, can give exact sums
_OUTLIER = 8  # how far a weight may exceed the norm of typical ones; timm's ResNet-18 reaches 6.5
_NEGLIGIBLE = 2.0**-10


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(CONVOLUTION) if options.processor.has_caches else ():
        weight = call["weight"].data
        if any(call[name] != value for name, value in _PLAIN.items()) or min(weight.shape[:2]) < _LEAST_CHANNELS:
            continue
        cost, tile = min((_cost(call, tile), tile) for tile in WINOGRAD_POINTS)
        if cost < _WORTH * _cost(call, 1) and _is_safe(weight):
            graph.replace(call, with_arguments(call, schedule=WINOGRAD, tile=tile))


def _is_safe(weight: Array) -> bool:
    """Whether the kernel's guard can be relied on with these weights. docs/micro-kernels.md gives the reasons."""
    weights = np.ascontiguousarray(weight.reshape(*weight.shape[:2], 9).T)  # [tap, input channel, output channel]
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

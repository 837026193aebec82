"""Use Winograd's method for the 3 x 3 convolutions that it makes faster on a host.

    y = ir::convolution(x, w)       ->      y = ir::convolution(x, w, schedule="winograd", tile=4)

The plain weights stay, since the kernel goes back to them wherever it sees its error. Weights that would hide the error
from it keep the plain convolution.

The transformed weights are 16 / 9 or 4 times as large. They are stored for the smallest layers, within a budget.
For the others the kernel transforms the plain weights as it runs.
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.panels import WINOGRAD_LIMIT, WINOGRAD_POINTS
from ...ir.graph import Call, Tensor
from ...ir.rewriter import Rewriter, with_arguments
from ..layers import CONVOLUTION, float32_weight, in_blocks
from ..options import Options

WINOGRAD, WINOGRAD_FROM_PLAIN = "winograd", "winograd from plain weights"

_PLAIN = {"kernel_size": [3, 3], "stride": [1, 1], "dilation": [1, 1], "groups": 1, "output_padding": None}
_LEAST_CHANNELS = 8

# Costs, in multiply-accumulates: of transforming one channel at one point, and of loading one weight from the last
# cache. A layer with more than _CACHED_WEIGHTS loads them from memory, at twice the cost.
_TRANSFORM, _LOAD = 8, 10
_CACHED_WEIGHTS = 2**20
_WORTH = 0.8  # the share of the plain cost below which the method is worth it

# Transforming a weight in the kernel costs so many multiply-accumulates, and serves a block of so many tiles.
_WEIGHT_TRANSFORM, _BLOCK_TILES = 8, 25

# The stored transforms may take this share of a method's constants, or so many bytes if that is more.
_STORED_SHARE, _STORED_BYTES = 1 / 8, 4 << 20

_GRID_BITS = 12  # weights with no more bits than this, counted from their largest, can give exact sums
_OUTLIER = 8  # how far a weight may exceed the norm of typical ones; timm's ResNet-18 reaches 6.5
_NEGLIGIBLE = 2.0**-10


def run(graph: Rewriter, options: Options) -> None:
    layers = list(filter(_is_suitable, graph.calls(CONVOLUTION))) if options.processor.has_caches else []
    if not layers:
        return
    constants = sum(tensor.nbytes for tensor in graph.method.tensors() if tensor.constant and graph.is_used(tensor))
    budget = max(_STORED_SHARE * constants, _STORED_BYTES)
    for call in sorted(layers, key=lambda layer: layer["weight"].nbytes):
        shape, (features, depth) = _likely_shape(graph, call.result), call["weight"].shape[:2]
        stored_bytes = {tile: 4 * (tile + 2) ** 2 * features * depth for tile in WINOGRAD_POINTS}
        is_stored = {tile: size <= budget for tile, size in stored_bytes.items()}
        cost, tile = min((_cost(shape, depth, tile, is_stored[tile]), tile) for tile in WINOGRAD_POINTS)
        if cost < _WORTH * _cost(shape, depth, 1, is_stored=True) and _is_safe(call):
            schedule = WINOGRAD if is_stored[tile] else WINOGRAD_FROM_PLAIN
            graph.replace(call, with_arguments(call, schedule=schedule, tile=tile))
            budget -= stored_bytes[tile] if is_stored[tile] else 0


def _is_suitable(layer: Call) -> bool:
    is_plain = all(layer[name] == value for name, value in _PLAIN.items())
    return is_plain and min(layer["weight"].shape[:2]) >= _LEAST_CHANNELS


def _likely_shape(graph: Rewriter, image: Tensor) -> tuple[int, ...]:
    """The larger weights cost a small image more than they save a large one, so dynamic sizes count as middling."""
    if not image.dynamic:
        return image.shape
    batch, *others = graph.shapes(image)
    return (batch.number or math.isqrt(batch.bound), *(size.number or math.ceil(size.bound / 2) for size in others))


def _is_safe(layer: Call) -> bool:
    """Whether the kernel's guard can be relied on with its weights. docs/design/micro-kernels.md says why."""
    blocks = []
    for features in in_blocks(layer["weight"].shape[0]):
        weight = float32_weight(layer, features)
        weights = np.ascontiguousarray(weight.reshape(*weight.shape[:2], 9).T)  # [tap, input channel, output channel]
        blocks.append(np.maximum(weights.max(axis=0), -weights.min(axis=0)))
        if _has_unsafe_output(weights, blocks[-1].max(axis=0)):
            return False
    peaks = np.concatenate(blocks, axis=1)  # of each 3 x 3 kernel
    largest = peaks.max(axis=0)
    if not largest.any():
        return False

    # Training leaves some outputs all but dead, and their weights are noise that says nothing about the inputs.
    in_use = largest > _NEGLIGIBLE * np.median(largest)
    shares = peaks[:, in_use] / largest[in_use]
    return not (_has_outlier(peaks) or _has_outlier(shares.T))


def _has_unsafe_output(weights: Array, largest: Array) -> bool:
    if not (largest < math.sqrt(WINOGRAD_LIMIT)).all():
        return True
    is_blind = np.abs(weights.sum(axis=1)).max(axis=0) < _NEGLIGIBLE * largest
    return bool(is_blind.any()) or _can_count(weights, largest)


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


def _cost(shape: tuple[int, ...], depth: int, tile: int, is_stored: bool) -> float:
    """A tile of 1 stands for the plain sums. Weights load while the sums run, but never quite for free."""
    images, features, height, width = shape
    tiles, points = images * math.ceil(height / tile) * math.ceil(width / tile), (tile + 2) ** 2
    transforms = _TRANSFORM * tiles * (depth + features) if tile > 1 else 0
    load = _LOAD if points * depth * features <= _CACHED_WEIGHTS else 2 * _LOAD
    blocks = math.ceil(tiles / _BLOCK_TILES)
    per_weight = math.hypot(tiles, load) if is_stored else tiles + _WEIGHT_TRANSFORM * blocks
    return float(points * (depth * features * per_weight + transforms))

"""Training through integer layers, in each layout. The shapes leave a part of a tile of pixels, terms and channels."""

import math
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import DEPTHWISE, LAYOUTS, packed_size
from ..case import Case, T, case, rejects

LINEAR, CONVOLUTION, FILTERS = (f"pteron::int8_{kind}_backward.out" for kind in ("linear", "convolution", "depthwise"))
BIAS, PACK, MASK = (f"pteron::int8_{name}.out" for name in ("add_bias", "pack_weights", "saturation_mask"))
SUMS = "pteron::int8_bias_backward.out"
WINDOW: dict[str, Any] = {"kernel_size": [3, 3], "stride": [1, 1], "padding": [1, 1], "dilation": [1, 1]}
_random = np.random.default_rng(0)


def _scaling(channels: int, dtype: type = np.int32) -> Array:
    """The last channel has a ratio of 0."""
    bias, multipliers = _random.integers(-9000, 9000, channels), _random.integers(1 << 30, 1 << 31, channels)
    multipliers[-1] = 0
    return np.concatenate([bias, multipliers, _random.integers(-8, -3, channels)]).astype(dtype)


def _packed(layout: int, channels: int, terms: int, groups: int = 1, dtype: type = np.int32) -> tuple[T, Array, float]:
    weight = T(packed_size(layout, groups, channels, terms), dtype=np.int8, low=-128, high=127)
    return weight, _scaling(channels, dtype), 0.75


def _linear(layout: int, shape: list[int], channels: int, dim: int, dtype: type = np.int32) -> Case:
    grad = T(*shape[:dim], channels, *shape[dim + 1 :], finite=True)
    return case(LINEAR, grad, *_packed(layout, channels, shape[dim], 1, dtype), shape, layout, dim)


def _convolution(layout: int, shape: list[int], result: list[int], groups: int = 1, **more: Any) -> Case:
    terms = shape[1] // groups * math.prod((WINDOW | more)["kernel_size"])
    packed = _packed(layout, result[1], terms, groups)
    return case(CONVOLUTION, T(*result, finite=True), *packed, shape, layout, groups=groups, **WINDOW | more)


def _depthwise(shape: list[int], image: list[int], **more: Any) -> Case:
    packed = _packed(DEPTHWISE, shape[1], math.prod((WINDOW | more)["kernel_size"]))
    return case(FILTERS, T(*shape[:2], *image, finite=True), *packed, shape, **WINDOW | more)


def _in_layout(layout: int) -> list[Case]:
    return [
        _linear(layout, [19], 21, 0, np.int64),
        _linear(layout, [2, 5, 3, 3], 5, 1),
        _linear(layout, [0, 4], 3, 1),
        _convolution(layout, [2, 3, 5, 4], [2, 18, 5, 4]),
        _convolution(layout, [1, 6, 7, 6], [1, 10, 5, 3], 2, stride=[2, 2], dilation=[1, 2], padding=[4, 0, 1, 3]),
        case(PACK, T(5, 19), *_packed(layout, 21, 19), layout, 1, -128),
        case(PACK, T(6, 3, 2, 3), *_packed(layout, 6, 18, 2, np.int64), layout, 2, 7),
    ]


CASES = [
    *(each for layout in LAYOUTS for each in _in_layout(layout)),
    _depthwise([2, 19, 5, 4], [5, 4]),
    _depthwise([1, 3, 6, 7], [3, 3], stride=[2, 2], padding=[0, 0, 1, 1]),
    _depthwise([1, 2, 5, 9], [5, 3], kernel_size=[2, 4], dilation=[2, 3], padding=[1, 2, 1, 1]),
    case(PACK, T(17, 1, 3, 3), *_packed(DEPTHWISE, 18, 9), DEPTHWISE, 1, 3),
    *(case(BIAS, _scaling(7, dtype), T(7), 0.01, most) for dtype, most in ((np.int32, 5000), (np.int64, 2**30))),
    *(case(MASK, T(*shape), -3, 4) for shape in ((), (0, 3), (3, 5, 7))),
    *(case(SUMS, T(*shape), dim) for shape, dim in (((2, 5, 3, 4), 1), ((3, 7), -1), ((4,), 0), ((0, 3), 1))),
    rejects(SUMS, T(2, 3), 2, blame="dim"),
    rejects(MASK, T(3), 0, 6, only="float32", blame="self"),
    rejects(BIAS, _scaling(7), T(6), 0.01, 100, blame="bias"),
    rejects(PACK, T(5, 4), *_packed(1, 4, 4), 1, 1, 0, blame="trained"),
    rejects(PACK, T(4, 5), *_packed(1, 4, 4), 1, 1, 0, blame="weight"),
    rejects(LINEAR, T(2, 4), *_packed(1, 4, 4), [2, 4], 2, 1, blame="weight"),
    rejects(LINEAR, T(2, 3), *_packed(1, 4, 4), [2, 4], 1, 1, blame="grad_output"),
    rejects(CONVOLUTION, T(1, 4, 3, 3), *_packed(1, 4, 36), [1, 4, 3, 3], 1, groups=3, blame="groups", **WINDOW),
    rejects(FILTERS, T(1, 4, 3, 2), *_packed(DEPTHWISE, 4, 9), [1, 4, 3, 3], blame="grad_output", **WINDOW),
]

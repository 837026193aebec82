"""Pteron's int16 layers, in each layout, between each pair of widths, and with sums of 32 and 64 bits."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import LAYOUTS, SLICE
from ..case import Case, T, case, rejects
from .int16 import CLAMPED, FULL, NARROW, shorts

_CONVOLUTION, _DEPTHWISE, _LINEAR = (f"pteron::int16_{name}.out" for name in ("convolution", "depthwise", "linear"))
_AFTER_RELU = [0, 0, 32767]
_ADDITION = [700, 1 << 30, 0, 1_500_000_000, -1, 1_900_000_000, -14, -400, -30000, 32767]
_WINDOW: dict[str, Any] = {"kernel_size": [3, 3], "stride": [1, 1], "padding": [1, 1], "dilation": [1, 1], "fill": -777}
_random = np.random.default_rng(0)


def _bytes(*shape: int) -> T:
    return T(*shape, dtype=np.int8, low=-128, high=127)


def _scaling(x: T, channels: int, terms: int, output: list[int], is_wide: bool = False) -> Array:
    """Most channels spread their results over the output. Every fifth has numbers from the ends of their ranges."""
    shift = -6 - terms.bit_length() // 2 - 8 * (output is NARROW) + 8 * (x.dtype == np.int8)
    bias, multipliers = _random.integers(-9000, 9000, channels), _random.integers(1 << 30, 1 << 31, channels)
    scaling = np.stack([bias, multipliers, shift - _random.integers(2, size=channels)])
    large = 2**45 if is_wide else 2**31 - 1
    ends = [(0, large, -large), (0, 3, 1 << 16, 2**31 - 1, -(2**31), -5), (0, 2, 8, 9, -1, -2, -31, -40)]
    scaling[:, 4::5] = [_random.choice(numbers, channels // 5) for numbers in ends]
    return scaling.astype(np.int64 if is_wide else np.int32).ravel()


def _layer(op: str, x: T, weight: Any, scaling: Array, output: list[int], **more: Any) -> Case:
    width = "int8" if x.dtype == np.int8 else "int16"
    written = case(op, x, weight, scaling, output, only=width, out_dtype="i1" if output is NARROW else "i2", **more)
    return replace(written, channels_last=True)


def _weight(layout: int, channels: int, terms: int, groups: int = 1) -> T:
    return _bytes(groups * math.prod(LAYOUTS[layout].padded(channels // groups, terms)))


def _linear(
    layout: int, x: T, channels: int, output: list[int], is_wide: bool = False, dim: int = -1, **more: Any
) -> Case:
    scaling = _scaling(x, channels, x.shape[dim], output, is_wide)
    return _layer(_LINEAR, x, _weight(layout, channels, x.shape[dim]), scaling, output, layout=layout, dim=dim, **more)


def _convolution(layout: int, x: T, channels: int, output: list[int], is_wide: bool = False, **more: Any) -> Case:
    more = _WINDOW | {"layout": layout, "groups": 1} | more
    terms = x.shape[1] // more["groups"] * math.prod(more["kernel_size"])
    weight = _weight(layout, channels, terms, more["groups"])
    return _layer(_CONVOLUTION, x, weight, _scaling(x, channels, terms, output, is_wide), output, **more)


def _depthwise(x: T, output: list[int], **more: Any) -> Case:
    channels, taps = x.shape[1], math.prod((_WINDOW | more)["kernel_size"])
    weight = _bytes((channels + -channels % SLICE) * taps + SLICE)
    return _layer(_DEPTHWISE, x, weight, _scaling(x, channels, taps, output), output, **_WINDOW | more)


def _past_32_bits(layout: int) -> Case:
    """Every product is the largest that there is, and their sum is 2^32 and more."""
    x, weight = np.full((3, 1040), -32768, np.int16), np.full(_weight(layout, 2, 1040).shape, -128, np.int8)
    return case(_LINEAR, x, weight, np.array([5, -(2**33), 1 << 30, 1 << 30, -18, -17]), FULL, layout, -1, only="int16")


def _in_layout(layout: int) -> list[Case]:
    return [
        _linear(layout, shorts(160), 83, FULL),
        _linear(layout, shorts(1, 7), 3, CLAMPED),
        _linear(layout, shorts(15, 48), 50, _AFTER_RELU),
        _linear(layout, shorts(2, 7, 19), 21, NARROW),
        _linear(layout, _bytes(11, 20), 21, FULL),
        _linear(layout, shorts(9, 80), 80, FULL),
        _linear(layout, shorts(2, 5, 3, 4), 5, FULL, dim=1),
        _linear(layout, shorts(3, 9), 69, CLAMPED, residual=shorts(3, 69), addition=_ADDITION),
        _linear(layout, shorts(1, 1003), 70, FULL, is_wide=True),
        _past_32_bits(layout),
        _convolution(layout, shorts(2, 3, 9, 8), 7, FULL),
        _convolution(layout, shorts(1, 16, 4, 5), 18, NARROW, stride=[2, 1], padding=[0, 0, 1, 1]),
        _convolution(layout, _bytes(1, 4, 7, 6), 33, FULL, fill=-7),
        _convolution(layout, shorts(1, 6, 7, 6), 10, CLAMPED, groups=2, dilation=[3, 2], padding=[4, 0, 1, 3]),
        _convolution(layout, shorts(1, 120, 3, 4), 10, NARROW, is_wide=True, groups=2),
        _convolution(layout, shorts(2, 4, 3, 5), 9, FULL, residual=shorts(2, 9, 3, 5), addition=_ADDITION),
    ]


_SMALL = _weight(1, 4, 4), _scaling(T(), 4, 4, FULL)
_IMAGE = _bytes(1, 4, 3, 3), _weight(1, 4, 36), _SMALL[1], FULL

CASES = [
    *(each for layout in LAYOUTS for each in _in_layout(layout)),
    _depthwise(shorts(1, 16, 25, 5), FULL),
    _depthwise(shorts(2, 21, 5, 7), NARROW),
    _depthwise(shorts(1, 8, 3, 70), _AFTER_RELU),
    _depthwise(shorts(1, 76, 6, 6), CLAMPED, stride=[2, 2], padding=[0, 0, 1, 1]),
    _depthwise(shorts(1, 32, 9, 1), FULL, kernel_size=[5, 1], padding=[4, 0, 0, 0]),
    _depthwise(shorts(1, 5, 12, 19), FULL, kernel_size=[4, 5], dilation=[2, 3], padding=[3, 6]),
    _depthwise(shorts(1, 3, 7, 8), FULL, dilation=[1, 2]),
    rejects(_LINEAR, T(2, 4, dtype=np.int32), *_SMALL, FULL, 1, -1, blame="input", only="int16"),
    rejects(_LINEAR, shorts(2, 4), *_SMALL, FULL, 1, -1, blame="output", only="int8"),
    rejects(_LINEAR, _bytes(2, 4), _SMALL[0], _SMALL[1].astype(np.int64), FULL, 1, -1, blame="scaling", only="int16"),
    rejects(_LINEAR, shorts(2, 4), *_SMALL, NARROW, 1, -1, _bytes(2, 4), _ADDITION, blame="residual", only="int8"),
    rejects(_CONVOLUTION, *_IMAGE, 1, groups=1, blame="fill", only="int16", **_WINDOW),
    rejects(_DEPTHWISE, *_IMAGE, blame="input", only="int16", **_WINDOW),
]

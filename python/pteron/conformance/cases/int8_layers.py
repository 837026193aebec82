"""Pteron's own int8 layers, in each layout. The shapes reach every tile of every instruction set, and its edges."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import LAYOUTS, SLICE
from ..case import Case, T, case, rejects

CONVOLUTION, DEPTHWISE = "pteron::int8_convolution.out", "pteron::int8_depthwise.out"
LINEAR, MATMUL = "pteron::int8_linear.out", "pteron::int8_matmul.out"
FULL, CLAMPED = [-3, -128, 127], [5, -20, 90]
ADDITION = [7, 1 << 30, 0, 1_500_000_000, -1, 1_900_000_000, -19, -4, -100, 127]
WINDOW: dict[str, Any] = {"kernel_size": [3, 3], "stride": [1, 1], "padding": [1, 1], "dilation": [1, 1], "fill": -7}
_random = np.random.default_rng(0)


def _bytes(*shape: int) -> T:
    return T(*shape, dtype=np.int8, low=-128, high=127)


def _scaling(channels: int, terms: int) -> Array:
    """Most channels spread their results over the int8s. Every fifth has numbers from the ends of their ranges."""
    bias, multipliers = _random.integers(-9000, 9000, channels), _random.integers(1 << 30, 1 << 31, channels)
    scaling = np.stack([bias, multipliers, -7 - terms.bit_length() // 2 - _random.integers(2, size=channels)])
    ends = [
        (0, 2**31 - 1, -(2**31)),
        (0, 1 << 16, 1 << 22, 2**31 - 1, -(2**31), -5),
        (0, 1, 2, -1, -2, -31, 31, 40, -40),
    ]
    scaling[:, 4::5] = [_random.choice(numbers, channels // 5) for numbers in ends]
    return scaling.astype(np.int32).ravel()


def _packed(layout: int, channels: int, terms: int, groups: int = 1) -> tuple[T, Array]:
    return _bytes(groups * math.prod(LAYOUTS[layout].padded(channels // groups, terms))), _scaling(channels, terms)


def _linear(layout: int, shape: tuple[int, ...], channels: int, output: list[int], dim: int = -1, **more: Any) -> Case:
    return case(LINEAR, _bytes(*shape), *_packed(layout, channels, shape[dim]), output, layout, dim, **more)


def _convolution(layout: int, shape: tuple[int, ...], channels: int, groups: int = 1, **more: Any) -> Case:
    more = WINDOW | more
    packed = _packed(layout, channels, shape[1] // groups * math.prod(more["kernel_size"]), groups)
    return replace(case(CONVOLUTION, _bytes(*shape), *packed, FULL, layout, groups=groups, **more), channels_last=True)


def _depthwise(shape: tuple[int, ...], output: list[int], **more: Any) -> Case:
    channels, taps = shape[1], math.prod((WINDOW | more)["kernel_size"])
    weight = _bytes((channels + -channels % SLICE) * taps + SLICE)
    written = case(DEPTHWISE, _bytes(*shape), weight, _scaling(channels, taps), output, **WINDOW | more)
    return replace(written, channels_last=True)


def _one_frame(channels: int, taps: int, dilation: int, output: list[int]) -> Case:
    """A single window with no padding, which is read where it lies."""
    window = {"kernel_size": [1, taps], "padding": [0, 0], "dilation": [1, dilation]}
    return _depthwise((1, channels, 1, (taps - 1) * dilation + 1), output, **window)


def _in_layout(layout: int) -> list[Case]:
    return [
        _linear(layout, (160,), 83, FULL),
        _linear(layout, (1, 7), 3, CLAMPED),
        _linear(layout, (15, 48), 50, CLAMPED),
        _linear(layout, (2, 7, 19), 21, FULL),
        _linear(layout, (53, 4), 8, FULL),
        _linear(layout, (9, 80), 80, FULL),
        _linear(layout, (2, 5, 3, 4), 5, FULL, dim=1),
        _linear(layout, (5, 16), 16, FULL, residual=_bytes(5, 16), addition=ADDITION),
        _linear(layout, (3, 9), 69, CLAMPED, residual=_bytes(3, 69), addition=ADDITION),
        _convolution(layout, (2, 3, 9, 8), 7),
        _convolution(layout, (1, 16, 4, 5), 18, stride=[2, 1], padding=[0, 0, 1, 1]),
        _convolution(layout, (1, 1, 13, 10), 33, kernel_size=[10, 4], stride=[2, 2], padding=[5, 1]),
        _convolution(layout, (1, 6, 7, 6), 10, 2, kernel_size=[2, 3], dilation=[3, 2], padding=[4, 0, 1, 3]),
        _convolution(layout, (1, 8, 15, 13), 70, dilation=[2, 1], stride=[1, 2]),
        _convolution(layout, (1, 32, 3, 3), 4, 2, padding=[4, 4]),
        _convolution(layout, (1, 24, 5, 5), 12, kernel_size=[1, 1], stride=[2, 2], padding=[0, 0]),
        _convolution(layout, (2, 4, 3, 5), 9, residual=_bytes(2, 9, 3, 5), addition=ADDITION),
    ]


_LINEAR = (_bytes(2, 4), *_packed(1, 4, 4))
_IMAGE = (_bytes(1, 4, 3, 3), *_packed(1, 4, 36), FULL, 1)

CASES = [
    _one_frame(37, 5, 1, FULL),
    _one_frame(32, 3, 2, CLAMPED),
    *(each for layout in LAYOUTS for each in _in_layout(layout)),
    _depthwise((1, 16, 25, 5), FULL),
    _depthwise((2, 21, 5, 7), CLAMPED),
    _depthwise((1, 8, 4, 45), FULL),
    _depthwise((1, 76, 6, 6), FULL, stride=[2, 2], padding=[0, 0, 1, 1]),
    _depthwise((1, 3, 31, 23), CLAMPED, stride=[2, 2]),
    _depthwise((1, 32, 9, 1), FULL, kernel_size=[5, 1], padding=[4, 0, 0, 0]),
    _depthwise((1, 5, 12, 19), FULL, kernel_size=[4, 5], dilation=[2, 3], padding=[3, 6]),
    _depthwise((1, 2, 20, 40), FULL, kernel_size=[1, 2], stride=[3, 1], padding=[19, 0, 20, 1]),
    case(MATMUL, _bytes(2, 5, 9), _bytes(2, 9, 7), False, 3, -128, 1_300_000_000, -8, FULL),
    case(MATMUL, _bytes(3, 11, 37), _bytes(3, 70, 37), True, -128, 127, 2_000_000_000, -11, CLAMPED),
    case(MATMUL, _bytes(1, 29, 83), _bytes(1, 83, 35), False, 127, -5, 1_100_000_000, -11, FULL),
    rejects(LINEAR, *_LINEAR, FULL, 4, -1, blame="layout", only="int8"),
    rejects(LINEAR, *_LINEAR, FULL, 2, -1, blame="weight", only="int8"),
    rejects(LINEAR, *_LINEAR, [0, 5, 4], 1, -1, blame="output", only="int8"),
    rejects(LINEAR, *_LINEAR, FULL, 1, -1, _bytes(2, 3), ADDITION, blame="residual", only="int8"),
    rejects(CONVOLUTION, *_IMAGE, groups=3, blame="groups", only="int8", **WINDOW),
    rejects(CONVOLUTION, *_IMAGE, groups=1, blame="stride", only="int8", **WINDOW | {"stride": [0, 1]}),
    rejects(DEPTHWISE, _bytes(1, 4, 3, 3), _bytes(36), _scaling(4, 9), FULL, blame="weight", only="int8", **WINDOW),
    rejects(MATMUL, _bytes(2, 5, 9), _bytes(2, 9, 7), True, 0, 0, 1, 0, FULL, blame="other", only="int8"),
]

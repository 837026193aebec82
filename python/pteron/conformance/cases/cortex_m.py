"""Cases for the operators of the Cortex-M back end."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...dtypes import Array
from ..case import Case, Index, T, Values, case, rejects

_HALF, _SCRATCH = 2**30, np.zeros(4, np.uint8)
_SUM = (3, _HALF, 0), (-7, 1462914781, -1), (5, 1686089605, -19)
_SOFTMAX = (0, -128, 1717986918, 23, -248)


def _bytes(*shape: int) -> T:
    return T(*shape, low=-128, high=127)


def _filter(*shape: int) -> Array:
    """Its shape never varies, since a layer's scratch is sized for one filter."""
    return np.random.default_rng(0).integers(-128, 128, shape, np.int8)


def _int32s(*shape: int, low: int = -5000, below: int = 5000) -> T:
    return Index(*shape, low=low, below=below, dtype=np.int32)


def _case(name: str, *args: Any, **named: Any) -> Case:
    return case(f"cortex_m::{name}.out", *args, **named)


def _rejects(name: str, *args: Any, blame: str, only: str = "int8") -> Case:
    return rejects(f"cortex_m::{name}.out", *args, blame=blame, only=only)


def _scaling(channels: int) -> tuple[Any, ...]:
    """From the input's offset to the first scratch tensor."""
    multipliers = np.linspace(_HALF, 2**31 - 1, channels).astype(np.int32)
    return 17, -9, multipliers, _int32s(channels, low=-10, below=-6), -100, 120, _SCRATCH


def _images(suffix: str) -> Iterator[Case]:
    def image(batch: int, channels: int, height: int, width: int) -> T:
        return _bytes(batch, height, width, channels) if suffix else _bytes(batch, channels, height, width)

    plain, wide = ([1, 1], [0, 0], [1, 1]), ([2, 1], [2, 1], [1, 2])
    name = f"quantized_conv2d{suffix}"
    yield _case(name, image(2, 3, 7, 6), _filter(5, 4, 2, 3), _int32s(5), *wide, *_scaling(5))
    yield _case(name, image(1, 6, 3, 4), _filter(10, 1, 1, 3), None, *plain, *_scaling(10))
    yield _rejects(name, image(1, 4, 3, 3), _filter(2, 1, 1, 3), None, *plain, *_scaling(2), blame="weight")
    yield _rejects(name, image(1, 3, 3, 3), _filter(2, 1, 1, 3), _int32s(3), *plain, *_scaling(2), blame="bias")
    name = f"quantized_depthwise_conv2d{suffix}"
    yield _case(name, image(2, 5, 7, 6), _filter(1, 3, 3, 5), _int32s(5), *wide, 1, *_scaling(5))
    yield _case(name, image(1, 2, 5, 5), _filter(1, 4, 3, 6), None, *plain, 3, *_scaling(6))
    yield _rejects(
        name, image(1, 2, 3, 3), _filter(1, 1, 1, 4), None, *plain, 1, *_scaling(4), blame="depth_multiplier"
    )
    name, rest = f"quantized_transpose_conv2d{suffix}", (*_scaling(18), _SCRATCH)
    yield _case(name, image(2, 3, 4, 5), _filter(18, 3, 2, 3), _int32s(18), [2, 3], [1, 0], [1, 2], [1, 2], *rest)
    yield _rejects(
        name, image(1, 3, 2, 2), _filter(18, 1, 1, 3), None, [0, 1], [0, 0], [0, 0], [1, 1], *rest, blame="stride"
    )
    name, rest = f"quantized_avg_pool2d{suffix}", (3, _HALF, -4, _SCRATCH)
    yield _case(name, image(2, 45, 6, 7), [3, 2], [2, 2], [1, 1], True, *rest)
    yield _case(name, image(1, 300, 5, 3), [5, 3], [5, 3], [0, 0], False, *rest)
    yield _rejects(name, image(1, 2, 3, 3), [4, 4], [1, 1], [0, 0], False, *rest, blame="kernel_size")
    name = f"quantized_max_pool2d{suffix}"
    yield _case(name, image(2, 45, 6, 7), [3, 2], [2, 1], [1, 1], [1, 2], True, 3, 3, 3, 110)
    yield _case(name, image(1, 20, 4, 9), [2, 2], [2, 1], [0, 0], [1, 1], False, 0, 0, -128, 127)
    yield _rejects(name, image(1, 2, 3, 3), [2, 2], [1, 1], [0, 0], [1, 1], False, 0, 0, 1, 0, blame="activation_max")


def _pairs(x: T, y: T) -> Iterator[Case]:
    yield _case("quantized_add", x, *_SUM[0], y, *_SUM[1], *_SUM[2], -128, 127)
    yield _case("quantized_add", x, *_SUM[0], y, -7, -1462914781, -1, *_SUM[2], 5, 100)
    yield _case("quantized_mul", x, 3, y, -162, -20, 1462914781, -7)
    yield _case("quantized_div", x, 3, y, -2, 7, 10.5)
    yield _case("minimum", x, y)
    yield _case("maximum", x, y)


CASES = [
    *_images(""),
    *_images("_nhwc"),
    *(each for shape in [(2, 3, 4, 47), (1, 3, 1, 1), ()] for each in _pairs(_bytes(2, 3, 4, 47), _bytes(*shape))),
    _rejects("quantized_add", T(2), 128, _HALF, 0, T(2), *_SUM[1], *_SUM[2], 0, 9, blame="self_zero_point"),
    _rejects("quantized_mul", T(2), 0, T(3), 0, 0, _HALF, 0, blame="other"),
    _rejects("quantized_div", T(2), 0, T(2), 0, 0, 1.0, blame="self", only="int32"),
    *(_rejects(name, T(2), T(2), blame="self", only="uint8") for name in ("minimum", "maximum")),
    _case("quantized_activation", _bytes(3, 101), _bytes(256)),
    _rejects("quantized_activation", T(3), T(255), blame="lut"),
    _case("quantize_per_tensor", T(2, 3, 37), 0.02, 3, -128, 127, 1),
    _case("quantize_per_tensor", T(9), 0.001, -300, -(2**15), 2**15 - 1, 2),
    _rejects("quantize_per_tensor", T(9), 0.1, 0, 0, 9, 3, blame="dtype", only="float32"),
    *(
        _case("dequantize_per_tensor", _bytes(3, 37), 0.02, 3, 0, 127, code, only=dtype)
        for code, dtype in enumerate(("uint8", "int8", "int16"))
    ),
    _rejects("dequantize_per_tensor", T(3), 0.1, 2**15, 0, 9, 1, blame="zero_point"),
    _case("transpose", _bytes(2, 3, 4, 5), [0, 2, 3, 1]),
    _rejects("transpose", T(2, 3), [1, 1], blame="perm"),
    *(
        _case("pad", _bytes(*shape), [1, 0, 2, 3], [0, 2, 1, 0], -7)
        for shape in [(5,), (2, 3), (2, 3, 4, 5), (2, 1, 4, 5), (2, 3, 1, 1)]
    ),
    _rejects("pad", T(3), [0, 0, 0, -1], [0, 0, 0, 0], 0, blame="pre_pad"),
    *(_case("softmax", _bytes(*shape), dim, *_SOFTMAX) for shape, dim in [((7, 12), -1), ((3, 4, 2), 1), ((1,), 0)]),
    _case("softmax", T(2, 600, low=0, high=3), 1, *_SOFTMAX),
    _case("softmax", _bytes(5, 9), 1, 0, -128, _HALF, 26, -31),
    _case("softmax", Values([[4, 4], [-128, 127]]), 1, *_SOFTMAX),
    _rejects("softmax", T(3), 0, 0, 0, _HALF, 20, -9, blame="output_zero_point"),
    _case("quantized_linear", _bytes(2, 3, 37), _bytes(9, 37), _int32s(9), None, 128, 0, 5, [_HALF], [-8], 127, -128),
    _case("quantized_linear", _bytes(1, 8), _bytes(70, 8), None, _int32s(1, 70), -3, 4, 5, [_HALF], [-7], 90, 5),
    _rejects("quantized_linear", T(1, 7), T(3, 8), None, None, 0, 0, 0, [_HALF], [0], 127, -128, blame="input"),
    _case("quantized_batch_matmul", _bytes(2, 3, 17), 5, _bytes(2, 6, 17), -9, 4, 1462914781, -9, _SCRATCH),
    _rejects("quantized_batch_matmul", T(2, 3, 4), 0, T(2, 4, 3), 0, 0, _HALF, 0, _SCRATCH, blame="rhs_transposed"),
]

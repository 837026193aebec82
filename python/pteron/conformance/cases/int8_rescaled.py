"""Cases for the int8 operators whose output has any scale."""

import numpy as np

from ...dtypes import Array
from ..case import T, case, rejects

_POOL, _SOFTMAX = "pteron::int8_avg_pool2d.out", "pteron::int8_softmax.out"
_RESIZE, _NORM = "pteron::int8_resize_bilinear.out", "pteron::int8_norm.out"
_ATTENTION = "pteron::int8_attention.out"
_FULL, _CLAMPED = [-3, -128, 127], [5, -20, 90]
_POWERS = np.exp(-0.05 * np.arange(256)).astype(np.float32)


def _bytes(*shape: int) -> T:
    return T(*shape, low=-128, high=127)


def _affine(length: int) -> tuple[Array, Array]:
    """A weight and a bias that spread normalized rows over the int8s."""
    return np.linspace(-(2**23), 2**24, length).astype(np.int32), np.linspace(-4000, 900, length).astype(np.int32)


_HEADS = _bytes(2, 4, 15, 7), _bytes(2, 2, 19, 7), _bytes(2, 2, 19, 5)
_SCALES = [3, -128, 127], 90_000, 100_000, _FULL
_HIDDEN = np.triu(np.ones((15, 19), bool))  # its first row sees nothing
_ADDED = np.where(_HIDDEN, np.resize([-np.inf, -3e38, -1e4], (15, 1)), np.linspace(-2, 2, 19)).astype(np.float32)

CASES = [
    *(
        case(_POOL, _bytes(2, 45, 6, 7), [3, 2], [2, 2], [1, 1], True, include_pad, override, -9, 1.7, [4, -90, 127])
        for include_pad, override in [(True, None), (False, None), (True, 5)]
    ),
    case(_POOL, _bytes(2, 9, 4, 3), [], [], [0, 0], False, True, None, 5, 2.5, [0, -128, 127]),
    case(_POOL, _bytes(300, 5, 3), [5, 3], [], [0, 0], False, True, None, 0, 1.0, [0, -128, 127]),
    rejects(_POOL, T(1, 2, 2), [2, 2], [], [0, 0], False, True, None, 0, 1.0, [0, 1], blame="output", only="int8"),
    *(case(_SOFTMAX, _bytes(3, 20, 5), dim, _POWERS, 300.0, [-128, -128, 127]) for dim in (1, -1)),
    case(_SOFTMAX, _bytes(2, 12), 1, _POWERS, 1.0, None),
    rejects(_SOFTMAX, T(3), 0, _POWERS[1:], 1.0, None, blame="powers", only="int8"),
    *(
        case(_RESIZE, _bytes(2, 19, 5, 4), size, align_corners, [], -9, 70_000, _FULL)
        for size in ([10, 8], [3, 11], [1, 1])
        for align_corners in (False, True)
    ),
    case(_RESIZE, _bytes(1, 2, 5, 1), [8, 3], False, [2**32 * 10 // 17, 0], 127, 2**22, _CLAMPED),
    case(_RESIZE, _bytes(1, 3, 3, 4), [4, 8], False, [], 0, 65_536, _FULL, [9, 18, 2, 5]),
    rejects(_RESIZE, T(1, 3, 3, 4), [5, 8], False, [], 0, 65_536, _FULL, [9, 18, 2, 5], blame="band", only="int8"),
    rejects(_RESIZE, T(1, 1, 2, 2), [4, 4], False, [-1, 0], 0, 65_536, _FULL, blame="steps", only="int8"),
    rejects(_RESIZE, T(1, 1, 2, 2), [4, 4], False, [], 0, 2**22 + 1, _FULL, blame="multiplier", only="int8"),
    *(case(_NORM, _bytes(2, 3, 37), *_affine(37), centered, -9, 5000, _FULL) for centered in (False, True)),
    case(_NORM, T(9, 3, low=126, high=127), *_affine(3), True, -128, 1, _CLAMPED),
    case(_NORM, _bytes(2, 700), *_affine(700), False, 127, 2**42, _FULL),
    rejects(_NORM, T(2, 3), *_affine(4), True, 0, 1, _FULL, blame="weight", only="int8"),
    rejects(_NORM, T(2, 3), *_affine(3), True, 0, 0, _FULL, blame="epsilon", only="int8"),
    *(case(_ATTENTION, *_HEADS, mask, 0.0, *_SCALES) for mask in (None, _ADDED)),
    *(case(_ATTENTION, *_HEADS, _HIDDEN, fill, *_SCALES) for fill in (-np.inf, -1e9, 0.5)),
    case(_ATTENTION, _bytes(1, 32), _bytes(70, 32), _bytes(70, 81), None, 0.0, [0, 5, -7], -12_000, 2**18, _CLAMPED),
    case(_ATTENTION, _bytes(2, 4, 15, 19), None, _HEADS[2], _HIDDEN, -np.inf, [9, 0, 4], 2**25, 2**17, _FULL),
    rejects(_ATTENTION, T(2, 3), T(4, 3), T(5, 3), None, 0.0, *_SCALES, blame="value", only="int8"),
    rejects(_ATTENTION, *[T(2, 64)] * 3, None, 0.0, [0, 0, 0], 2**31 - 1, 1, _FULL, blame="multiplier", only="int8"),
]

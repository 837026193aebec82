"""Cases for the int8 operators whose output has any scale."""

import numpy as np

from ..case import T, case, rejects

_POOL, _SOFTMAX = "pteron::int8_avg_pool2d.out", "pteron::int8_softmax.out"
_RESIZE = "pteron::int8_resize_bilinear.out"
_FULL, _CLAMPED = [-3, -128, 127], [5, -20, 90]
_POWERS = np.exp(-0.05 * np.arange(256)).astype(np.float32)


def _bytes(*shape: int) -> T:
    return T(*shape, low=-128, high=127)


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
]

"""Cases for the int8 operators whose output has any scale."""

import numpy as np

from ..case import T, case, rejects

_POOL, _SOFTMAX = "pteron::int8_avg_pool2d.out", "pteron::int8_softmax.out"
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
]

"""Cases for the int16 operators that have no weights."""

import numpy as np

from ..case import T, case, rejects

_ADD, _MUL, _REQUANTIZE, _TABLE, _SOFTMAX, _MAX_POOL, _AVG_POOL = (
    f"pteron::int16_{name}.out" for name in ("add", "mul", "requantize", "table", "softmax", "max_pool2d", "avg_pool2d")
)
FULL, CLAMPED, NARROW = [-300, -32768, 32767], [500, -9000, 21000], [5, -100, 120]
_HALF = 1 << 30
_POWERS = np.rint(32767 * np.exp(np.linspace(-10, 0, 513))).astype(np.int16)
_RECIPROCALS = np.rint(32767 / np.linspace(1, 2, 513)).astype(np.int16)


def shorts(*shape: int) -> T:
    return T(*shape, dtype=np.int16, low=-32768, high=32767)


def any_width(*shape: int) -> T:
    return T(*shape, low=-32768, high=32767)


_TERMS = any_width(3, 71), -9, _HALF, 0, any_width(71), 127
_WINDOWS = [3, 2], [2, 2], [1, 1]

CASES = [
    case(_ADD, *_TERMS, 1_500_000_000, -1, -7, 1_900_000_000, -14, -32768, 32767, out_dtype=np.int16),
    case(_ADD, *_TERMS, -1_500_000_000, -3, 5, 1_200_000_000, -21, -100, 120, out_dtype=np.int8),
    case(
        _ADD, shorts(1100), -32768, _HALF, 0, any_width(1), 0, _HALF, 0, 0, _HALF, -14, -9000, 32767, out_dtype=np.int16
    ),
    case(_ADD, shorts(37), 32767, 2**31 - 1, 3, shorts(37), 0, 5, -31, 0, 2**31 - 1, 0, -32768, 32767, only="int16"),
    rejects(_ADD, T(3), 0, -1, 0, T(3), 0, 1, 0, 0, 1, 0, 0, 1, blame="self_multiplier", only="int16"),
    case(_MUL, any_width(2, 3, 37), 5, shorts(3, 1), -7, False, 1_300_000_000, -15, CLAMPED, out_dtype=np.int16),
    case(_MUL, shorts(83), -32768, shorts(83), 32767, True, 2_000_000_000, -15, FULL, only="int16"),
    case(_MUL, any_width(70), 0, any_width(70), 0, False, _HALF, 1, FULL, out_dtype=np.int16),
    case(_MUL, shorts(70), 0, any_width(70), 3, False, _HALF, -19, NARROW, out_dtype=np.int8),
    rejects(_MUL, T(3), 200, T(3), 0, False, 1, 0, NARROW, blame="self_zero_point", only="int8"),
    case(_REQUANTIZE, any_width(5, 231), -9, 1_400_000_000, -7, NARROW, out_dtype=np.int8),
    *(case(_REQUANTIZE, any_width(75), 3, 1_100_000_000, shift, FULL, out_dtype=np.int16) for shift in (8, 0, -1)),
    rejects(_REQUANTIZE, T(3), 0, _HALF, 32, FULL, blame="shift", only="int16"),
    rejects(_REQUANTIZE, T(3), 0, _HALF, 0, FULL, blame="output", only="int8"),
    *(case(_TABLE, any_width(3, 47), shorts(257), out_dtype=dtype) for dtype in (np.int8, np.int16)),
    *(case(_TABLE, shorts(131), shorts(entries), only="int16") for entries in (513, 4097)),
    case(_TABLE, np.array([-32768, -1, 0, 64, 32767], np.int16), shorts(513), only="int16"),
    rejects(_TABLE, T(3), shorts(512), blame="table", only="int16"),
    rejects(_TABLE, T(3), shorts(513), blame="table", only="int8"),
    *(case(_SOFTMAX, shorts(3, 21, 5), dim, 1_500_000_000, 1, _POWERS, _RECIPROCALS) for dim in (1, -1)),
    case(_SOFTMAX, shorts(4, 9), 1, _HALF, -2, shorts(513), shorts(513)),
    rejects(_SOFTMAX, T(3), 0, _HALF, 0, _POWERS[1:], _RECIPROCALS, blame="powers", only="int16"),
    case(_MAX_POOL, shorts(2, 21, 6, 7), *_WINDOWS, [1, 2], True, -32768, 32767),
    case(_MAX_POOL, shorts(3, 4, 9), [2, 2], [], [0, 0], [1, 1], False, 9000, 25000),
    rejects(_MAX_POOL, T(1, 2, 2), [2, 2], [], [0, 0], [1, 1], False, 1, 0, blame="high", only="int16"),
    *(
        case(
            _AVG_POOL,
            shorts(2, 21, 6, 7),
            *_WINDOWS,
            True,
            include_pad,
            override,
            -900,
            1_700_000_000,
            1,
            CLAMPED,
            only="int16",
        )
        for include_pad, override in [(True, None), (False, None), (True, 5)]
    ),
    case(_AVG_POOL, any_width(2, 21, 6, 7), *_WINDOWS, False, False, None, -9, 1_700_000_000, -1, NARROW),
    case(_AVG_POOL, shorts(300, 4, 3), [], [], [0, 0], False, True, 1, 5, _HALF, -3, FULL, only="int16"),
    rejects(
        _AVG_POOL, T(1, 2, 2), [], [], [0, 0], False, True, 0, 0, 1, 0, FULL, blame="divisor_override", only="int16"
    ),
]

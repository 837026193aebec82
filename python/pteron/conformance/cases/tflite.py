"""Cases for the operators that only TensorFlow Lite Micro's rounding needs."""

import numpy as np

from ..case import T, case, rejects
from .int16 import CLAMPED, FULL, NARROW, any_width, shorts

_LOGISTIC, _MATMUL, _REQUANTIZE, _QUANTIZE, _SOFTMAX = (
    f"pteron::{name}.out"
    for name in ("int16_logistic", "int16_matmul", "int32_requantize", "quantize_by_division", "widening_softmax")
)
LOGISTIC_TABLE = np.rint(32767 * np.tanh(np.arange(256) / 48)).astype(np.int16)
_BYTES = T(2, 4, 19, dtype=np.int8, low=-128, high=127)
_BIAS = T(2, 4, dtype=np.int32, low=-90_000, high=90_000)
_TIES = np.array([-0.75, -0.25, 0.24999999, 0.25, 0.75, 1.25, 1e9, -1e9], np.float32)

CASES = [
    *(case(_LOGISTIC, shorts(3, 71), LOGISTIC_TABLE, 20_000, 12, is_tanh) for is_tanh in (False, True)),
    *(case(_LOGISTIC, shorts(40), shorts(256), 3, 0, is_tanh) for is_tanh in (False, True)),
    rejects(_LOGISTIC, T(3), LOGISTIC_TABLE[1:], 3, 0, False, blame="table", only="int16"),
    rejects(_LOGISTIC, T(3), LOGISTIC_TABLE, 2**15, 0, False, blame="multiplier", only="int16"),
    case(_MATMUL, any_width(2, 3, 19), _BYTES, _BIAS, 5, -3, 1_500_000_000, -8, False, CLAMPED, out_dtype=np.int16),
    case(
        _MATMUL, any_width(2, 3, 19), shorts(2, 4, 19), None, 0, 0, 1_300_000_000, -17, True, FULL, out_dtype=np.int16
    ),
    case(_MATMUL, any_width(2, 1, 19), shorts(2, 4, 19), _BIAS, 0, 9, 1 << 30, -20, False, NARROW, out_dtype=np.int8),
    rejects(_MATMUL, T(2, 3, 5), T(2, 3, 4), None, 0, 0, 1, 0, False, NARROW, blame="other", only="int16"),
    *(
        case(_REQUANTIZE, any_width(3, 21), -9, 1_400_000_000, shift, 7, out_dtype=dtype)
        for shift, dtype in [(-7, np.int8), (1, np.int16), (9, np.int32)]
    ),
    rejects(_REQUANTIZE, T(3), 0, 1, 32, 0, blame="shift", only="int32"),
    *(case(_QUANTIZE, T(3, 21), 0.013, -9, out_dtype=dtype) for dtype in (np.int8, np.int16)),
    case(_QUANTIZE, _TIES, 0.5, 3, out_dtype=np.int8),
    rejects(_QUANTIZE, T(3), 0.5, 2**15, blame="zero_point", out_dtype=np.int8),
    *(case(_SOFTMAX, _BYTES, dim, 1_500_000_000, 22, -496) for dim in (1, -1)),
    case(_SOFTMAX, T(2, 700, low=100, high=127), 1, 1 << 30, 15, -255),
    rejects(_SOFTMAX, T(3), 0, 1 << 30, 32, 0, blame="input_shift", only="int8"),
]

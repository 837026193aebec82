"""Cases for scans."""

import numpy as np

from ..case import T, Values, case, rejects

CUMSUM, CUMPROD, LOGCUMSUMEXP = "aten::cumsum.out", "aten::cumprod.out", "aten::logcumsumexp.out"
PEAKS = ("aten::cummax.out", "aten::cummin.out")
OPS = (CUMSUM, CUMPROD, LOGCUMSUMEXP, *PEAKS)
SHAPES = [((2, 9), -1), ((2, 3, 9), 1), ((), 0), ((2, 0), 1), ((0, 2), 1)]
INT8, FLOAT16, FLOAT64, BOOL = 1, 5, 7, 11

CASES = [
    *(case(op, T(*shape), dim) for op in OPS for shape, dim in SHAPES),
    *(case(op, T(2, 531, low=0.9, high=1.1), dim, only="float32") for op in OPS for dim in (0, 1)),
    *(case(op, T(3, 4, finite=True), 0, dtype=code) for op in (CUMSUM, CUMPROD) for code in (INT8, FLOAT16, FLOAT64)),
    *(case(op, Values([1, 1, 0, 0, np.nan, 2, np.nan]), 0, only="floating") for op in PEAKS),
    case(LOGCUMSUMEXP, Values([-np.inf, -np.inf, -1000, 1000, 999, np.inf, np.inf, 0]), 0),
    case(CUMSUM, Values([1, np.inf, 1, -np.inf, 1]), 0, only="floating"),
    case(CUMSUM, np.full(50_000, 0.1, np.float32), 0, only="float32"),
    *(rejects(op, T(2, 3), 2, blame="dim") for op in OPS),
    *(rejects(op, T(3), 0, dtype=BOOL, blame="dtype") for op in (CUMSUM, CUMPROD)),
    rejects(LOGCUMSUMEXP, T(3), 0, blame="self", only="int32"),
]

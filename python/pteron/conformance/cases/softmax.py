"""Cases for softmax."""

import numpy as np

from ..case import T, Values, case, rejects

OPS = ("aten::_softmax.out", "aten::_log_softmax.out")
SHAPES = [((3, 10), -1), ((2, 5, 9), 1), ((4, 3), 0), ((), 0), ((2, 0), 1), ((0, 2), 1)]
LONG_SHAPES = [((2, 531), 1), ((3, 531), 0), ((531, 2), 0), ((5, 16), 1), ((3, 33), 1), ((1, 9001), 1), ((70, 2), 1)]
EXTREMES = Values([[1000, 999, -1000], [-np.inf, 0, 1], [-np.inf] * 3, [np.inf, 0, 1], [0, np.nan, 1]])

CASES = [
    *(case(op, T(*shape), dim, False) for op in OPS for shape, dim in SHAPES),
    *(case(op, T(*shape), dim, False, only="float32") for op in OPS for shape, dim in LONG_SHAPES),
    *(case(op, EXTREMES, dim, False) for op in OPS for dim in (0, 1)),
    *(rejects(op, T(2, 3), 2, False, blame="dim") for op in OPS),
    *(rejects(op, T(2, 3), 1, True, blame="half_to_float", only="float16") for op in OPS),
    *(rejects(op, T(2, 3), 1, False, blame="self", only="int32") for op in OPS),
]

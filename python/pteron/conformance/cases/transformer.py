"""The fused operators of transformers."""

from math import inf

import numpy as np

from ..case import Mask, T, Values, case, rejects

ATTENTION, LAYER_NORM, RMS_NORM = "pteron::attention.out", "pteron::layer_norm.out", "pteron::rms_norm.out"


def _small(*shape: int) -> T:
    return T(*shape, low=-2, high=2)


HEADS = _small(2, 4, 3, 5), _small(2, 4, 6, 5), _small(2, 4, 6, 7)
HIDDEN_ROW = Values([[0, -inf, 1, 0, 0, -inf], [-inf] * 6, [-inf, 0, 0, 0, 0, -inf]])
ROWS = [(7,), (3, 16), (2, 5, 33), (6, 1), (0, 4), (3, 0), (2, 700), (70, 130)]

CASES = [
    *(case(ATTENTION, *HEADS, mask, 0.4) for mask in (None, _small(), _small(6), _small(3, 1), _small(2, 1, 3, 6))),
    *(case(ATTENTION, *HEADS, HIDDEN_ROW, 0.4, safe=safe) for safe in (False, True)),
    *(case(ATTENTION, *HEADS, Mask(4, 3, 6), -0.3, fill) for fill in (-inf, -1e9, 1.5)),
    case(ATTENTION, *HEADS, Mask(3, 1), 0.4, -inf, safe=True),
    case(ATTENTION, T(3, 4), T(5, 4), T(5, 2), None, 0.01),
    case(ATTENTION, _small(2, 6, 1, 16), _small(2, 2, 70, 16), _small(2, 3, 70, 16), _small(70), 0.25),
    case(ATTENTION, _small(3, 131, 8), _small(1, 67, 8), _small(1, 67, 9), _small(131, 67), 0.35),
    case(ATTENTION, _small(5, 3), _small(300, 3), _small(300, 66)),
    *(
        case(ATTENTION, _small(heads, queries, depth), _small(heads, keys, depth), _small(heads, keys, 2))
        for heads, queries, keys, depth in [(0, 2, 3, 4), (2, 0, 3, 4), (2, 3, 0, 4), (2, 3, 4, 0), (1, 1, 1, 1)]
    ),
    rejects(ATTENTION, T(4), T(4), T(4), blame="query"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), blame="query", only="int32"),
    rejects(ATTENTION, T(3, 4), T(5, 3), T(5, 2), blame="key"),
    rejects(ATTENTION, T(4, 3, 4), T(3, 5, 4), T(4, 5, 2), blame="key"),
    rejects(ATTENTION, T(2, 1, 3, 4), T(1, 1, 5, 4), T(2, 1, 5, 2), blame="key"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(6, 2), blame="value"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), T(2, 3, 5), blame="mask"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), T(3, 5, dtype=np.int32), blame="mask"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), None, 0.0, blame="scale"),
    *(case(LAYER_NORM, T(*shape), T(*shape), T(shape[-1]), T(shape[-1]), 1e-5) for shape in ROWS),
    case(LAYER_NORM, T(5, 19), None, None, None, 1e-12),
    case(LAYER_NORM, T(2, 40, low=1000, high=1010), None, T(40), None, 1e-5),
    rejects(LAYER_NORM, T(), None, None, None, 1e-5, blame="input"),
    rejects(LAYER_NORM, T(2, 3), T(3), None, None, 1e-5, blame="residual"),
    rejects(LAYER_NORM, T(2, 3), None, None, T(2), 1e-5, blame="bias"),
    *(case(RMS_NORM, T(*shape), T(shape[-1]), 1e-6) for shape in ROWS),
    case(RMS_NORM, T(5, 19), None, 0.5),
    rejects(RMS_NORM, T(2, 3), T(1, 3), 1e-6, blame="weight"),
    rejects(RMS_NORM, T(2, 3), None, 1e-6, blame="input", only="int32"),
]

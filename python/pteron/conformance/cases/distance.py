"""Distances in the p-norm."""

from math import inf

import numpy as np

from ..case import T, case, rejects

CDIST, PDIST, DIST = "aten::_cdist_forward.out", "aten::_pdist_forward.out", "aten::dist.out"
ORDERS = (0.0, 0.5, 1.0, 2.0, 3.0, inf)

CASES = [
    *(case(CDIST, T(3, 19), T(4, 19), p, None) for p in ORDERS),
    case(CDIST, T(2, 1, 3, 4), T(3, 2, 4), 2.0, 2),
    case(CDIST, T(2, 600), T(2, 600), 1.0, None),
    *(case(CDIST, T(40, length), T(3, length), 2.0, None) for length in (3, 128, 129)),
    case(CDIST, T(2, 0), T(3, 0), 2.0, None),
    case(CDIST, T(0, 3), T(2, 2, 3), 2.0, None),
    rejects(CDIST, T(2, 3), T(2, 4), 2.0, None, blame="x2"),
    rejects(CDIST, T(2, 2, 3), T(3, 2, 3), 2.0, None, blame="x2"),
    rejects(CDIST, T(2, 3), T(2, 3), -1.0, None, blame="p"),
    rejects(CDIST, T(2, 3), T(2, 3), 2.0, 3, blame="compute_mode"),
    *(case(PDIST, T(5, 11), p) for p in ORDERS),
    *(case(PDIST, T(*shape)) for shape in ((0, 3), (1, 3), (3, 0))),
    rejects(PDIST, T(3, 2), only="int32", blame="self"),
    *(case(DIST, T(3, 1, 5), T(4, 5), p) for p in (*ORDERS, -inf, -1.5, 2)),
    case(DIST, T(), T()),
    case(DIST, T(0, 2), T(2)),
    case(DIST, T(3000), T(3000)),
    case(DIST, T(2, 3), T(3, dtype=np.int32), 1),
    rejects(DIST, T(2, 3), T(4), blame="other"),
    rejects(DIST, T(3), T(3), only="int64", blame="self"),
    rejects(DIST, T(0), T(0), inf, blame="p"),
]

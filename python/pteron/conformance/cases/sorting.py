"""Cases for sorting, order statistics, binary search and histograms."""

import numpy as np

from ..case import Index, T, Values, case, rejects

_LANES = [((), 0), ((1,), -1), ((7,), 0), ((3, 20), -1), ((5, 2, 3), 0), ((2, 4, 3), -2), ((0, 3), 1)]
_SPECIAL = Values([0.0, np.nan, -np.inf, -0.0, 1.0, -np.nan, np.inf, 0.0, -1.0])
_EDGES = Values([1, 2, 2, 2, 5, 7])
_SIDES = (False, True)

# Longer than the buffer on the stack: one has many ties, and one differs only in the lower half of 64 bits.
_TIED = Values(np.random.default_rng(0).choice([0, 1, 1, 1, 1, 2], 4000).tolist())
_CLOSE = 2**40 + np.random.default_rng(0).permutation(2500)
_LONG = [(T(2500), "float32,float16,float64,int8"), (_TIED, "float32,int64"), (_CLOSE, "int64")]

_SORT, _STABLE, _TOPK, _KTH = (
    f"aten::{name}" for name in ("sort.values", "sort.values_stable", "topk.values", "kthvalue.values")
)
_MEDIANS = ("aten::median.dim_values", "aten::nanmedian.dim_values")
_SEARCH, _BUCKETS, _HISTC = "aten::searchsorted.Tensor_out", "aten::bucketize.Tensor_out", "aten::histc.out"

CASES = [
    *(case(_SORT, T(*shape), dim) for shape, dim in [*_LANES, ((3, 0), 1)]),
    *(case(_STABLE, T(*shape), stable=True, dim=dim, descending=True) for shape, dim in _LANES),
    *(case(_SORT, _SPECIAL, descending=side, only="floating") for side in _SIDES),
    *(case(_STABLE, data, stable=None, descending=side, only=only) for data, only in _LONG for side in _SIDES),
    case(_SORT, T(2100, 2), 0, only="float32,int64"),
    rejects(_SORT, T(3), 1, blame="dim"),
    rejects(_STABLE, T(3), stable=True, only="complex64", blame="self"),
    *(case(_TOPK, T(*shape), 1, dim) for shape, dim in _LANES),
    *(case(_TOPK, T(2, 60), k, largest=side) for k in (0, 3, 60) for side in _SIDES),
    *(case(_TOPK, _SPECIAL, 4, largest=side, only="floating") for side in _SIDES),
    *(case(_TOPK, data, k, only=only) for data, only in _LONG for k in (5, 1500, 2200)),
    *(rejects(_TOPK, T(3), k, blame="k") for k in (-1, 4)),
    *(case(_KTH, T(*shape), 1, dim) for shape, dim in _LANES),
    *(case(_KTH, T(3, 20), k, keepdim=True) for k in (7, 20)),
    case(_KTH, _SPECIAL, 8, only="floating"),
    *(case(_KTH, data, 1234, only=only) for data, only in _LONG),
    *(rejects(_KTH, T(3), k, blame="k") for k in (0, 4)),
    *(case(op, T(*shape), dim, op == _MEDIANS[0]) for op in _MEDIANS for shape, dim in _LANES),
    *(case(op, data, 0, only="floating") for op in _MEDIANS for data in (_SPECIAL, Values([np.nan] * 3))),
    *(rejects(op, T(2, 0), 1, blame="self") for op in _MEDIANS),
    *(case("aten::nanmedian.out", T(*shape)) for shape in [(), (0,), (6,), (3, 5), (50, 50)]),
    rejects("aten::nanmedian.out", T(3), only="bool", blame="self"),
    *(case(_BUCKETS, T(*shape), _EDGES, right=side) for shape in [(), (0,), (3, 4), (600,)] for side in _SIDES),
    case(_BUCKETS, T(5), T(0), out_int32=True),
    case(_BUCKETS, T(9, dtype=np.float32), _EDGES),
    rejects(_BUCKETS, T(3), T(2, 2), blame="boundaries"),
    *(case(_SEARCH, _EDGES, Values([[0, 1, 2], [5, 6, 8]]), side=side) for side in (None, "left", "right")),
    *(case(_SEARCH, T(2, 3, 6), T(2, 3, 4), right=side, out_int32=side) for side in _SIDES),
    case(_SEARCH, T(2, 5), T(2, 7), sorter=Index(2, 5, below=5)),
    case(_SEARCH, T(5), T(2, 3, dtype=np.int16), sorter=Index(5, below=5)),
    case(_SEARCH, Values([-1.0, 0.0, np.inf, np.nan]), _SPECIAL, only="floating"),
    rejects(_SEARCH, T(3), T(2), right=True, side="left", blame="side"),
    rejects(_SEARCH, T(), T(2), blame="sorted_sequence"),
    rejects(_SEARCH, T(2, 3), T(3, 3), blame="self"),
    rejects(_SEARCH, T(2), T(3), sorter=np.array([0, 2]), blame="sorter"),
    *(case(_HISTC, T(*shape, finite=True), 4) for shape in [(), (0,), (3, 4), (200,)]),
    case(_HISTC, T(5, 40), 7, -1, 2.5),
    case(_HISTC, Values([0, 1, 2, 3, 4, 5]), 4, 0, 4),
    rejects(_HISTC, T(3), 0, blame="bins"),
    rejects(_HISTC, T(3), 4, 2, 1, blame="max"),
    rejects(_HISTC, Values([1.0, np.nan]), 4, blame="self"),
]

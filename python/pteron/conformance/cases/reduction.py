"""Cases for reductions."""

import numpy as np

from ..case import T, Values, case, rejects

SUM, MEAN, PROD, VAR = "aten::sum.IntList_out", "aten::mean.out", "aten::prod.int_out", "aten::var.correction_out"
VAR_MEAN, ANY_DIMS = "aten::var_mean.correction_out", "aten::any.dims_out"
PEAKS = ("aten::amax.out", "aten::amin.out")
POSITIONS = ("aten::argmax.out", "aten::argmin.out")
PEAKS_WITH_POSITIONS = ("aten::max.dim_max", "aten::min.dim_min")
WHOLE_PEAKS = ("aten::max.unary_out", "aten::min.unary_out")
WHOLE = ("aten::any.all_out", "aten::mean.dtype_out", "aten::prod.out")
OVER_LISTS = (SUM, MEAN, VAR, VAR_MEAN, "aten::var.out", ANY_DIMS, *PEAKS)
OVER_ONE = (PROD, "aten::any.out", *POSITIONS, *PEAKS_WITH_POSITIONS)
INT8, FLOAT16, FLOAT32, FLOAT64, COMPLEX64, BOOL = 1, 5, 6, 7, 9, 11

# Strips along and across groups, that are short, long, or longer than a chunk.
LAYOUTS = [((3, 531), 1), ((531, 3), 0), ((531, 3), 1), ((3, 531), 0), ((37, 2, 19), 0), ((2, 9, 75), -1)]
TIES = Values([[1, 3, 3, 0, 0], [2, 2, 2, 2, 2]])
NANS = Values([[1, np.nan, 3, np.nan], [-np.inf] * 4, [np.inf] * 4])

CASES = [
    *(case(op, T(2, 3, 4), [0, -1]) for op in OVER_LISTS),
    *(case(op, T(2, 3, 4, 5), [1], keepdim=True) for op in OVER_LISTS),
    *(case(op, T(3, 4), []) for op in OVER_LISTS),
    *(case(op, T(), [-1]) for op in OVER_LISTS),
    *(case(op, T(0, 3), [1]) for op in OVER_LISTS),
    *(case(op, T(2, 0), [1]) for op in OVER_LISTS if op not in PEAKS),
    *(case(op, T(3, 4), None, keepdim=True) for op in (SUM, MEAN, VAR, ANY_DIMS, *POSITIONS)),
    *(case(op, T(2, 3, 4), -2) for op in OVER_ONE),
    *(case(op, T(3, 9), 1, keepdim=True) for op in OVER_ONE),
    *(case(op, T(), 0) for op in OVER_ONE),
    *(case(op, T(0, 3), 1) for op in OVER_ONE),
    *(case(op, T(*shape)) for op in (*WHOLE, *WHOLE_PEAKS, *POSITIONS) for shape in [(), (2, 3, 2)]),
    *(case(op, T(2, 0)) for op in WHOLE),
    *(case(op, T(*shape), [dim], only="float32") for op in (SUM, VAR_MEAN, *PEAKS) for shape, dim in LAYOUTS),
    *(case(op, T(*shape), dim, only="float32,int16") for op in PEAKS_WITH_POSITIONS for shape, dim in LAYOUTS),
    *(case(op, T(9, 70), only="float32,int8") for op in POSITIONS),
    *(case(op, TIES, dim, only="float32,uint8") for op in (*POSITIONS, *PEAKS_WITH_POSITIONS) for dim in (0, 1)),
    *(case(op, NANS, 1, only="floating") for op in (*POSITIONS, *PEAKS_WITH_POSITIONS)),
    case(SUM, T(2, 1, 2, 3, 2, 1, 2, 2), [0, 3, 5, 7]),
    *(case(SUM, T(3, 5, finite=True), [1], dtype=code, only="real") for code in (INT8, FLOAT16, FLOAT64, BOOL)),
    *(case(MEAN, T(3, 5), [0], dtype=code, only="real") for code in (FLOAT16, FLOAT32, COMPLEX64)),
    *(case(PROD, T(3, length, low=0.9, high=1.1), 1, only="floating") for length in (32, 45)),
    case(PROD, Values([[0] + [1e38] * 39, [1e30, 1e-30] * 20]), 1, only="float32"),
    *(case(PROD, T(3, 4, finite=True), 0, dtype=code, only="real") for code in (INT8, FLOAT64, BOOL)),
    case(SUM, np.array([2049, -2048], np.float32), None, dtype=FLOAT16, only="float32"),
    *(case(op, T(4, 3), [0], correction=value) for op in (VAR, VAR_MEAN) for value in (0, 1.5, -2, 7)),
    case("aten::var.out", T(4, 3), [1], unbiased=False),
    # Sums that stall or drift when added one by one, and a variance that cancels.
    case(SUM, Values(np.ones(4096).tolist()), None, only="bfloat16,float16"),
    *(case(MEAN, np.full(shape, 0.1, np.float32), [0], only="float32") for shape in [(200_000,), (20_000, 8)]),
    case(VAR, T(3, 40, low=10_000, high=10_001), [1], only="float32"),
    *(rejects(op, T(2, 3), dims, blame="dim") for op in OVER_LISTS for dims in ([2], [1, -1])),
    *(rejects(op, T(2, 3), -3, blame="dim") for op in OVER_ONE),
    *(rejects(op, T(2, 0), [1], blame="self") for op in PEAKS),
    *(rejects(op, T(2, 0), 1, blame="self") for op in (*POSITIONS, *PEAKS_WITH_POSITIONS)),
    *(rejects(op, T(0), blame="self") for op in (*WHOLE_PEAKS, *POSITIONS)),
    *(rejects(op, T(3), blame="self", only="bool") for op in POSITIONS),
    *(rejects(op, T(3), [0], blame="self", only="int32") for op in (MEAN, VAR, VAR_MEAN)),
    rejects("aten::mean.dtype_out", T(3), dtype=INT8, blame="dtype"),
    rejects("aten::prod.out", T(3), dtype=99, blame="dtype"),
]

"""Cases for comparisons, and for operators that choose between values."""

import numpy as np

from ..case import Mask, T, Values, case, rejects
from .arithmetic import MIXED, PAIRS

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_BINARY = (*(f"{name}.Tensor_out" for name in _COMPARISONS), "maximum.out", "minimum.out", "fmax.out", "fmin.out")
_SPECIAL = [np.nan, -np.inf, -1.0, 0.0, 1.0, np.inf]
_BOUNDS = ((1, 3), (None, 2), (1, None), (3, 1), (-0.5, 1.5), (np.nan, 1), (None, np.nan))

_CLOSE = "aten::allclose.out"
_ODD = Values([np.inf, -np.inf, np.nan, 0.0])

CASES = [
    *(case(f"aten::{op}", T(*left), T(*right)) for op in _BINARY for left, right in PAIRS),
    *(case(f"aten::{op}", T(3, dtype=np.int32), other, only="int32") for op in _BINARY for other in MIXED),
    *(case(f"aten::{op}", Values([[x] for x in _SPECIAL]), Values(_SPECIAL * 4), only="floating") for op in _BINARY),
    *(case(f"aten::{op}", Values([2**53, 2**53 + 1]), Values(2**53 + 1), only="int64") for op in _BINARY),
    *(rejects(f"aten::{op}", T(2, 3), T(4), blame="other") for op in _BINARY),
    *(case(f"aten::{name}.Scalar_out", T(3, 23), y) for name in _COMPARISONS for y in (0, True, 0.5, 257)),
    *(case(f"aten::{name}.Scalar_out", Values([0.1, 0.2]), 0.1, only="floating") for name in _COMPARISONS),
    *(rejects(f"aten::{name}.Scalar_out", T(3), 1, blame="self", only="complex64") for name in _COMPARISONS[2:]),
    *(case("aten::clamp.out", T(3, 13), low, high) for low, high in _BOUNDS),
    case("aten::clamp.out", T(1043), -1, 2),
    case("aten::clamp.out", T(5), 0, 1, only="bool"),
    case("aten::clamp.out", Values([2**53, 2**53 + 3]), 2**53 + 1, only="int64"),
    rejects("aten::clamp.out", T(3), blame="min"),
    rejects("aten::clamp.out", T(3), None, 300, blame="max", only="int8"),
    *(case("aten::clamp.Tensor_out", T(*left), T(*right), T(*left)) for left, right in PAIRS),
    case("aten::clamp.Tensor_out", T(3, 4), T(4), None, only="real"),
    case("aten::clamp.Tensor_out", T(3, 4), None, T(3, 1, dtype=np.float32)),
    rejects("aten::clamp.Tensor_out", T(3), blame="min"),
    rejects("aten::clamp.Tensor_out", T(3), T(3), T(2), blame="max"),
    *(case("aten::where.self_out", Mask(*left), T(*left), T(*right)) for left, right in PAIRS),
    *(case("aten::where.self_out", Mask(2, 1), T(3, dtype=np.int32), other, only="int32") for other in MIXED),
    case("aten::where.self_out", T(37, dtype=np.uint8, low=0, high=2), T(), T(37)),
    rejects("aten::where.self_out", T(3), T(3), T(3), blame="condition"),
    rejects("aten::where.self_out", Mask(3), T(3), T(2), blame="other"),
    *(case("aten::masked_fill.Scalar_out", T(*left), Mask(*right), 2.5) for left, right in PAIRS),
    case("aten::masked_fill.Scalar_out", T(3, 13), Mask(13), -np.inf, only="floating"),
    case("aten::masked_fill.Scalar_out", T(3, 13), Mask(3, 1), -1),
    rejects("aten::masked_fill.Scalar_out", T(3), T(3, dtype=np.uint8), 1, blame="mask"),
    rejects("aten::masked_fill.Scalar_out", T(3), Mask(3), -1e9, blame="value", only="float16"),
    *(case(_CLOSE, T(2, 3, 90), T(*shape), 0.0, atol) for shape in ((2, 3, 90), (3, 1)) for atol in (0.5, 20.0)),
    *(case(_CLOSE, Values([x, 1]), Values([y, 1]), 0.5) for x, y in ((2, 4), (4, 2))),
    *(case(_CLOSE, _ODD, _ODD, equal_nan=equal_nan, only="floating") for equal_nan in (False, True)),
    case(_CLOSE, T(0, 2), T(2)),
    rejects(_CLOSE, T(3), T(2), blame="other"),
    rejects(_CLOSE, T(3), T(3, dtype="int32"), blame="other"),
    rejects(_CLOSE, T(3), T(3), -1.0, blame="rtol"),
]

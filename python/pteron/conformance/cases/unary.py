"""Cases for functions of one number."""

import numpy as np

from ..case import T, Values, case, rejects

# 1043 elements cross every chunk and vector edge.
SHAPES = ((), (1,), (0, 3), (2, 3, 4), (1043,))

_TOTAL = "asinh atan cos cosh erf erfc exp exp2 expm1 lgamma sin sinh tan"
_POSITIVE = "acosh log log10 log1p log2 rsqrt sqrt"
_WITHIN_ONE = "acos asin atanh logit"
_NO_BOOL = "abs ceil floor neg round trunc"
_NO_COMPLEX = """acos acosh asin asinh atan atanh cos cosh erf erfc exp2 expm1 lgamma log10 log1p log2 logit rsqrt
    sigmoid sign signbit sin sinh tan tanh"""
_EVERY = f"{_TOTAL} {_POSITIVE} {_WITHIN_ONE} {_NO_BOOL} sign signbit isinf isnan reciprocal"

_EDGES = [0.0, -0.0, 1e-45, 1e-39, -1e-39, 1e-20, 1e-6, 0.5, 1.0, -1.0, 3e38, -3e38, np.inf, -np.inf, np.nan]

CASES = [
    *(case(f"aten::{name}.out", T(*shape)) for name in _EVERY.split() for shape in SHAPES),
    *(case(f"aten::{name}.out", np.array(_EDGES, np.float32), only="float32") for name in _EVERY.split()),
    *(case(f"aten::{name}.out", T(70, low=0, high=1000)) for name in _POSITIVE.split()),
    *(case(f"aten::{name}.out", T(70, low=-1, high=1)) for name in _WITHIN_ONE.split()),
    *(rejects(f"aten::{name}.out", T(3), blame="self", only="bool") for name in _NO_BOOL.split()),
    *(rejects(f"aten::{name}.out", T(3), blame="self", only="complex64") for name in _NO_COMPLEX.split()),
    case("aten::sqrt.out", Values([0, -4, complex(-4, -0.0), 3e38 + 3e38j, -1 + 1e-20j]), only="complex"),
    case("aten::exp.out", Values([-104, -103, -100, -88, -87, 88, 88.7, 88.8]), only="floating"),
    case("aten::round.out", Values([0.5, 1.5, 2.5, -0.5, -1.5, 0.49999997, 8388607.5]), only="float32,float64"),
    case("aten::abs.out", Values([3e30 + 4e30j, 3e-30 - 4e-30j]), only="complex"),
    *(case(f"aten::{name}.out", Values([-(2**63), 2**53 + 1]), only="int64") for name in _NO_BOOL.split()),
    *(case("aten::logit.out", T(40, low=-0.5, high=1.5), eps) for eps in (0.0, 1e-6, 0.1, 0.6, -1.0)),
    *(case("aten::round.decimals_out", T(5, 7), decimals=decimals) for decimals in (0, 1, 3, 400, -(2**63))),
    case("aten::round.decimals_out", T(5, 7, low=-900, high=900), decimals=-2),
    rejects("aten::round.decimals_out", T(3), decimals=1, blame="self", only="int32"),
    case("aten::lgamma.out", T(300, low=-30, high=30)),
    case("aten::lgamma.out", Values([1, 2, -2, -0.5, 1.5, 2.5, 11.5, 12, 1e4, -1000.5, -1e30, 1e30]), only="floating"),
    *(case("aten::frexp.Tensor_out", T(*shape)) for shape in SHAPES),
    case("aten::frexp.Tensor_out", Values(_EDGES)),
    rejects("aten::frexp.Tensor_out", T(3), blame="self", only="int32"),
]

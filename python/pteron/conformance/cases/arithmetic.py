"""Cases for arithmetic on two operands."""

from typing import Any

import numpy as np

from ..case import T, Values, case, rejects

# Pairs of shapes. One element of rank 1 or more is no scalar: it gives the result its rank.
PAIRS = (
    ((2, 3, 4), (2, 3, 4)),
    ((1043,), (1043,)),
    ((1043,), ()),
    ((), (37,)),
    ((), ()),
    ((), (1, 1)),
    ((2, 1, 19), (3, 1)),
    ((2, 0), (1,)),
)

# Each is promoted with an int32 tensor. Only a 0-D tensor yields to it within its kind.
MIXED = tuple(T(*shape, dtype=dtype, low=1, high=3) for shape in ((), (1,)) for dtype in (np.int64, np.float64))

_TOTAL = ("add.out", "sub.out", "mul.out", "div.out", "atan2.out", "copysign.out", "hypot.out")
_DIVISIONS: tuple[tuple[str, str | None, dict[str, Any]], ...] = (
    ("floor_divide.out", None, {}),
    ("fmod.Tensor_out", "fmod.Scalar_out", {}),
    ("remainder.Tensor_out", "remainder.Scalar_out", {}),
    ("div.out_mode", "div.Scalar_mode_out", {"rounding_mode": "floor"}),
    ("div.out_mode", "div.Scalar_mode_out", {"rounding_mode": "trunc"}),
)
_SCALED = ("add.Scalar_out", "sub.Scalar_out", "rsub.Scalar_out")
_WITH_NUMBER = (*_SCALED, "mul.Scalar_out", "div.Scalar_out")
_SIGNED = "int8,int16,int32,int64,floating"
_HALVES = "float16,bfloat16"

CASES = [
    *(case(f"aten::{op}", T(*left), T(*right)) for op in _TOTAL for left, right in PAIRS),
    *(case(f"aten::{op}", T(3, dtype=np.int32), other, only="int32") for op in _TOTAL[:-1] for other in MIXED),
    *(case(f"aten::{op}", T(3), T(*shape, dtype=np.float64)) for op in _TOTAL for shape in ((), (1,))),
    *(rejects(f"aten::{op}", T(2, 3), T(4), blame="other") for op in _TOTAL),
    *(case(f"aten::{op}", T(3, 13), number) for op in _WITH_NUMBER for number in (3, -2.5, 300)),
    *(case("aten::sub.out", T(2, 41, 3), T(*shape)) for shape in ((3,), (41, 1))),
    case("aten::add.out", T(4, dtype=np.uint8), T(4, dtype=np.int8), only="int8"),
    case("aten::mul.out", T(4, dtype=np.float16), T(4), only="bfloat16,complex64"),
    case("aten::mul.out", Values([2**62 + 1, -(2**63)]), Values([3, -1]), only="int64"),
    case("aten::mul.Scalar_out", T(9, low=-0.01, high=0.01), 1e5, only=_HALVES),
    case("aten::div.Scalar_out", T(9, low=100, high=1000), 1e5, only=_HALVES),
    case("aten::div.out", Values([1e30 + 1e30j, 1 + 2j]), Values([2e30 - 1e30j, 1e-30j]), only="complex"),
    case("aten::div.out", T(5), Values(0), only="real"),
    case("aten::div.out_mode", T(5), T(5), rounding_mode=None),
    case("aten::div.Scalar_mode_out", T(5), 2, rounding_mode=None),
    rejects("aten::div.out_mode", T(3), T(3), rounding_mode="round", blame="rounding_mode"),
    rejects("aten::hypot.out", T(3), T(3), blame="self", only="int32"),
    *(case(f"aten::{op}.out", T(3, 13), T(13), alpha=alpha) for op in ("add", "sub") for alpha in (2, 0, -1)),
    *(case(f"aten::{op}.out", T(37), T(37), alpha=0.3, only="floating,complex") for op in ("add", "sub")),
    *(case(f"aten::{op}", T(3, 13), 5, -3) for op in _SCALED),
    case("aten::add.out", T(9), T(9), alpha=False, only="bool"),
    *(rejects(f"aten::{op}", T(3), 1, 0.5, blame="alpha", only="int32") for op in _SCALED),
    rejects("aten::add.out", T(3), T(3), alpha=True, blame="alpha"),
    rejects("aten::add.out", T(3), T(3), alpha=200, blame="alpha", only="int8"),
    rejects("aten::sub.out", T(3), T(3, dtype=np.bool_), blame="other"),
    *(case("aten::pow.Tensor_Tensor_out", T(*left), T(*right, low=-3, high=4)) for left, right in PAIRS),
    case("aten::pow.Tensor_Tensor_out", T(40), T(40)),
    case("aten::pow.Tensor_Tensor_out", Values([[1], [-1], [0], [3]]), Values([-3, -2, 0, 39, 2**62]), only="int64"),
    rejects("aten::pow.Tensor_Tensor_out", T(3), T(3), blame="self", only="bool"),
    *(case("aten::pow.Scalar_out", base, T(3, 13)) for base in (2, 1, -3, 0.5, 0)),
    rejects("aten::pow.Scalar_out", True, T(3), blame="self", only="bool"),
    *(case("aten::pow.Tensor_Scalar_out", T(3, 13), y) for y in (0, 1, 2, 3, 5, True, 2.0, 0.5, -0.5, -1.0, -2.0, 1.7)),
    rejects("aten::pow.Tensor_Scalar_out", T(3), -1, blame="exponent", only="int32"),
    rejects("aten::pow.Tensor_Scalar_out", T(3), 300, blame="exponent", only="uint8"),
    *(case("aten::ldexp.out", T(3, 37), T(37, dtype=dtype)) for dtype in (None, "int32", "float32")),
    case(
        "aten::ldexp.out", Values([1e-30, 1e30, 0, -3, 3]), np.array([200, -200, 500, 2**40, -(2**40)]), only="floating"
    ),
    rejects("aten::ldexp.out", T(3), T(2), blame="other"),
    rejects("aten::ldexp.out", T(3), T(3), blame="self", only="complex64"),
]

for _op, _number_op, _mode in _DIVISIONS:
    _name = f"aten::{_op}"
    CASES += [
        *(case(_name, T(*left), T(*right, low=1, high=5), **_mode) for left, right in PAIRS),
        case(_name, T(60), T(60), only="floating", **_mode),
        case(_name, Values([[7], [-7], [6], [-6], [0]]), Values([3, -3, 1, -1]), only=_SIGNED, **_mode),
        case(_name, Values([-(2**63), 2**53 + 1, -(2**62) - 1]), Values([-1, 2, 7]), only="int64", **_mode),
        rejects(_name, T(3), Values([1, 0, 2]), blame="other", only="int32", **_mode),
        rejects(_name, T(3), T(3), blame="self", only="bool", **_mode),
    ]
    if _number_op:
        CASES += [
            *(case(f"aten::{_number_op}", T(3, 13), number, **_mode) for number in (3, -2, 0.7, 0.0)),
            rejects(f"aten::{_number_op}", T(3), 256, blame="other", only="uint8", **_mode),
        ]

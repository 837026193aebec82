"""Cases for logical and bitwise operators."""

import numpy as np

from ..case import Mask, T, Values, case, rejects
from .arithmetic import MIXED, PAIRS
from .unary import SHAPES

_LOGICAL = [f"aten::logical_{name}.out" for name in ("and", "or", "xor")]
_BITWISE = [f"aten::bitwise_{name}" for name in ("and", "or", "xor")]
_SHIFTS = [f"aten::bitwise_{side}_shift" for side in ("left", "right")]
_ON_BITS = [f"{name}.Tensor_out" for name in _BITWISE + _SHIFTS]
_WITH_NUMBER = [f"{name}.Scalar_out" for name in _BITWISE] + [f"{name}.Tensor_Scalar_out" for name in _SHIFTS]

CASES = [
    *(case(op, T(*left), T(*right)) for op in _LOGICAL + _ON_BITS for left, right in PAIRS),
    *(case(op, Values([[0], [2]]), Values([0, 1, 4])) for op in _LOGICAL),
    *(case(op, Mask(3, 1), Values([0, 0.25, np.nan]), only="floating") for op in _LOGICAL),
    *(rejects(op, T(2, 3), T(4), blame="other", only="int32") for op in _LOGICAL + _ON_BITS),
    *(case(op, T(3, dtype=np.int32), other, only="int32") for op in _ON_BITS for other in MIXED[::2]),
    *(rejects(op, T(3), T(3), blame="self") for op in _ON_BITS),
    *(case(op, T(3, 13), number) for op in _WITH_NUMBER for number in (True, 3, -2, 31, 32, 300)),
    *(rejects(op, T(3), 1.0, blame="other", only="int32") for op in _WITH_NUMBER),
    *(case(f"{name}.Tensor_out", T(4, 1), Values([0, 7, 8, 15, 16, 31, 32, 63, 64, 100])) for name in _SHIFTS),
    *(case(f"aten::{name}_not.out", T(*shape)) for name in ("logical", "bitwise") for shape in SHAPES),
    case("aten::logical_not.out", Values([0, 1j, 1]), only="complex"),
    rejects("aten::bitwise_not.out", T(3), blame="self"),
]

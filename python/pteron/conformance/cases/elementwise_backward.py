"""Cases for the gradients of elementwise operators."""

from itertools import product

import numpy as np

from ..case import Mask, T, case, rejects
from .arithmetic import PAIRS

_ADD, _MUL, _WHERE, _ADDCMUL, _ADDCDIV, _COPY = (
    f"pteron::{name}_backward.out" for name in ("add", "mul", "where", "addcmul", "addcdiv", "copy")
)


def _divisor(*shape: int) -> T:
    return T(*shape, low=0.5, high=3)


def _masks(count: int) -> list[list[bool]]:
    return [list(mask) for mask in product((False, True), repeat=count)]


_REAL = T(3, dtype=np.float32)
_INTEGERS = T(3, dtype=np.int64)

CASES = [
    *(case(_ADD, T(2, 3), T(3), T(2, 1), -2, mask) for mask in _masks(2)),
    *(case(_MUL, T(2, 3), T(3), T(2, 1), mask) for mask in _masks(2)),
    *(case(_WHERE, T(4, 2, 3), Mask(4, 1, 3), T(3), T(2, 1), mask) for mask in _masks(2)),
    *(case(op, T(4, 2, 3), T(4, 1, 1), T(3), _divisor(2, 1), 0.5, m) for op in (_ADDCMUL, _ADDCDIV) for m in _masks(3)),
    *(case(op, T(2, 3), _REAL, T(2, 3), only="complex,float64") for op in (_ADD, _MUL)),
    *(case(op, T(2, 3), T(2, 1), _INTEGERS, output_mask=[True, False]) for op in (_ADD, _MUL)),
    *(case(op, T(2, 3), _REAL, _REAL, _divisor(2, 3), only="complex") for op in (_ADDCMUL, _ADDCDIV)),
    *(case(_COPY, T(*shape), _REAL) for shape in ((3,), (2, 3))),
    case(_MUL, T(3000, 2, low=1, high=2), T(2, low=1, high=2), T(3000, 1, low=1, high=2)),
    *(rejects(op, T(3), T(3), _INTEGERS, blame="other") for op in (_ADD, _MUL)),
    *(rejects(op, T(3), T(2, 3), T(3), blame="grad_output") for op in (_ADD, _MUL)),
    *(rejects(op, T(3), T(3), T(3), T(2), blame="tensor2") for op in (_ADDCMUL, _ADDCDIV)),
    rejects(_WHERE, T(3), T(3), T(3), T(3), blame="condition"),
    rejects(_COPY, T(3), T(2, 3), blame="src"),
    rejects(_COPY, _INTEGERS, T(3), blame="grad_output"),
]

for _left, _right in PAIRS:
    _whole = np.broadcast_shapes(_left, _right)
    CASES += [
        *(case(op, T(*_whole), T(*_left), T(*_right)) for op in (_ADD, _MUL)),
        *(case(op, T(*_whole), T(*_right), T(*_left), _divisor(*_right)) for op in (_ADDCMUL, _ADDCDIV)),
        case(_WHERE, T(*_whole), Mask(*_whole), T(*_left), T(*_right)),
        case(_COPY, T(*_whole), T(*_right)),
    ]

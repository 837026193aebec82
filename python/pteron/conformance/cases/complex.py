"""Cases for making complex numbers, and taking them apart."""

import numpy as np

from ..case import T, case, rejects
from .arithmetic import PAIRS
from .unary import SHAPES

_UNARY = ("_conj_copy", "_conj_physical", "angle", "view_as_real_copy")

CASES = [
    *(case(f"aten::{name}.out", T(*shape)) for name in _UNARY for shape in SHAPES),
    *(case(f"aten::{name}.out", T(*left), T(*right)) for name in ("complex", "polar") for left, right in PAIRS),
    *(case("aten::view_as_complex_copy.out", T(*shape, 2)) for shape in SHAPES),
    rejects("aten::complex.out", T(3), T(dtype=np.float64), blame="imag"),
    rejects("aten::complex.out", T(3), T(3), blame="real", only="int32"),
    rejects("aten::polar.out", T(3), T(2), blame="angle"),
    rejects("aten::view_as_complex_copy.out", T(2, 3), blame="self"),
    rejects("aten::view_as_complex_copy.out", T(), blame="self"),
    rejects("aten::_conj_copy.out", T(3), blame="self"),
    rejects("aten::view_as_real_copy.out", T(3), blame="self"),
]

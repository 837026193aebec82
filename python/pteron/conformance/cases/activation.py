"""Cases for activation functions."""

import numpy as np

from ..case import T, case, rejects
from .unary import SHAPES

_FLOATING = ("elu", "gelu", "leaky_relu")
_EVERY = (*_FLOATING, "hardtanh", "relu", "sigmoid", "tanh")

CASES = [
    *(case(f"aten::{name}.out", T(*shape)) for name in _EVERY if name != "hardtanh" for shape in SHAPES),
    *(case("aten::hardtanh.out", T(*shape), 0, 2) for shape in SHAPES),
    *(case(f"aten::{name}.out", T(200, low=-110, high=110), only="floating") for name in _EVERY),
    *(case(f"aten::{name}.out", T(40, low=-1e-4, high=1e-4), only="floating") for name in _EVERY),
    *(rejects(f"aten::{name}.out", T(3), blame="self", only="int32") for name in _FLOATING),
    *(rejects(f"aten::{name}.out", T(3), blame="self", only="bool") for name in ("hardtanh", "relu")),
    case("aten::elu.out", T(3, 13), 1.6732, 1.0507, 0.5),
    case("aten::elu.out", T(3, 13), -2, 3, -1),
    rejects("aten::elu.out", T(3), 1, 1e300, blame="scale"),
    *(case("aten::leaky_relu.out", T(3, 13), slope) for slope in (0.2, 0, -3)),
    rejects("aten::leaky_relu.out", T(3), 1e300, blame="negative_slope"),
    *(case("aten::gelu.out", values, approximate="tanh") for values in (T(3, 13), T(200, low=-12, high=12))),
    rejects("aten::gelu.out", T(3), approximate="erf", blame="approximate"),
    case("aten::hardtanh.out", T(3, 13), -1.5, 2.5, only="int8,int64,floating"),
    case("aten::hardtanh.out", T(3, 13), 2, 1),
    case("aten::hardtanh.out", T(3, 13), np.nan, 1, only="floating"),
    case("aten::hardtanh.out", T(3, 13), -np.inf, np.inf, only="floating"),
    rejects("aten::hardtanh.out", T(3), -1, 1, blame="min_val", only="uint8"),
    rejects("aten::hardtanh.out", T(3), 0, 300, blame="max_val", only="int8"),
    *(case("aten::glu.out", T(4, 2, 38), dim) for dim in (0, 1, -1)),
    *(case("aten::glu.out", T(*shape)) for shape in ((0, 2), (2, 0), (2,), (2086,))),
    rejects("aten::glu.out", T(2, 3), blame="self"),
    rejects("aten::glu.out", T(), blame="self"),
    rejects("aten::glu.out", T(2), blame="self", only="int32"),
    rejects("aten::glu.out", T(2, 2), 2, blame="dim"),
]

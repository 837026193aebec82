"""Cases for sizes and the arithmetic on them."""

from math import inf, nan

from ..case import Case, T, case, rejects

PRIM = "executorch_prim::"
MOST, LEAST = 2**63 - 1, -(2**63)
INTS = [(7, 2), (-7, 2), (7, -2), (-7, -2), (6, 3), (0, -5), (4, 4), (MOST, 2), (LEAST, -1)]
MIXED = [(7.5, 2), (-7, 2.0), (1.0, 0.1), (-0.0, 3.0), (True, True), (nan, 1), (-1.0, inf), (inf, 2)]
NEAR = [(2**53 + 1, 2.0**53), (2.0**53, 2**53 + 1), (MOST, 2.0**63), (3, 3.0)]
SINGLES = [3, -4, True, 0.5, 1.5, 2.5, -2.5, -0.3, 1e15, LEAST]


def scalars(name: str, *operands: float) -> Case:
    return case(PRIM + name, *operands, only="float32")


CASES = [
    *(
        scalars(f"{name}.Scalar", *pair)
        for name in ("add", "sub", "mul", "floordiv", "truediv", "sym_max", "sym_min")
        for pair in INTS + MIXED
    ),
    *(scalars(f"{name}.Scalar", *pair) for name in ("eq", "ge", "gt", "le", "lt") for pair in INTS + MIXED + NEAR),
    *(scalars(name, *pair) for name in ("floordiv.int", "mod.int", "mod.Scalar") for pair in INTS),
    *(
        rejects(PRIM + name, 1, 0, blame="b")
        for name in ("floordiv.int", "floordiv.Scalar", "mod.int", "mod.Scalar", "truediv.Scalar")
    ),
    rejects(PRIM + "truediv.Scalar", 1.0, -0.0, blame="b"),
    *(
        scalars(f"{name}.Scalar", value)
        for name in ("neg", "ceil", "round", "trunc", "sym_int", "sym_float", "sym_not")
        for value in [0, *SINGLES]
    ),
    *(
        rejects(f"{PRIM}{name}.Scalar", value, blame="a")
        for name in ("ceil", "round", "trunc", "sym_int")
        for value in (nan, -inf, 2.0**63)
    ),
    *(scalars("sym_ite.Scalar", condition, 2, 3.5) for condition in (True, False, 0.0, -1)),
    *(case("aten::_local_scalar_dense", T(*shape)) for shape in ((), (1,), (2, 3))),
    rejects("aten::_local_scalar_dense", T(0), blame="self"),
    *(case("aten::sym_numel", T(*shape)) for shape in ((), (2, 3, 4), (3, 0))),
    *(case("aten::sym_size.int", T(2, 0, 4), dim) for dim in (0, 1, -1)),
    rejects("aten::sym_size.int", T(2, 3), 2, blame="dim"),
    rejects("aten::sym_size.int", T(), 0, blame="dim"),
    case(PRIM + "et_view.default", T(2, 3, 4), [6, -1]),
    case(PRIM + "et_view.default", T(1, 1), []),
    case(PRIM + "et_view.default", T(0, 3), [-1, 2]),
    rejects(PRIM + "et_view.default", T(2, 3), [4, -1], blame="size"),
    *(case(PRIM + "et_copy_index.tensor", T(3, 2, 4), T(2, 4), index) for index in range(4)),
    case(PRIM + "et_copy_index.tensor", T(3), T(), 2),
    case(PRIM + "et_copy_index.tensor", T(3, 4), T(2), 0),
    rejects(PRIM + "et_copy_index.tensor", T(3, 4), T(2), 1, blame="item"),
    rejects(PRIM + "et_copy_index.tensor", T(3, 4), T(4), 4, blame="index"),
]

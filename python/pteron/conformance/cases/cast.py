"""Cases for copies and casts."""

from ...dtypes import CODES
from ..case import T, Values, case, rejects

PLAIN = (
    "aten::alias_copy.out",
    "aten::clone.out",
    "aten::detach_copy.out",
    "aten::lift_fresh_copy.out",
    "dim_order_ops::_clone_dim_order.out",
    "et_copy::_d2h_copy.out",
    "et_copy::_h2d_copy.out",
)
TO, TO_DIM_ORDER = "aten::_to_copy.out", "dim_order_ops::_to_dim_order_copy.out"
COPIES = ("aten::copy.out", "aten::copy_")

# Ties, the largest values and the subnormals of both 16-bit floats.
ROUNDING = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, 65519.9, 65520, 3.4e38, 2**-24, 2**-25, 1e-7, 1e-40]

CASES = [
    *(case(op, T(*shape)) for op in (*PLAIN, TO, TO_DIM_ORDER) for shape in ((2, 3, 4), (), (0, 2))),
    case("aten::clone.out", T(2, 19, 5, 7), memory_format=2),
    rejects("aten::clone.out", T(2, 3), memory_format=2, blame="memory_format"),
    case("dim_order_ops::_clone_dim_order.out", T(2, 3, 4, 5), dim_order=[0, 2, 3, 1]),
    rejects("dim_order_ops::_clone_dim_order.out", T(2, 3), dim_order=[0, 0], blame="dim_order"),
    *(case(TO, T(3, 37), out_dtype=dtype) for dtype in CODES),
    *(case(TO, Values(ROUNDING * 4), only="float32", out_dtype=dtype) for dtype in CODES if dtype.kind in "fV"),
    case(TO, Values([2**53 + 1, -(2**63), 2**31, 300, -1]), only="int64", out_dtype="int32"),
    *(case(TO, Values([0, 32768, 65535]), only="uint16,int32", out_dtype=to) for to in ("float32", "int16", "uint16")),
    case(TO, T(2, 3), memory_format=1),
    rejects(TO, T(2, 3), memory_format=7, blame="memory_format"),
    *(case(TO_DIM_ORDER, T(2, 3, 9, 21), dim_order=[0, 2, 3, 1], out_dtype=dtype) for dtype in ("float32", "int64")),
    case(TO_DIM_ORDER, T(1100), out_dtype="float16"),
    rejects(TO_DIM_ORDER, T(2, 3), dim_order=[0], blame="dim_order"),
    *(case(op, T(2, 3, 4), T(*shape)) for op in COPIES for shape in ((2, 3, 4), (3, 1), ())),
    *(case(op, T(3, 5), T(5, dtype=dtype)) for op in COPIES for dtype in ("int16", "complex64")),
    *(rejects(op, T(3), T(*shape), blame="src") for op in COPIES for shape in ((2,), (1, 3))),
]

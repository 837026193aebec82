"""Cases for tensors made from numbers."""

from math import inf, nan

from ..case import T, case, rejects

ARANGE, FULL = "aten::arange.start_out", "aten::full.out"
EMPTY_DIM_ORDER = "dim_order_ops::_empty_dim_order.out"
SIZED = ("aten::zeros.out", "aten::ones.out", "aten::empty.out", EMPTY_DIM_ORDER)
TRIANGLES = ("aten::tril_indices.out", "aten::triu_indices.out")

CASES = [
    *(case(op, size) for op in SIZED for size in ([2, 3, 7], [], [3, 0])),
    *(rejects(op, [2, -1], blame="size") for op in SIZED),
    case("aten::empty.out", [2, 3, 1, 2], memory_format=2),
    rejects("aten::empty.out", [2], memory_format=1, blame="memory_format"),
    case(EMPTY_DIM_ORDER, [2, 3, 1, 2], dim_order=[0, 2, 3, 1]),
    rejects(EMPTY_DIM_ORDER, [2, 3], dim_order=[0, 2], blame="dim_order"),
    case("aten::empty_permuted.out", [2, 3, 4], [2, 0, 1]),
    rejects("aten::empty_permuted.out", [2, 3], [-1, 0], blame="physical_layout"),
    *(case(FULL, [3, 23], value) for value in (2.75, -3, True)),
    *(case(FULL, [2], value, only="floating,complex") for value in (-inf, nan, -0.0)),
    case(FULL, [2], 2**63 - 1, only="int64"),
    rejects(FULL, [2], 256, only="uint8,int8", blame="fill_value"),
    rejects(FULL, [2], nan, only="integer", blame="fill_value"),
    rejects(FULL, [2], 1e39, only="float16,bfloat16,float32", blame="fill_value"),
    case("aten::full_like.out", T(2, 3), 5, memory_format=1),
    case("aten::full_like.out", T(4), 1.5, out_dtype="int32"),
    rejects("aten::full_like.out", T(2), 128, only="int8", blame="fill_value"),
    *(case("aten::scalar_tensor.out", value) for value in (2.5, -7, False)),
    case("aten::scalar_tensor.out", -1e9, only="floating"),
    rejects("aten::scalar_tensor.out", -0.5, only="uint8", blame="s"),
    *(case("aten::fill.Scalar_out", T(2, 5), value) for value in (0, 3.5)),
    rejects("aten::fill.Scalar_out", T(2), 2**31, only="int32", blame="value"),
    case("aten::fill.Tensor_out", T(2, 5), T()),
    case("aten::fill.Tensor_out", T(3), T(dtype="int64")),
    rejects("aten::fill.Tensor_out", T(3), T(1), blame="value"),
    *(case("aten::arange.out", end) for end in (5, 0, 2.5)),
    case("aten::arange.out", 600, only="int64,float32"),
    rejects("aten::arange.out", -1, blame="end"),
    *(case(ARANGE, *bounds) for bounds in ((2, 11, 3), (9, 1, -2), (0.5, 4, 1.5), (3, 3, -1), (120, 135, 1))),
    case(ARANGE, -1, 1, 0.125, only="floating"),
    case(ARANGE, 0, 70, 0.125, only="float32,float64"),
    case(ARANGE, 2**62 + 1, 2**62 + 9, 2, only="int64"),
    rejects(ARANGE, 0, 5, 0, blame="step"),
    rejects(ARANGE, 0, 5, 0.5, only="int64", blame="step"),
    rejects(ARANGE, 0, inf, blame="end"),
    *(case(op, 4, 3, offset) for op in TRIANGLES for offset in (0, 1, -2, 5, -5)),
    *(case(op, *sizes) for op in TRIANGLES for sizes in ((2, 6), (0, 3), (3, 0))),
    *(rejects(op, 2, -1, only="int64", blame="col") for op in TRIANGLES),
    *(
        case(f"aten::fft_{name}.out", n, d)
        for name in ("fftfreq", "rfftfreq")
        for n, d in ((1, 1.0), (8, 0.1), (9, -2.0))
    ),
    *(rejects(f"aten::fft_{name}.out", -3, blame="n") for name in ("fftfreq", "rfftfreq")),
]

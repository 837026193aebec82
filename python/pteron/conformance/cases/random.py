"""Cases for the shapes, dtypes and refusals of random operators. Their values are tested by their statistics."""

from ..case import T, case, rejects

DROPOUT = "aten::native_dropout.out"
SAMPLERS = ("aten::rand.out", "aten::randn.out")

CASES = [
    *(case(op, size) for op in SAMPLERS for size in ([2, 3, 4], [], [0], [600])),
    *(rejects(op, [-1], blame="size") for op in SAMPLERS),
    *(rejects(op, [2], only="int32", blame="out") for op in SAMPLERS),
    *(case("aten::randperm.out", n) for n in (0, 1, 100)),
    rejects("aten::randperm.out", -1, blame="n"),
    rejects("aten::randperm.out", 257, only="uint8", blame="n"),
    *(case(DROPOUT, T(3, 5), p, train) for p, train in ((0.25, True), (1.0, None), (0.0, True), (0.5, False))),
    rejects(DROPOUT, T(3), 1.5, True, blame="p"),
]

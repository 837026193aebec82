"""Cases for padding."""

from math import inf

from ..case import T, case, rejects

CONSTANT = "aten::constant_pad_nd.out"
MODES = ("reflection", "replication")

CASES = [
    case(CONSTANT, T(2, 3, 4), [1, 2, 0, 3], 7),
    case(CONSTANT, T(2, 3, 4, 5), [0, 1, 0, 1, 2, 0, 1, 1]),
    case(CONSTANT, T(4, 5), [-1, 2, 1, -2], 1.5),
    case(CONSTANT, T(2, 3), [-3, 1], -inf, only="floating"),
    case(CONSTANT, T(2, 0), [1, 1], 1),
    case(CONSTANT, T(), []),
    *(rejects(CONSTANT, T(3), pad, blame="pad") for pad in ([1], [1, 1, 1, 1], [-4, 2])),
    rejects(CONSTANT, T(3), [1, 0], 300, only="uint8", blame="value"),
    *(
        case(f"aten::{mode}_pad{len(padding) // 2}d.out", T(*shape), padding)
        for mode in MODES
        for shape, padding in (
            ((2, 5), [4, 2]),
            ((2, 3, 4), [-1, 3]),
            ((2, 3), [-4, 2]),
            ((0, 2, 3), [1, 1]),
            ((2, 3, 4), [1, 3, 2, 0]),
            ((2, 2, 4, 5), [2, -1, -2, 3]),
            ((2, 3, 4, 5), [1, 2, 3, 0, 2, 1]),
            ((2, 1, 3, 3, 3), [-1, 2, 1, 1, 2, -2]),
        )
    ),
    case("aten::replication_pad1d.out", T(2, 1), [5, 9]),
    *(rejects(f"aten::reflection_pad{n}d.out", T(1, *[3] * n), [3, 0] * n, blame="padding") for n in (1, 2, 3)),
    *(rejects(f"aten::{mode}_pad{n}d.out", T(*[3] * n), [1, 1] * n, blame="self") for mode in MODES for n in (1, 2, 3)),
    *(rejects(f"aten::{mode}_pad1d.out", T(1, 3), [-2, -1], blame="padding") for mode in MODES),
]

"""Matrix products."""

import numpy as np

from ..case import T, Values, case, rejects

NAN = float("nan")

CASES = [
    case("aten::mm.out", T(3, 4), T(4, 5)),
    case("aten::mm.out", T(1, 19), T(19, 70)),
    case("aten::mm.out", T(70, 19), T(19, 1)),
    case("aten::mm.out", T(5, 1), T(1, 7)),
    case("aten::mm.out", T(13, 37), T(37, 67)),
    case("aten::mm.out", T(2, 600, finite=True), T(600, 3, finite=True)),
    case("aten::mm.out", T(3, 0), T(0, 2)),
    case("aten::mm.out", T(0, 3), T(3, 2)),
    case("aten::mm.out", T(2, 3), T(3, 0)),
    rejects("aten::mm.out", T(3, 4), T(5, 2), blame="mat2"),
    rejects("aten::mm.out", T(4), T(4, 2), blame="self"),
    rejects("aten::mm.out", T(3, 4), T(4, 2, dtype=np.int32), blame="mat2"),
    rejects("aten::mm.out", T(3, 4), T(4, 2), blame="self", only="bool"),
    case("aten::bmm.out", T(2, 3, 4), T(2, 4, 5)),
    case("aten::bmm.out", T(3, 1, 20), T(3, 20, 18)),
    case("aten::bmm.out", T(3, 4, 1), T(3, 1, 18)),
    case("aten::bmm.out", T(5, 1, 1), T(5, 1, 3)),
    case("aten::bmm.out", T(0, 3, 4), T(0, 4, 5)),
    case("aten::bmm.out", T(2, 3, 0), T(2, 0, 5)),
    rejects("aten::bmm.out", T(2, 3, 4), T(1, 4, 5), blame="mat2"),
    *(case("aten::addmm.out", T(*shape), T(3, 4), T(4, 5)) for shape in [(), (1,), (5,), (3, 1), (3, 5)]),
    case("aten::addmm.out", T(18), T(1, 33), T(33, 18), beta=2, alpha=3),
    case("aten::addmm.out", T(7, 18), T(7, 4), T(4, 18), beta=2.5, alpha=1.5),
    case("aten::addmm.out", T(5), T(3, 0), T(0, 5), beta=2),
    case("aten::addmm.out", Values([NAN, 1]), T(3, 4), T(4, 2), beta=0, only="floating"),
    case("aten::addmm.out", T(2), Values([[NAN]]), T(1, 2), alpha=0, only="float32,float64"),
    case("aten::addmm.out", T(2), Values([[1, -2] * 300]), Values([[1, -1]] * 600), alpha=np.inf, only="float32"),
    rejects("aten::addmm.out", T(4), T(3, 4), T(4, 5), blame="self"),
    rejects("aten::addmm.out", T(1, 3, 5), T(3, 4), T(4, 5), blame="self"),
    rejects("aten::addmm.out", T(5), T(3, 4), T(3, 5), blame="mat2"),
    *(case("aten::addmv.out", T(*shape), T(5, 21), T(21)) for shape in [(), (1,), (5,)]),
    case("aten::addmv.out", T(19), T(19, 3), T(3), beta=2, alpha=3),
    case("aten::addmv.out", T(3), T(3, 0), T(0), beta=2),
    rejects("aten::addmv.out", T(3), T(3, 4), T(5), blame="vec"),
    rejects("aten::addmv.out", T(3), T(3, 4), T(4, 1), blame="vec"),
    *(case("aten::addbmm.out", T(*shape), T(2, 3, 4), T(2, 4, 5)) for shape in [(), (5,), (3, 5)]),
    case("aten::addbmm.out", T(1, 18), T(3, 1, 4), T(3, 4, 18), beta=2, alpha=3),
    case("aten::addbmm.out", T(3, 5), T(0, 3, 4), T(0, 4, 5), beta=2),
    rejects("aten::addbmm.out", T(5), T(2, 3, 4), T(3, 4, 5), blame="batch2"),
    *(
        case("aten::linear.out", T(*shape, 20), T(5, 20), T(5))
        for shape in [(), (1,), (3,), (2, 3), (2, 1, 3, 2), (0,)]
    ),
    case("aten::linear.out", T(3, 4), T(18, 4)),
    case("aten::linear.out", T(3, 4), T(4)),
    case("aten::linear.out", T(4), T(4)),
    case("aten::linear.out", T(2, 3, 4), T(5, 4), T(2, 1, 5)),
    case("aten::linear.out", T(3, 0), T(5, 0), T(5)),
    rejects("aten::linear.out", T(3, 4), T(4, 5), blame="weight"),
    rejects("aten::linear.out", T(3, 4), T(5, 4), T(4), blame="bias"),
    rejects("aten::linear.out", T(), T(5, 1), blame="input"),
]

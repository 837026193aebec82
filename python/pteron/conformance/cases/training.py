"""Cases for the operators that the optimizer puts in training programs."""

import numpy as np

from ..case import Index, T, Values, case, rejects

POOL, UNPOOL = "pteron::max_pool_winners.out", "pteron::max_pool_winners_backward.out"
MASK, MASKED = "pteron::saturation_mask.out", "pteron::masked_gradient.out"
LOSS, LOSS_BACKWARD = "pteron::nll_loss.out", "pteron::cross_entropy_backward.out"
APPLY = "pteron::apply_gradient_"
FROM_INPUT = [f"pteron::{name}_backward.out" for name in ("silu", "gelu", "gelu_tanh")]
FROM_OUTPUT = [f"pteron::{name}_backward.out" for name in ("sigmoid", "tanh")]
HALVING, OVERLAPPING = ([2, 2], [2, 2], [0, 0], [1, 1], False), ([3, 2], [2, 1], [1, 1], [1, 2], True)
_TIES = [[[np.nan, 1, np.nan, 0, -np.inf, -np.inf, -0.0, 0.0, 2, 2, -1, -2]] * 2]


def _bytes(*shape: int, below: int = 256) -> Index:
    return Index(*shape, below=below, dtype=np.uint8)


CASES = [
    # The gradient is finite, since an infinity times a slope that underflows may be anything.
    *(
        case(op, T(*shape, finite=True), T(*shape))
        for op in FROM_INPUT + FROM_OUTPUT
        for shape in ((), (3, 37), (2, 0))
    ),
    *(case(op, T(201, finite=True), T(201, low=-12, high=12)) for op in FROM_INPUT),
    *(rejects(op, T(2, 3), T(3), blame="self") for op in FROM_INPUT),
    *(rejects(op, T(2, 3), T(3), blame="output") for op in FROM_OUTPUT),
    *(case(MASK, T(*shape), 0.0, np.nan) for shape in ((), (0, 3), (8,), (3, 5, 7), (2, 300))),
    case(MASK, Values([np.nan, -np.inf, -1, -0.0, 0, 1, 6, 7, np.inf]), 0.0, 6.0),
    rejects(MASK, T(3), 0.0, 6.0, only="int32", blame="self"),
    *(case(MASKED, T(*shape), _bytes(size)) for shape, size in (((), 1), ((0,), 0), ((3, 5, 7), 14), ((2, 300), 75))),
    rejects(MASKED, T(9), _bytes(1), blame="mask"),
    *(case(POOL, T(2, 3, 5, width), *HALVING, relu) for width in (6, 8, 15, 28) for relu in (False, True)),
    *(case(POOL, x, *HALVING, relu) for x in (Values(_TIES), T(0, 1, 2, 2)) for relu in (False, True)),
    *(case(POOL, T(3, 7, 9), *OVERLAPPING, relu) for relu in (False, True)),
    case(POOL, T(1, 6, 21), [2], [2], [1], [1], True, True),
    case(POOL, T(1, 15, 17), [15, 17], [1], [0], [1], False, False),
    rejects(POOL, T(1, 16, 16), [16], [1], [0], [1], False, False, blame="kernel_size"),
    *(
        case(UNPOOL, T(2, 3, 2, width // 2), _bytes(2, 3, 2, width // 2, below=6), [2, 3, 5, width], *HALVING)
        for width in (6, 8, 15, 28)
    ),
    case(UNPOOL, T(3, 4, 9), _bytes(3, 4, 9, below=8), [3, 7, 9], *OVERLAPPING),
    case(UNPOOL, T(1, 3, 5), _bytes(1, 3, 5, below=4), [1, 4, 10], [2], [1, 2], [0], [1], False),
    case(UNPOOL, T(1, 4, 11), _bytes(1, 4, 11, below=4), [1, 6, 21], [2], [2], [1], [1], True),
    rejects(UNPOOL, T(1, 2, 2), _bytes(1, 2, 1), [1, 4, 4], *HALVING, blame="winners"),
    *(
        case(LOSS, T(rows, 5), Index(rows, below=5), ignored, mean)
        for rows, ignored in ((0, -100), (7, -100), (7, 2), (600, 0))
        for mean in (False, True)
    ),
    *(
        case(LOSS_BACKWARD, T(), T(rows, 19), Index(rows, below=3), ignored, mean)
        for rows, ignored in ((0, -100), (7, -100), (7, 2))
        for mean in (False, True)
    ),
    rejects(LOSS, T(2, 3), np.array([0, 3]), -100, True, blame="target"),
    rejects(LOSS_BACKWARD, T(), T(2, 3), np.array([-1, 0]), -100, True, blame="target"),
    case(APPLY, T(2, 3), T(2, 3), 1, 4),
    rejects(APPLY, T(2, 3), T(3), 0, 0, blame="gradient"),
]

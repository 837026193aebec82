"""Cases for batch, group and layer normalization."""

from dataclasses import replace
from itertools import product

import numpy as np

from ..case import T, case, rejects

BATCH, UPDATING = "aten::native_batch_norm.out", "aten::_native_batch_norm_legit.out"
INFERENCE, NO_STATS = "aten::_native_batch_norm_legit_no_training.out", "aten::_native_batch_norm_legit.no_stats_out"
GROUP, LAYER = "aten::native_group_norm.out", "aten::native_layer_norm.out"
BATCH_BACK, GROUP_BACK, LAYER_BACK = (f"aten::native_{kind}_norm_backward.out" for kind in ("batch", "group", "layer"))
MASKS = [list(mask) for mask in product([False, True], repeat=3)]
ALL, FIRST, EPS, HALVES = [True] * 3, [True, False, False], 1e-5, "float16,bfloat16"


def positive(*shape: int, dtype: type | None = None) -> T:
    return T(*shape, dtype=dtype, low=0.5, high=2)


def parameters(channels: int, dtype: type | None = None) -> list[T]:
    """A weight, a bias, a mean and a variance."""
    return [*(T(channels, dtype=dtype, finite=True) for _ in range(3)), positive(channels, dtype=dtype)]


def pair(*shape: int) -> tuple[T, T]:
    """A gradient and an input."""
    return T(*shape, finite=True), T(*shape, finite=True)


def saved(*shape: int) -> tuple[T, T]:
    """A mean and a reciprocal standard deviation."""
    return T(*shape, finite=True), positive(*shape)


WEIGHT, BIAS, MEAN, VAR = parameters(4)
PLANES = [(1, 5, 3, 3), (2, 3, 4, 4), (2, 2, 7, 5), (1, 19, 1, 1), (3, 531), (2, 531, 2), (1, 2, 600)]

CASES = [
    *(case(INFERENCE, T(*shape), *parameters(4), 0.1, EPS) for shape in [(2, 4, 3, 3), (3, 4), (0, 4, 2)]),
    *(case(INFERENCE, T(*shape), *parameters(shape[1]), 0.1, EPS, only="float32") for shape in PLANES),
    case(INFERENCE, T(2, 4, 5), None, None, MEAN, VAR, 0.1, 0.5),
    case(INFERENCE, T(2, 4, 5), *parameters(4, np.float32), 0.1, EPS, only=HALVES),
    *(case(op, T(3, 4, 5), *parameters(4), train, 0.3, EPS) for op in (BATCH, UPDATING) for train in (False, True)),
    case(BATCH, T(9, 4), None, BIAS, None, None, True, 0.1, EPS),
    case(BATCH, np.ones((2, 2), np.float32), None, None, None, None, True, 0.1, 0.0, only="float32"),
    case(UPDATING, T(40, 9), *parameters(9, np.float32), True, 0.1, EPS, only=HALVES),
    case(NO_STATS, T(2, 4, 3, 3), WEIGHT, BIAS, True, 0.1, EPS),
    case(NO_STATS, T(1, 2, 600), None, None, True, 0.1, EPS),
    *(case(GROUP, T(2, 4, 3, 3), WEIGHT, BIAS, 2, 4, 9, groups, EPS) for groups in (1, 2, 4)),
    *(
        replace(case(GROUP, T(2, c, h, w), T(c), T(c), 2, c, h * w, groups, EPS), channels_last=True)
        for c, h, w, groups in [(20, 13, 11, 5), (6, 3, 2, 6), (522, 1, 3, 3)]
    ),
    case(GROUP, T(3, 12), None, None, 3, 12, 1, 2, 0.5),
    case(GROUP, T(2, 4, 1, 2, 1, 2, 1, 2), WEIGHT, None, 2, 4, 8, 2, EPS),
    case(GROUP, T(0, 4), WEIGHT, BIAS, 0, 4, 1, 2, EPS),
    case(GROUP, T(1, 4, 0), WEIGHT, BIAS, 1, 4, 0, 2, EPS),
    *(case(LAYER, T(3, size), [size], *parameters(size)[:2], EPS) for size in (1, 5, 16, 37, 531)),
    case(LAYER, T(2, 3, 4), [3, 4], T(3, 4, finite=True), None, 0.5),
    case(LAYER, T(9, 2, 4), [4], None, BIAS, EPS),
    *(case(LAYER, T(*shape), shape[1:], None, None, EPS) for shape in ([0, 3], [2, 0], [1, 9001])),
    case(LAYER, T(3, 9), [9], *parameters(9, np.float32)[:2], EPS, only=HALVES),
    # A mean far above the spread, and rows with no spread at all.
    case(LAYER, T(3, 64, low=1000, high=1010), [64], None, None, EPS, only="float32"),
    case(LAYER, np.full((2, 37), 0.1, np.float32), [37], None, None, 1e-12, only="float32"),
    *(case(BATCH_BACK, *pair(3, 4, 5), WEIGHT, None, None, *saved(4), True, EPS, mask) for mask in MASKS),
    case(BATCH_BACK, *pair(5, 9), None, None, None, *saved(9), True, EPS, ALL),
    case(BATCH_BACK, *pair(2, 4, 9), WEIGHT, MEAN, VAR, T(0), T(0), False, EPS, ALL),
    *(case(GROUP_BACK, *pair(2, 4, 9), *saved(2, 2), WEIGHT, 2, 4, 9, 2, mask) for mask in MASKS),
    case(GROUP_BACK, *pair(3, 6), *saved(3, 2), None, 3, 6, 1, 2, FIRST),
    *(case(LAYER_BACK, *pair(2, 3, 4), [4], *saved(2, 3, 1), WEIGHT, BIAS, mask) for mask in MASKS),
    case(LAYER_BACK, *pair(2, 3, 200), [3, 200], *saved(2, 1, 1), None, None, FIRST),
    case(LAYER_BACK, *pair(0, 4), [4], *saved(0, 1), WEIGHT, BIAS, ALL),
    rejects(INFERENCE, T(4), *parameters(4), 0.1, EPS, blame="input"),
    rejects(INFERENCE, T(2, 4), WEIGHT, BIAS, T(3), VAR, 0.1, EPS, blame="running_mean"),
    rejects(INFERENCE, T(2, 4), *parameters(4, np.float64), 0.1, EPS, blame="weight"),
    rejects(BATCH, T(2, 4), WEIGHT, BIAS, None, None, False, 0.1, EPS, blame="running_mean"),
    rejects(BATCH, T(2, 4), WEIGHT, BIAS, MEAN, None, True, 0.1, EPS, blame="running_var"),
    rejects(UPDATING, T(0, 4), *parameters(4), True, 0.1, EPS, blame="input"),
    rejects(NO_STATS, T(2, 4), None, None, True, 0.1, EPS, blame="input", only="int32"),
    rejects(GROUP, T(2, 4, 3), WEIGHT, BIAS, 2, 4, 3, 3, EPS, blame="group"),
    rejects(GROUP, T(2, 4, 3), WEIGHT, BIAS, 2, 4, 5, 2, EPS, blame="HxW"),
    *(rejects(LAYER, T(2, 4), shape, None, None, EPS, blame="normalized_shape") for shape in ([], [2], [1, 2, 4])),
    rejects(LAYER, T(2, 4), [4], WEIGHT, T(1, 4), EPS, blame="bias"),
    rejects(BATCH_BACK, *pair(2, 4), T(4, dtype=np.float64), None, None, *saved(4), True, EPS, ALL, blame="weight"),
    rejects(GROUP_BACK, *pair(2, 4), T(2, 1), positive(2, 2), WEIGHT, 2, 4, 1, 2, ALL, blame="mean"),
    rejects(LAYER_BACK, *pair(2, 4), [4], *saved(2, 1), WEIGHT, None, ALL, blame="bias"),
]

"""The fused float32 layers."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from ...formats.panels import LAYOUT, SLACK, Activation
from ..case import Case, T, Values, case, rejects

LINEAR, CONVOLUTION = "pteron::fused_linear.out", "pteron::fused_convolution.out"
CHAINED = "pteron::chained_convolution.out"
BANDED, WINOGRAD = "pteron::banded_convolution.out", "pteron::winograd_convolution.out"
SPARSE, HALF = "pteron::sparse_linear.out", "pteron::half_linear.out"
MAX_POOL, AVG_POOL = "pteron::fused_max_pool.out", "pteron::fused_avg_pool.out"


def _linear(*shape: int, features: int, panel: int = 16, residual: bool = False, **epilogue: Any) -> Case:
    weight, added = T(shape[-1] * features + SLACK), T(*shape[:-1], features) if residual else None
    return case(LINEAR, T(*shape), weight, T(features), added, features, LAYOUT, panel, **epilogue)


def _layer(input: T, features: int, kernel: list[int], **given: Any) -> dict[str, Any]:
    """The arguments of a convolution. Those that are not given are the plainest."""
    ones, groups = [1] * len(kernel), given.get("groups", 1)
    weight = T(input.shape[1] // groups * features * prod(kernel) + SLACK)
    tensors = {"input": input, "weight": weight, "bias": T(features), "residual": None}
    windows = {"kernel_size": kernel, "stride": ones, "padding": [0, 0] * len(kernel), "dilation": ones}
    return tensors | windows | {"features": features, "layout": LAYOUT, "panel": 16, "groups": 1} | given


SAME = [1, 1, 1, 1]
HUGE: dict[str, Any] = {"input": Values(np.full((1, 2, 4, 4), 1e30).tolist())}


def _banded(input: T, kernel: list[int], **given: Any) -> dict[str, Any]:
    """The arguments of a convolution that keeps its input's channels."""
    return {name: x for name, x in _layer(input, input.shape[1], kernel, **given).items() if name != "residual"}


def _chained(
    input: T, features: int, kernel: list[int], then: list[int], pools: bool = False, **given: Any
) -> dict[str, Any]:
    """The arguments of a convolution, and of the depthwise one or the pooling with the windows `then` after it."""
    first = _layer(input, features, kernel, min=None, max=None, activation=0)
    weight, bias = (None, None) if pools else (T(features * prod(then) + SLACK), T(features))
    windows = {"next_kernel_size": then, "next_stride": [1, 1], "next_padding": [0] * 4}
    del first["residual"]
    return first | {"next_weight": weight, "next_bias": bias} | windows | given


def _tiled(input: T, features: int, tile: int, **given: Any) -> dict[str, Any]:
    """The arguments of a convolution by Winograd's method. The two weights need not agree to test each."""
    weight, transformed = (T(input.shape[1] * features * n * n + SLACK, finite=True) for n in (3, tile + 2))
    tensors = {"input": input, "weight": weight, "transformed": transformed, "bias": T(features), "residual": None}
    return tensors | {"features": features, "layout": LAYOUT, "panel": 16, "padding": SAME, "tile": tile} | given


def _sparse(input: T | Values, columns: list[int], ends: list[int], **given: Any) -> dict[str, Any]:
    indices = {"columns": np.array(columns, np.int32), "ends": np.array(ends, np.int32)}
    return {"input": input, "weight": T(len(columns)), "bias": T(len(ends))} | indices | given


CASES = [
    case(HALF, T(37), T(96 * 37), T(70), 70),
    case(HALF, T(3, 5, 21), T(128 * 21), None, 128),
    case(HALF, T(2, 3), T(32 * 3), T(5), 5),
    case(HALF, T(0, 3), T(32 * 3), None, 5),
    rejects(HALF, T(2, 3), T(5 * 3), None, 5, blame="weight", only="float16"),
    rejects(HALF, T(2, 3), T(32 * 3), T(4), 5, blame="bias", only="bfloat16"),
    rejects(HALF, T(2, 3), T(32 * 3), None, 5, blame="input"),
    *(case(SPARSE, **_sparse(T(*rows, 6), [0, 5, 2, 3, 4], [2, 2, 5])) for rows in [(), (3,), (2, 3, 2), (0,)]),
    case(SPARSE, **_sparse(T(2, 3), [], [0, 0], bias=None)),
    case(SPARSE, **_sparse(T(2, 3), [], [])),
    case(SPARSE, **_sparse(Values([[1.0, np.inf, 2.0], [np.nan, 1.0, 2.0]]), [1, 0, 2], [1, 3])),
    rejects(SPARSE, **_sparse(T(2, 3), [0, 3], [2]), blame="columns"),
    rejects(SPARSE, **_sparse(T(2, 3), [-1], [1]), blame="columns"),
    rejects(SPARSE, **_sparse(T(2, 3), [0, 1], [2, 1]), blame="ends"),
    rejects(SPARSE, **_sparse(T(2, 3), [0, 1], [3]), blame="ends"),
    rejects(SPARSE, **_sparse(T(2, 3), [0, 1], [2], bias=T(2)), blame="bias"),
    rejects(SPARSE, **_sparse(T(2, 0), [], [0]), blame="input"),
    *(_linear(*rows, 5, features=19) for rows in [(), (1,), (15,), (2, 3), (2, 1, 3, 2), (0,)]),
    *(_linear(7, 9, features=features, panel=64) for features in (0, 1, 8, 32, 40, 64, 83)),
    *(_linear(1, 20, features=150, panel=panel) for panel in (1, 7, 8, 64, 200)),
    *(_linear(3, 4, features=21, panel=8, activation=int(activation)) for activation in Activation),
    _linear(9, 3, features=18, residual=True, min=0.0),
    _linear(2, 3, 4, features=5, residual=True, min=-1.0, max=0.5, activation=int(Activation.TANH)),
    _linear(3, 0, features=4),
    _linear(400, 2, features=3),
    case(LINEAR, T(2, 3), T(6 + SLACK), None, None, 2, LAYOUT, 8),
    rejects(LINEAR, T(2, 3), T(6), None, None, 2, LAYOUT, 8, blame="weight"),
    rejects(LINEAR, T(2, 3), T(6 + SLACK), None, None, 2, LAYOUT + 1, 8, blame="layout"),
    rejects(LINEAR, T(2, 3), T(6 + SLACK), None, None, 2, LAYOUT, 0, blame="panel"),
    rejects(LINEAR, T(2, 3), T(6 + SLACK), T(3), None, 2, LAYOUT, 8, blame="bias"),
    rejects(LINEAR, T(2, 3), T(6 + SLACK), None, T(2), 2, LAYOUT, 8, blame="residual"),
    rejects(LINEAR, T(2, 3), T(6 + SLACK), None, None, 2, LAYOUT, 8, activation=99, blame="activation"),
    rejects(LINEAR, T(2, 3, dtype=np.int32), T(6 + SLACK), None, None, 2, LAYOUT, 8, blame="input"),
    case(CONVOLUTION, **_layer(T(1, 3, 7, 8), 18, [3, 3], padding=SAME, min=0.0)),
    case(CONVOLUTION, **_layer(T(2, 1, 12, 7), 8, [5, 4], stride=[2, 2], padding=[2, 3, 1, 1])),
    case(CONVOLUTION, **_layer(T(2, 9, 4, 5), 70, [1, 1], panel=64, residual=T(2, 70, 4, 5), max=6.0)),
    case(CONVOLUTION, **_layer(T(1, 5, 6, 5), 4, [1, 1], stride=[2, 2], bias=None)),
    case(CONVOLUTION, **_layer(T(1, 4, 6, 7), 6, [2, 3], groups=2, dilation=[2, 3], padding=[3, 0, 1, 4])),
    case(CONVOLUTION, **_layer(T(1, 3, 4, 4), 6, [3, 3], groups=3, padding=[4, 4, 4, 4])),
    *(case(CONVOLUTION, **_layer(T(1, c, 5, 6), c, [3, 3], groups=c, padding=SAME, panel=c)) for c in (1, 8, 19, 117)),
    case(CONVOLUTION, **_layer(T(2, 20, 7, 7), 20, [5, 5], groups=20, stride=[2, 2], padding=[1, 2, 1, 2], panel=8)),
    case(CONVOLUTION, **_layer(T(2, 4, 20), 5, [3], dilation=[4], padding=[8, 0], activation=int(Activation.SILU))),
    case(CONVOLUTION, **_layer(T(0, 2, 5), 3, [2])),
    rejects(CONVOLUTION, **_layer(T(1, 4, 5), 3, [2], groups=2), blame="groups"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [6]), blame="input"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], padding=[1]), blame="padding"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], stride=[0]), blame="stride"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], weight=T(12)), blame="weight"),
    case(BANDED, **_banded(T(2, 9, 10, 3), [3, 3], groups=9, padding=SAME, min=0.0)),
    case(BANDED, **_banded(T(1, 10, 9, 2), [1, 1], panel=8)),
    case(BANDED, **_banded(T(1, 3, 13, 4), [4, 2], dilation=[2, 1], padding=[6, 0, 0, 1])),
    case(BANDED, **_banded(T(2, 4, 30), [3], dilation=[2], padding=[3, 1], groups=2)),
    case(BANDED, **_banded(T(1, 2, 11, 5), [2, 2], stride=[2, 1], padding=[5, 6, 1, 0])),
    rejects(BANDED, **_banded(T(1, 2, 5), [6]), blame="input"),
    case(CHAINED, **_chained(T(2, 3, 11, 5), 18, [1, 1], [3, 3], min=0.0, next_padding=SAME, next_max=6.0)),
    case(CHAINED, **_chained(T(1, 2, 21, 6), 5, [3, 3], [3, 3], padding=SAME, next_stride=[2, 2], next_activation=1)),
    case(CHAINED, **_chained(T(1, 1, 20, 7), 9, [3, 2], [2, 2], pools=True, stride=[2, 1], next_stride=[3, 2])),
    case(CHAINED, **_chained(T(1, 2, 3, 3), 2, [2, 2], [2, 1], padding=[9, 9, 0, 0], next_padding=[12, 12, 0, 1])),
    case(CHAINED, **_chained(T(0, 3, 4, 5), 2, [1, 1], [3, 3])),
    rejects(CHAINED, **_chained(T(1, 2, 3, 3), 2, [1, 1], [2, 2], pools=True, next_min=0.0), blame="next_weight"),
    rejects(CHAINED, **_chained(T(1, 2, 3), 2, [1], [2]), blame="input"),
    *(case(WINOGRAD, **_tiled(T(1, 17, 9, 10), 18, tile, min=0.0)) for tile in (2, 4)),
    *(case(WINOGRAD, **_tiled(T(2, 3, 4, 3), 5, tile, padding=[0, 2, 7, 0], bias=None)) for tile in (2, 4)),
    case(WINOGRAD, **_tiled(T(1, 2, 15, 15), 20, 2, panel=8, residual=T(1, 20, 15, 15), max=1.0)),
    case(WINOGRAD, **_tiled(T(1, 40, 6, 6), 35, 4, panel=64, residual=T(1, 35, 6, 6))),
    case(WINOGRAD, **_tiled(T(1, 2, 4, 4), 3, 4) | HUGE),
    rejects(WINOGRAD, **_tiled(T(1, 2, 4, 4), 3, 3), blame="tile"),
    rejects(WINOGRAD, **_tiled(T(1, 2, 4, 4), 3, 2, transformed=T(6)), blame="transformed"),
    rejects(WINOGRAD, **_tiled(T(1, 2, 4), 3, 2), blame="input"),
    *(case(MAX_POOL, T(2, channels, 7, 6), [3, 3], [2, 2], SAME, [1, 1]) for channels in (1, 19, 115)),
    case(MAX_POOL, T(1, 4, 6, 6), [2, 2], [2, 1], [0, 1, 3, 0], [1, 2]),
    case(MAX_POOL, T(2, 3, 9), [2], [2], [0, 0], [1]),
    rejects(MAX_POOL, T(3, 9), [2], [2], [0, 0], [1], blame="input"),
    *(case(AVG_POOL, T(2, channels, 7, 6), [3, 3], [2, 2], SAME) for channels in (1, 19, 115)),
    *(replace(case(AVG_POOL, T(1, c, 4, 3), [3, 3], [1, 1], SAME), channels_last=True) for c in (7, 13, 30, 63)),
    case(AVG_POOL, T(1, 70, 5, 3), [5, 3], [1, 1], [0, 0, 0, 0]),
    case(AVG_POOL, T(2, 3, 9), [3], [2], [1, 1], divisor=3),
    rejects(AVG_POOL, T(2, 3, 9), [3], [2], [1, 1], divisor=-1, blame="divisor"),
]

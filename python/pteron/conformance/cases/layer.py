"""The fused float32 layers."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...dtypes import HALVES
from ...formats.panels import LAYOUT, SLACK, Activation
from ..case import Case, T, Values, case, rejects

LINEAR, CONVOLUTION = "pteron::fused_linear.out", "pteron::fused_convolution.out"
CHAINED = "pteron::chained_convolution.out"
BANDED, WINOGRAD = "pteron::banded_convolution.out", "pteron::winograd_convolution.out"
TRANSPOSED, ACTIVATED = "pteron::transposed_convolution.out", "pteron::winograd_activated.out"
SPARSE, HALF = "pteron::sparse_linear.out", "pteron::half_linear.out"
HALF_CONVOLUTION = "pteron::half_convolution.out"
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


def _half_linear(dtype: DTypeLike, input: T, features: int, **given: Any) -> Case:
    weight = T(input.shape[-1] * features + SLACK, dtype=dtype)
    arguments: dict[str, Any] = {"scale": T(features), "bias": T(features), "residual": None, "panel": 16}
    return case(HALF, input, weight, features=features, **arguments | given)


def _half(dtype: DTypeLike, input: T, features: int, kernel: list[int], **given: Any) -> dict[str, Any]:
    """The arguments of a convolution with 16-bit weights."""
    arguments = {"scale": T(features)} | _layer(input, features, kernel, **given)
    del arguments["layout"]
    return arguments | {"weight": T(*arguments["weight"].shape, dtype=dtype)}


SAME = [1, 1, 1, 1]
HUGE: dict[str, Any] = {"input": Values(np.full((1, 2, 4, 4), 1e30).tolist())}


def _banded(input: T, kernel: list[int], **given: Any) -> dict[str, Any]:
    """The arguments of a convolution that keeps its input's channels."""
    return {name: x for name, x in _layer(input, input.shape[1], kernel, **given).items() if name != "residual"}


def _spread(input: T, features: int, kernel: list[int], **given: Any) -> dict[str, Any]:
    """The arguments of a transposed convolution."""
    layer = _layer(input, features, kernel, **{"output_padding": [0] * len(kernel)} | given)
    return {name: x for name, x in layer.items() if name != "dilation"}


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


def _tiled_from_plain(shape: tuple[int, ...], features: int, tile: int, **given: Any) -> Case:
    """The terms have one sign. Where they cancel, the method errs by a share of the tile's largest sum, not of each."""
    input, weight = T(*shape, low=0.5, high=2), T(shape[1] * features * 9 + SLACK, low=0.5, high=2)
    return case(ACTIVATED, **_tiled(input, features, tile, weight=weight, transformed=None, **given))


def _sparse(input: T | Values, columns: list[int], ends: list[int], **given: Any) -> dict[str, Any]:
    indices = {"columns": np.array(columns, np.int32), "ends": np.array(ends, np.int32)}
    return {"input": input, "weight": T(len(columns)), "bias": T(len(ends))} | indices | given


CASES = [
    *(
        each
        for dtype in HALVES
        for each in [
            _half_linear(dtype, T(37), 70, panel=64, scale=None),
            _half_linear(dtype, T(3, 5, 21), 128, panel=64, bias=None, residual=T(3, 5, 128), min=-3, max=5),
            _half_linear(dtype, T(13, 5), 43, panel=48, activation=int(Activation.SILU)),
            _half_linear(dtype, T(9, 1030), 19, residual=T(9, 19), min=0),
            _half_linear(dtype, T(0, 3), 5, scale=None, bias=None),
            _half_linear(dtype, T(2, 0), 5, panel=2),
        ]
    ),
    rejects(HALF, T(2, 3), T(15 + SLACK), None, None, None, 5, 16, blame="weight"),
    rejects(HALF, T(2, 3), T(15, dtype=np.float16), None, None, None, 5, 16, blame="weight"),
    rejects(HALF, T(2, 3), T(15 + SLACK, dtype=np.float16), T(4), None, None, 5, 16, blame="scale"),
    *(
        case(HALF_CONVOLUTION, **arguments)
        for dtype in HALVES
        for arguments in [
            _half(dtype, T(2, 3, 7, 6), 21, [3, 3], padding=SAME, residual=T(2, 21, 7, 6), min=0),
            _half(dtype, T(1, 6, 19), 40, [4], stride=[2], groups=2, scale=None),
            _half(dtype, T(1, 3, 5, 5), 3, [2, 3], groups=3, dilation=[2, 1]),
        ]
    ),
    rejects(HALF_CONVOLUTION, **_half(np.float32, T(1, 3, 5), 4, [2]), blame="weight"),
    rejects(HALF_CONVOLUTION, **_half(np.float16, T(1, 3, 5), 4, [2], groups=2), blame="groups"),
    *(_linear(rows, 1030, features=35, residual=True, min=-9, max=9) for rows in (2, 9)),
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
    case(CONVOLUTION, **_layer(T(7, 2, 3, 3), 3, [3, 3], padding=SAME, residual=T(7, 3, 3, 3), activation=1)),
    *(
        replace(case(CONVOLUTION, **_layer(T(1, 32, 3, 5), 2 * c, [3, 3], groups=2, padding=SAME)), channels_last=True)
        for c in (1, 3, 8)
    ),
    rejects(CONVOLUTION, **_layer(T(1, 4, 5), 3, [2], groups=2), blame="groups"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [6]), blame="input"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], padding=[1]), blame="padding"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], stride=[0]), blame="stride"),
    rejects(CONVOLUTION, **_layer(T(1, 2, 5), 3, [2], weight=T(12)), blame="weight"),
    case(TRANSPOSED, **_spread(T(2, 5, 4, 3), 18, [4, 4], stride=[2, 2], padding=SAME, min=0.0)),
    case(TRANSPOSED, **_spread(T(1, 3, 3, 5), 4, [3, 3], stride=[2, 2], padding=SAME, output_padding=[1, 1])),
    case(TRANSPOSED, **_spread(T(2, 4, 3, 2), 6, [2, 2], stride=[2, 2], groups=2, residual=T(2, 6, 6, 4))),
    case(TRANSPOSED, **_spread(T(1, 19, 3, 4), 19, [5, 2], stride=[3, 1], groups=19, padding=[4, 0, 0, 2])),
    case(TRANSPOSED, **_spread(T(2, 3, 7), 20, [8], stride=[4], padding=[2, 2], activation=int(Activation.TANH))),
    case(TRANSPOSED, **_spread(T(2, 3, 1), 2, [5], stride=[5], padding=[3, 1], bias=None)),
    case(TRANSPOSED, **_spread(T(1, 2, 2), 3, [2], stride=[2], padding=[5, 0], output_padding=[6])),
    case(TRANSPOSED, **_spread(T(0, 2, 5), 3, [2])),
    rejects(TRANSPOSED, **_spread(T(1, 2, 5), 3, [2], stride=[3]), blame="stride"),
    rejects(TRANSPOSED, **_spread(T(1, 2, 2), 3, [2], padding=[2, 1]), blame="input"),
    rejects(TRANSPOSED, **_spread(T(1, 2, 5), 3, [2], output_padding=[-1]), blame="output_padding"),
    rejects(TRANSPOSED, **_spread(T(1, 2, 5), 3, [2], weight=T(12)), blame="weight"),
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
    *(case(ACTIVATED, **_tiled(T(2, 3, 7, 9), 18, tile, activation=int(Activation.SILU))) for tile in (2, 4)),
    case(ACTIVATED, **_tiled(T(1, 2, 15, 15), 5, 2, residual=T(1, 5, 15, 15), activation=int(Activation.HARDSWISH))),
    *(_tiled_from_plain((2, 3, 7, 9), 18, tile) for tile in (2, 4)),
    *(_tiled_from_plain((1, 67, 5, 6), 21, tile, panel=8) for tile in (2, 4)),
    _tiled_from_plain((1, 33, 6, 6), 70, 4, panel=64, residual=T(1, 70, 6, 6)),
    rejects(ACTIVATED, **_tiled(T(1, 2, 4, 4), 3, 2, activation=99), blame="activation"),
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

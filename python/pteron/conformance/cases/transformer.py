"""The fused operators of transformers."""

from math import inf

import numpy as np
from numpy.typing import DTypeLike

from ...dtypes import BFLOAT16, Array
from ..case import Mask, T, Values, case, rejects

ATTENTION, LAYER_NORM, RMS_NORM = "pteron::attention.out", "pteron::layer_norm.out", "pteron::rms_norm.out"
CACHED, ROTARY = "pteron::cached_attention.out", "pteron::rotary.out"


def _small(*shape: int, dtype: DTypeLike | None = None) -> T:
    return T(*shape, dtype=dtype, low=-2, high=2)


def _cached(dims: list[int], positions: list[int], length: int = 6, entries: int | None = None) -> list[object]:
    """The first arguments, for 2 sequences with 4 heads that share 2."""
    count = len(positions)
    rows = count if entries is None else entries
    sizes = [(4, count, 5), (2, rows, 5), (2, rows, 3), (2, length, 5), (2, length, 3)]
    tensors = [
        _small(2, *((heads, number) if dim == 2 else (number, heads)), depth)
        for dim, (heads, number, depth) in zip([*dims[:4], dims[3]], sizes, strict=True)
    ]
    return [*tensors, np.array(positions, np.int64), dims]


def _future(count: int, length: int, start: int) -> Array:
    return ~np.tri(count, length, start, bool)


def _band(count: int, length: int) -> Array:
    """It hides all but a few keys around the diagonal."""
    return np.asarray(abs(np.linspace(0, length, count)[:, None] - np.arange(length)) > 9)


def _hiding_a_row(count: int, length: int, term: float) -> Array:
    hidden = _band(count, length) | (np.arange(count) == 3)[:, None]
    return np.where(hidden, term, np.linspace(-1, 1, length)).astype(np.float32)


USUAL = [1, 1, 1, 2, 1]
HEADS = _small(2, 4, 3, 5), _small(2, 4, 6, 5), _small(2, 4, 6, 7)
HIDDEN_ROW = Values([[0, -inf, 1, 0, 0, -inf], [-inf] * 6, [-inf, 0, 0, 0, 0, -inf]])
ROWS = [(7,), (3, 16), (2, 5, 33), (6, 1), (0, 4), (3, 0), (2, 700), (70, 130)]

CASES = [
    *(case(ATTENTION, *HEADS, mask, 0.4) for mask in (None, _small(), _small(6), _small(3, 1), _small(2, 1, 3, 6))),
    *(case(ATTENTION, *HEADS, HIDDEN_ROW, 0.4, safe=safe) for safe in (False, True)),
    *(case(ATTENTION, *HEADS, Mask(4, 3, 6), -0.3, fill) for fill in (-inf, -1e9, 1.5)),
    case(ATTENTION, *HEADS, Mask(3, 1), 0.4, -inf, safe=True),
    case(ATTENTION, T(3, 4), T(5, 4), T(5, 2), None, 0.01),
    case(ATTENTION, _small(2, 6, 1, 16), _small(2, 2, 70, 16), _small(2, 3, 70, 16), _small(70), 0.25),
    case(ATTENTION, _small(3, 131, 8), _small(1, 67, 8), _small(1, 67, 9), _small(131, 67), 0.35),
    *(
        case(ATTENTION, _small(2, 4, 7, 6), _small(2, 2, 133, 6), _small(2, 2, 133, 5), _small(*shape), 0.4)
        for shape in [(4, 7, 133), (2, 4, 1, 133), (2, 1, 1, 133), (7, 1)]
    ),
    case(ATTENTION, _small(5, 3), _small(300, 3), _small(300, 66)),
    # Many queries: strips, blocks and tiles of keys, of which a band of a mask hides some.
    *(
        case(ATTENTION, _small(4, 101, 6), _small(2, 331, 6), _small(2, 331, 17), mask, 0.4, -inf)
        for mask in (None, _band(101, 331), np.where(_band(101, 331), -3e38, 0).astype(np.float32))
    ),
    *(
        case(ATTENTION, _small(25, 5), _small(49, 5), _small(49, 3), _hiding_a_row(25, 49, term), 0.4, safe=safe)
        for term, safe in [(-inf, False), (-inf, True), (-3e38, False)]
    ),
    *(
        case(ATTENTION, _small(heads, queries, depth), _small(heads, keys, depth), _small(heads, keys, 2))
        for heads, queries, keys, depth in [(0, 2, 3, 4), (2, 0, 3, 4), (2, 3, 0, 4), (2, 3, 4, 0), (1, 1, 1, 1)]
    ),
    rejects(ATTENTION, T(4), T(4), T(4), blame="query"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), blame="query", only="int32"),
    rejects(ATTENTION, T(3, 4), T(5, 3), T(5, 2), blame="key"),
    rejects(ATTENTION, T(4, 3, 4), T(3, 5, 4), T(4, 5, 2), blame="key"),
    rejects(ATTENTION, T(2, 1, 3, 4), T(1, 1, 5, 4), T(2, 1, 5, 2), blame="key"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(6, 2), blame="value"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), T(2, 3, 5), blame="mask"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), T(3, 5, dtype=np.int32), blame="mask"),
    rejects(ATTENTION, T(3, 4), T(5, 4), T(5, 2), None, 0.0, blame="scale"),
    *(
        case(CACHED, *_cached(dims, [4, -1, 0]), _small(3, 6), 0.4, keep=keep)
        for dims in (USUAL, [2, 2, 1, 1, 2], [2, 1, 2, 2, 1])
        for keep in (False, True)
    ),
    *(case(CACHED, *_cached(USUAL, [2, 3, 2]), Mask(2, 4, 3, 6), 0.4, -1e9, keep=keep) for keep in (False, True)),
    case(CACHED, *_cached(USUAL, [1, 2, 3], entries=1), HIDDEN_ROW, 0.4, safe=True),
    case(CACHED, *_cached(USUAL, [0, 1]), Values([[-3e38] * 6, [0] + [-3e38] * 5]), 0.4),
    case(CACHED, *_cached(USUAL, [300], 420), _future(1, 420, 300), 0.4, -inf, keep=False),
    case(CACHED, *_cached(USUAL, list(range(90, 130)), 200), _future(40, 200, 90), 0.4, -inf),
    *(
        case(CACHED, _small(1, 2, 4, 5), new, new, cache, cache, np.array([3, 1]), USUAL, keep=keep)
        for dtype, keep in [(np.dtype(np.float16), True), (BFLOAT16, False)]
        for new, cache in [(_small(1, 2, 2, 5, dtype=dtype), _small(1, 2, 6, 5, dtype=dtype))]
    ),
    case(CACHED, *_cached(USUAL, []), keep=False),
    case(CACHED, HEADS[0], None, None, *HEADS[1:], None, [2] * 5, _future(3, 6, 1), 0.4, -inf),
    rejects(CACHED, *_cached(USUAL, [5, 6]), blame="positions"),
    rejects(CACHED, *_cached(USUAL, [0, 1, 2], entries=2), blame="key"),
    rejects(CACHED, *_cached(USUAL, [0, 1, 2]), T(2, 6), blame="mask"),
    rejects(CACHED, *_cached(USUAL, [0]), None, inf, blame="scale"),
    rejects(CACHED, *_cached([1, 1, 1, 2, 3], [0]), blame="dims"),
    rejects(CACHED, HEADS[0], HEADS[0], None, *HEADS[1:], None, [2] * 5, blame="positions"),
    *(case(ROTARY, T(2, 5, 3, 22), T(5, 1, width), T(1, 5, 1, width)) for width in (11, 22)),
    case(ROTARY, T(2, 5, 3, 11, 2), T(5, 1, 11), T(2, 5, 1, 11), True),
    case(ROTARY, T(1, 3, 4), T(5, 1, 4), T(2, 1, 1, 2)),
    *(case(ROTARY, T(*shape), T(shape[-1]), T(shape[-1])) for shape in [(2,), (0, 4), (3, 0)]),
    case(ROTARY, T(1, 2), T(1), T(1), True),
    rejects(ROTARY, T(2, 3), T(3), T(3), blame="input"),
    rejects(ROTARY, T(2, 4), T(2), T(2), True, blame="input"),
    rejects(ROTARY, T(2, 8), T(3), T(4), blame="cos"),
    rejects(ROTARY, T(2, 8), T(4), T(3, 4), blame="sin"),
    *(case(LAYER_NORM, T(*shape), T(*shape), T(shape[-1]), T(shape[-1]), 1e-5) for shape in ROWS),
    case(LAYER_NORM, T(5, 19), None, None, None, 1e-12),
    case(LAYER_NORM, T(2, 40, low=1000, high=1010), None, T(40), None, 1e-5),
    rejects(LAYER_NORM, T(), None, None, None, 1e-5, blame="input"),
    rejects(LAYER_NORM, T(2, 3), T(3), None, None, 1e-5, blame="residual"),
    rejects(LAYER_NORM, T(2, 3), None, None, T(2), 1e-5, blame="bias"),
    *(case(RMS_NORM, T(*shape), T(shape[-1]), 1e-6) for shape in ROWS),
    case(RMS_NORM, T(5, 19), None, 0.5),
    rejects(RMS_NORM, T(2, 3), T(1, 3), 1e-6, blame="weight"),
    rejects(RMS_NORM, T(2, 3), None, 1e-6, blame="input", only="int32"),
]

"""The operators that work along axes: reductions, running sums, softmax and normalization."""

import math
from functools import partial

import numpy as np

from ...dtypes import Array
from ...ir.fixed_point import fixed_point
from ...ir.graph import Tensor
from ..frames import NHWC, Held, frame_of, image, plain
from ..tables import check
from .emitter import INT8, INT16, Emitter, IntegerRule, Operation, Rule, output_levels, rounded, type_of, wrapped
from .pooling import max_pooled
from .rounding import multiplier_of

_MOST_TERMS = 2**23  # of an integer sum
_SMALLEST_NORM = 1e-6
_DIFFERENCE_BITS = 26  # of fraction, in the differences of an int8 softmax


def _axes(op: Operation) -> list[int]:
    return sorted({wrapped(axis, len(op[0].axes)) for axis in op.integers(1)}) if op[0].axes else []


def _reduced_shape(op: Operation) -> list[int]:
    axes = _axes(op)
    return [1 if at in axes else size for at, size in enumerate(op[0].shape) if op.options.is_set or at not in axes]


def _reduce(name: str, emit: Emitter, op: Operation) -> Held:
    frame, is_arithmetic = frame_of(op[0]), op.name in ("MEAN", "SUM")
    x = (emit.real if is_arithmetic else emit.stored)(op[0], frame.axes)
    if dims := [frame.axes[axis] for axis in _axes(op)]:
        negated = partial(emit.apply, "logical_not.out") if op.name == "REDUCE_ALL" else lambda tensor: tensor
        x = emit.cast(negated(emit.apply(name, negated(x), dims, True)), x.dtype)
    return emit.reshaped(frame._replace(tensor=x), _reduced_shape(op))


def _has_windows(op: Operation, axes: list[int]) -> bool:
    """Whether an integer pooling can do the reduction."""
    return (
        bool(axes) and op.is_integer(0) and all(op[0].shape) and math.prod(op[0].shape[at] for at in axes) < _MOST_TERMS
    )


def _as_windows(emit: Emitter, x: Held, axes: list[int]) -> tuple[Tensor, list[int]]:
    """An image, and the size of the windows that are reduced in it. The results come out in their order."""
    if len(x.axes) == 4 and set(axes) <= {1, 2}:
        return emit.stored(x, NHWC), [x.shape[axis] if axis in axes else 1 for axis in (1, 2)]
    first = axes[0]
    later = [axis for axis in range(first, len(x.axes)) if axis not in axes]
    gathered = x._replace(axes=tuple(x.axes[axis] for axis in (*range(first), *axes, *later)))
    sizes = [math.prod(x.shape[axis] for axis in group) for group in (range(first), axes, [], later)]
    return emit.stored(emit.reshaped(gathered, sizes), NHWC), sizes[1:3]


def _integer_sum(emit: Emitter, op: Operation) -> Held | None:
    """A mean divides the multiplier by the number of terms."""
    axes = _axes(op)
    count = math.prod(op[0].shape[axis] for axis in axes)
    if not _has_windows(op, axes):
        return None
    multiplier, shift = multiplier_of(type_of(op[0]).scale / type_of(op.result).scale)
    if op.name == "MEAN":
        extra = min(count.bit_length() - 1, 31 + shift)
        multiplier, shift = (multiplier << extra) // count, shift - extra
    x, kernel = _as_windows(emit, op[0], axes)
    scaling = type_of(op[0]).zero_point, multiplier, shift, output_levels(type_of(op.result))
    y = emit.apply("pteron::int16_avg_pool2d.out", x, kernel, kernel, [0, 0], False, True, 1, *scaling)
    return emit.reshaped(image(y), _reduced_shape(op))


def _integer_maximum(emit: Emitter, op: Operation) -> Held | None:
    """As a pooling, which is faster than a reduction and links no floats."""
    axes = _axes(op)
    if not _has_windows(op, axes):
        return None
    x, kernel = _as_windows(emit, op[0], axes)
    y = max_pooled(emit, x, [kernel, kernel, [0, 0]], False, output_levels(type_of(op.result)))
    return emit.reshaped(image(y), _reduced_shape(op))


def _extreme_index(name: str, emit: Emitter, op: Operation) -> Held:
    check(op.result.dtype.name in ("int32", "int64"), "its result must be int32 or int64")
    x = emit.stored(op[0])
    x = emit.cast(x, INT8) if x.dtype == bool else x
    return plain(emit.cast(emit.apply(name, x, op.axis(1, len(x.shape))), op.result.dtype))


def _running_sum(emit: Emitter, op: Operation) -> Held:
    x = emit.real(op[0])
    dim = op.axis(1, len(x.shape))
    x = emit.apply("flip.out", x, [dim]) if op.options.is_reversed else x
    if op.options.is_exclusive:
        x = emit.apply("constant_pad_nd.out", x, [0, 0] * (len(x.shape) - 1 - dim) + [1, -1])
    y = emit.cast(emit.apply("cumsum.out", x, dim), x.dtype)
    return plain(emit.apply("flip.out", y, [dim]) if op.options.is_reversed else y)


def _softmax(emit: Emitter, op: Operation) -> Held:
    x = emit.floats(op[0])
    x = x if op.options.factor == 1 else emit.apply("mul.Scalar_out", x, float(op.options.factor))
    return plain(emit.apply("_softmax.out", x, -1, False))


def _log_softmax(emit: Emitter, op: Operation) -> Held:
    return plain(emit.apply("_log_softmax.out", emit.floats(op[0]), -1, False))


def _normalize(emit: Emitter, op: Operation) -> Held:
    x = emit.floats(op[0])
    norms = emit.apply("sqrt.out", emit.apply("sum.IntList_out", emit.apply("mul.out", x, x), [-1], True))
    return emit.clamped(plain(emit.apply("div.out", x, emit.apply("clamp.out", norms, _SMALLEST_NORM))), *op.bounds)


def _interpolation_table(function: np.ufunc, first: float, last: float) -> Array:
    """513 entries with 15 bits of fraction. Each leans toward the curve by half of the error after it."""
    step = np.float32(last - first) / 512
    places = np.float32(first) + np.arange(513, dtype=np.float32) * step
    unit = np.float32(2**16) / (np.float32(2 / 65535) * 32767 + np.float32(2 / 65535) * 32768)
    exact, middles = function(places) * unit, rounded(function(places[:-1] + step / 2) * unit)
    entries = rounded(exact)
    errors = rounded((exact[1:] + entries[:-1].astype(np.float32)) / 2) - middles
    entries[:-1] -= rounded(errors / 2)
    return np.asarray(np.minimum(entries, 2**15 - 1), np.int16)


def _integer_softmax(emit: Emitter, op: Operation) -> Held | None:
    source, result = op[0].quantization, op.result.quantization
    if not (source and result and source.axis is None and result.axis is None and op[0].axes):
        return None
    step = source.scale * op.options.factor
    kind = op[0].tensor.dtype, op.result.dtype, result.zero_point, round(-math.log2(result.scale), 2)
    if kind == (INT16, INT16, 0, 15) and 0 < step < 5 and op[0].shape[-1] <= 2**16:
        tables = _interpolation_table(np.exp, -10, 0), _interpolation_table(np.reciprocal, 1, 2)
        arguments = *multiplier_of(step / (10 / 65535)), *map(emit.constant, tables)
        return plain(emit.apply("pteron::int16_softmax.out", emit.stored(op[0]), -1, *arguments))
    if kind not in ((INT8, INT8, -128, 8), (INT8, INT16, -(2**15), 16)) or not step * 2**_DIFFERENCE_BITS > 1:
        return None
    multiplier, shift = fixed_point(min(step * 2**_DIFFERENCE_BITS, 2**31 - 1))
    exponents = multiplier, shift, -(31 << _DIFFERENCE_BITS >> shift)
    if op.result.dtype == INT16:
        return plain(emit.apply("pteron::widening_softmax.out", emit.stored(op[0]), -1, *exponents))
    return plain(emit.apply("cortex_m::softmax.out", emit.stored(op[0]), -1, source.zero_point, -128, *exponents))


RULES: dict[str, Rule] = {
    "ARG_MAX": partial(_extreme_index, "argmax.out"),
    "ARG_MIN": partial(_extreme_index, "argmin.out"),
    "CUMSUM": _running_sum,
    "L2_NORMALIZATION": _normalize,
    "LOG_SOFTMAX": _log_softmax,
    "MEAN": partial(_reduce, "mean.out"),
    "REDUCE_ALL": partial(_reduce, "any.dims_out"),
    "REDUCE_ANY": partial(_reduce, "any.dims_out"),
    "REDUCE_MAX": partial(_reduce, "amax.out"),
    "REDUCE_MIN": partial(_reduce, "amin.out"),
    "SOFTMAX": _softmax,
    "SUM": partial(_reduce, "sum.IntList_out"),
}
INTEGER_RULES: dict[str, IntegerRule] = {
    "MEAN": _integer_sum,
    "REDUCE_MAX": _integer_maximum,
    "SOFTMAX": _integer_softmax,
    "SUM": _integer_sum,
}

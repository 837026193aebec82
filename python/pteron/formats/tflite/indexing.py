"""The operators that take or replace some elements, by slices or by indices."""

import math

import numpy as np

from ...ir.graph import Tensor
from ..frames import Held, frame_of, plain
from ..tables import check, pick
from .emitter import Emitter, Operation, Rule, wrapped

_INT64 = np.dtype(np.int64)


def _sliced(emit: Emitter, x: Held, spans: list[range]) -> Held:
    """With a span for each axis."""
    frame = frame_of(x)
    tensor = emit.stored(x, frame.axes)
    for dim, span in zip(frame.axes, spans, strict=True):
        rising = (span if span.step > 0 else span[::-1]) or range(0)
        if len(span) != tensor.shape[dim]:
            tensor = emit.apply("slice_copy.Tensor_out", tensor, dim, rising.start, rising.stop, rising.step)
        if span.step < 0 and len(span) > 1:
            tensor = emit.apply("flip.out", tensor, [dim])
    return frame._replace(tensor=tensor)


def _strided_slice(emit: Emitter, op: Operation) -> Held:
    """Each item of its lists is an ellipsis, a new axis, one index or a slice, as in Python."""
    options, sizes, begins = op.options, op[0].shape, op.integers(1)
    items = list(zip(begins, op.integers(2, len(begins)), op.integers(3, len(begins)), strict=True))
    bits = [1 << at for at in range(min(len(items), 32))]
    check(len(bits) == len(items) and all(step for _, _, step in items), "it has too many slices, or a step of 0")
    named = sum(not (options.ellipsis_mask | options.new_axis_mask) & bit for bit in bits)
    spans: list[range] = []
    shape: list[int] = []
    for bit, (begin, end, step) in zip(bits, items, strict=True):
        if options.ellipsis_mask & bit:
            skipped = sizes[len(spans) :][: max(len(sizes) - named, 0)]
            spans += map(range, skipped)
            shape += skipped
        elif options.new_axis_mask & bit:
            shape.append(1)
        else:
            whole = range(pick(sizes, len(spans), "dimension"))
            start = None if options.begin_mask & bit else begin
            stop = None if options.end_mask & bit else end
            if options.shrink_mask & bit:
                check(-len(whole) <= (start or 0) < len(whole), f"it takes item {start} of {len(whole)}")
                spans.append(whole[start:][:1])
                continue
            if options.ends_are_sizes and stop is not None:
                stop += whole[start::step].start
            spans.append(whole[start:stop:step])
            shape.append(len(spans[-1]))
    rest = sizes[len(spans) :]
    return emit.reshaped(_sliced(emit, op[0], [*spans, *map(range, rest)]), [*shape, *rest])


def _run_from(emit: Emitter, starts: Held, axis: int, count: int, last: int | None = None) -> Tensor:
    """So many indices from one of the starts on, which are known only while the model runs."""
    start = emit.cast(emit.apply("slice_copy.Tensor_out", _indices(emit, starts, [-1]), 0, axis, axis + 1), _INT64)
    start = start if last is None else emit.apply("clamp.out", start, 0, last)
    return emit.apply("add.out", start, emit.constant(np.arange(count), _INT64))


def _slice(emit: Emitter, op: Operation) -> Held:
    shape, counts = op[0].shape, op.integers(2, len(op[0].axes))
    if op[1].tensor.constant or -1 in counts:
        axes = zip(op.integers(1, len(shape)), counts, shape, strict=True)
        spans = [range(start, size if count == -1 else start + count) for start, count, size in axes]
        fits = all(0 <= span.start <= span.stop <= size for span, size in zip(spans, shape, strict=True))
        check(fits, f"it reaches outside its input, which is {list(shape)}")
        return _sliced(emit, op[0], spans)
    x = emit.stored(op[0])
    for axis, (count, size) in enumerate(zip(counts, shape, strict=True)):
        check(0 <= count <= size, f"it takes {count} items of {size}")
        x = x if count == size else emit.apply("index_select.out", x, axis, _run_from(emit, op[1], axis, count))
    return plain(x)


def _update_slice(emit: Emitter, op: Operation) -> Held:
    """A start is moved so far that the update fits."""
    x, update, starts = emit.stored(op[0]), emit.stored(op[1]), op[2]
    rank = len(x.shape)
    check(rank == len(update.shape) == math.prod(starts.shape), "its inputs differ in their ranks")
    check(all(map(int.__le__, update.shape, x.shape)), "its update is larger than its input")
    partial = [axis for axis in range(rank) if update.shape[axis] < x.shape[axis]]
    if not partial:
        return plain(update)
    indices: list[Tensor | None] = [None] * partial[0]
    for axis in range(partial[0], partial[-1] + 1):
        count = update.shape[axis]
        run = _run_from(emit, starts, axis, count, x.shape[axis] - count)
        indices.append(emit.reshape(run, [count, *[1] * (partial[-1] - axis)]))
    return plain(emit.apply("index_put.out", x, indices, update))


def _indices(emit: Emitter, x: Held, shape: list[int]) -> Tensor:
    check(x.tensor.dtype.kind == "i", f"its indices are {x.tensor.dtype}, but must be integers")
    tensor = emit.reshape(emit.stored(x), shape)
    return tensor if tensor.dtype.itemsize >= 4 else emit.cast(tensor, np.dtype(np.int32))


def _gather(emit: Emitter, op: Operation) -> Held:
    x, indices = op[0], op[1]
    axis, batch_dims = wrapped(op.options.axis, len(x.axes)), op.options.batch_dims
    batch_dims += len(indices.axes) if batch_dims < 0 else 0
    is_shared = 0 <= batch_dims <= axis and x.shape[:batch_dims] == indices.shape[:batch_dims]
    check(is_shared, f"its inputs do not share {batch_dims} dimensions")
    chosen = indices.shape[batch_dims:]
    if batch_dims:
        groups = x.shape[:batch_dims], x.shape[batch_dims:axis], x.shape[axis : axis + 1], x.shape[axis + 1 :]
        batch, outer, size, inner = map(math.prod, groups)
        places = emit.cast(_indices(emit, indices, [batch, 1, math.prod(chosen), 1]), _INT64)
        places = emit.apply("expand_copy.out", places, [batch, outer, math.prod(chosen), inner])
        y = emit.apply("gather.out", emit.reshape(emit.stored(x), [batch, outer, size, inner]), 2, places)
    else:
        y = emit.apply("index_select.out", emit.stored(x), axis, _indices(emit, indices, [math.prod(chosen)]))
    return plain(emit.reshape(y, [*x.shape[:axis], *chosen, *x.shape[axis + 1 :]]))


def _gather_nd(emit: Emitter, op: Operation) -> Held:
    x, shape = emit.stored(op[0]), op[1].shape
    check(shape and 0 < shape[-1] <= len(x.shape), "its indices do not fit its input")
    places = _indices(emit, op[1], [math.prod(shape[:-1]), shape[-1]])
    columns = [emit.apply("select_copy.int_out", places, 1, axis) for axis in range(shape[-1])]
    return plain(emit.reshape(emit.apply("index.Tensor_out", x, columns), [*shape[:-1], *x.shape[shape[-1] :]]))


def _look_up(emit: Emitter, op: Operation) -> Held:
    table, rows = op[1], _indices(emit, op[0], [math.prod(op[0].shape)])
    check(len(table.axes) >= 2, "its table must have rows")
    stored = emit.real(table) if op.result.dtype.kind == "f" else emit.stored(table)
    y = emit.apply("embedding.out", emit.reshape(stored, [table.shape[0], math.prod(table.shape[1:])]), rows)
    return plain(emit.reshape(y, [*op[0].shape, *table.shape[1:]]))


RULES: dict[str, Rule] = {
    "DYNAMIC_UPDATE_SLICE": _update_slice,
    "EMBEDDING_LOOKUP": _look_up,
    "GATHER": _gather,
    "GATHER_ND": _gather_nd,
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
}

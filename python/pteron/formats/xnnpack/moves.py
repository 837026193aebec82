"""The nodes that move elements."""

from functools import partial

from ..frames import Held, frame_of, inverse, padded, plain
from ..tables import Table, check, pick
from .emitter import Emitter, Rule


def _transpose(emit: Emitter, node: Table) -> Held:
    x, dims = emit[node.input], node.dims
    check(sorted(dims) == list(range(len(x.axes))), f"{list(dims)} is no order of {len(x.axes)} dimensions")
    return x._replace(axes=tuple(x.axes[dim] for dim in dims))


def _reshape(emit: Emitter, node: Table) -> Held:
    sizes = [size or -1 for size in node.sizes]
    check(sizes.count(-1) <= 1 and len(sizes) == node.rank, f"it has the sizes {list(node.sizes)}")
    return plain(emit.reshape(emit.real(emit[node.input]), sizes))


def _per_dimension(frame: Held, firsts: list[int], seconds: list[int]) -> list[tuple[int, int]]:
    """A node's two lists, for the dimensions of the tensor."""
    check(len(firsts) == len(seconds) == len(frame.axes), "it does not have an item for each dimension")
    return [(firsts[dim], seconds[dim]) for dim in inverse(frame.axes)]


def _pad(emit: Emitter, node: Table) -> Held:
    frame = frame_of(emit[node.input])
    sides = _per_dimension(frame, node.before, node.after)
    return frame._replace(tensor=padded(emit, emit.floats(emit[node.input], frame.axes), sides, node.value))


def _slice(emit: Emitter, node: Table) -> Held:
    frame = frame_of(emit[node.input])
    x = emit.real(emit[node.input], frame.axes)
    for dim, (start, size) in enumerate(_per_dimension(frame, node.starts, node.sizes)):
        end = start + size if size else x.shape[dim]
        check(start < end <= x.shape[dim], f"it takes items {start} to {end} of {x.shape[dim]}")
        if end - start < x.shape[dim]:
            x = emit.apply("slice_copy.Tensor_out", x, dim, start, end)
    return frame._replace(tensor=x)


def _join(count: int, emit: Emitter, node: Table) -> Held:
    operands = [emit[getattr(node, f"input{number}")] for number in range(1, count + 1)]
    frame = frame_of(*operands)
    dim, parts = pick(frame.axes, node.axis, "dimension"), [emit.real(x, frame.axes) for x in operands]
    dtype = min(parts, key=lambda x: x.constant).dtype
    return frame._replace(tensor=emit.apply("cat.out", [emit.cast(x, dtype) for x in parts], dim))


RULES: dict[str, Rule] = {
    **{f"Concatenate{count}": Rule(partial(_join, count)) for count in (2, 3, 4, 5)},
    "StaticConstantPad": Rule(_pad),
    "StaticReshape": Rule(_reshape),
    "StaticSlice": Rule(_slice),
    "StaticTranspose": Rule(_transpose),
}

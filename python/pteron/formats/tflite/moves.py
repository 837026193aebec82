"""The operators that reshape, join, pad and rearrange. They move the stored elements, whatever those stand for."""

import math
from itertools import accumulate, pairwise

import numpy as np

from ...errors import UnsupportedError
from ...ir.graph import Tensor
from ..frames import Held, frame_of, inverse, padded, plain
from ..tables import check, pick
from .emitter import Emitter, Operation, Rule, wrapped


def _shape(emit: Emitter, op: Operation) -> Held:
    check(op.result.dtype.name in ("int32", "int64"), "its result must be int32 or int64")
    return plain(emit.constant(op[0].shape, op.result.dtype))


def _broadcast_shapes(emit: Emitter, op: Operation) -> Held:
    rank = max(len(op.integers(0)), len(op.integers(1)))
    one, other = (([1] * rank + op.integers(at))[len(op.integers(at)) :] for at in (0, 1))
    pairs = list(zip(one, other, strict=True))
    check(all(a == b or 1 in (a, b) for a, b in pairs), f"the shapes {one} and {other} do not broadcast")
    return plain(emit.constant([b if a == 1 else a for a, b in pairs], op.data(0).dtype))


def _reshape(emit: Emitter, op: Operation) -> Held:
    """Old files have the sizes in the options, or only as the shape of the result."""
    given = op.optional(1)
    sizes = op.integers(1) if given and given.tensor.constant and given.axes else None
    if sizes is None or math.prod(op.result.shape) == math.prod(op[0].shape) != 1:
        sizes = list(
            op.result.shape if math.prod(op.result.shape) == math.prod(op[0].shape) else op.options.sizes or ()
        )
    return emit.reshaped(op[0], [] if sizes == [0] and all(op[0].shape) else sizes)


def _expand_dims(emit: Emitter, op: Operation) -> Held:
    shape, axis = op[0].shape, op.axis(1, len(op[0].axes) + 1)
    return emit.reshaped(op[0], (*shape[:axis], 1, *shape[axis:]))


def _squeeze(emit: Emitter, op: Operation) -> Held:
    shape = op[0].shape
    axes = [wrapped(axis, len(shape)) for axis in op.options.sizes or ()]
    kept = [size for axis, size in enumerate(shape) if (axis not in axes if axes else size != 1)]
    return emit.reshaped(op[0], kept)


def _permuted(x: Held, dims: list[int]) -> Held:
    return x._replace(axes=tuple(x.axes[dim] for dim in dims))


def _transpose(emit: Emitter, op: Operation) -> Held:
    rank = len(op[0].axes)
    dims = [wrapped(dim, rank) for dim in op.integers(1, rank)]
    check(len(set(dims)) == rank, f"{dims} is no order of {rank} dimensions")
    return _permuted(op[0], dims)


def _fill(emit: Emitter, op: Operation) -> Held:
    return plain(emit.apply("expand_copy.out", emit.stored(emit.reshaped(op[1], ())), _sizes(op, 0)))


def _broadcast(emit: Emitter, op: Operation) -> Held:
    return plain(emit.apply("expand_copy.out", emit.stored(op[0]), _sizes(op, 1)))


def _sizes(op: Operation, position: int) -> list[int]:
    sizes = op.integers(position)
    check(min(sizes, default=0) >= 0, f"it has the sizes {sizes}")
    return sizes


def _tile(emit: Emitter, op: Operation) -> Held:
    return plain(emit.apply("repeat.out", emit.stored(op[0]), op.integers(1, len(op[0].axes))))


def _reverse(emit: Emitter, op: Operation) -> Held:
    frame = frame_of(op[0])
    dims = [frame.axes[wrapped(axis, len(frame.axes))] for axis in op.integers(1)]
    return frame._replace(tensor=emit.apply("flip.out", emit.stored(op[0], frame.axes), dims))


def _concatenate(emit: Emitter, op: Operation) -> Held:
    """Only an operand of bytes is requantized if its scale differs, as in LiteRT."""
    if op.options.activation:
        raise UnsupportedError("it has a fused activation, which is not supported")
    frame, result = frame_of(*op.operands), op.result.quantization

    def part(x: Held) -> Tensor:
        if result and x.quantization and x.quantization != result and x.tensor.dtype.itemsize == 1:
            return emit.quantize(emit.real(x, frame.axes), result, x.tensor.dtype)
        return emit.stored(x, frame.axes)

    dim = frame.axes[wrapped(op.options.axis, len(frame.axes))]
    return frame._replace(tensor=emit.apply("cat.out", list(map(part, op.operands)), dim))


def _pack(emit: Emitter, op: Operation) -> Held:
    shape, axis = op[0].shape, wrapped(op.options.axis, len(op[0].axes) + 1)
    check(all(x.shape == shape for x in op.operands), "its inputs differ in their shapes")
    parts = [emit.stored(emit.reshaped(x, (*shape[:axis], 1, *shape[axis:]))) for x in op.operands]
    return plain(emit.apply("cat.out", parts, axis))


def _parts(emit: Emitter, x: Held, axis: int, sizes: list[int]) -> list[Held]:
    check(sum(sizes) == x.shape[axis] and min(sizes, default=-1) >= 0, f"it cannot split {x.shape[axis]} into {sizes}")
    frame = frame_of(x)
    whole, dim = emit.stored(x, frame.axes), frame.axes[axis]
    spans = pairwise([0, *accumulate(sizes)])
    return [frame._replace(tensor=emit.apply("slice_copy.Tensor_out", whole, dim, *span)) for span in spans]


def _unpack(emit: Emitter, op: Operation) -> list[Held]:
    shape, axis = op[0].shape, wrapped(op.options.axis, len(op[0].axes))
    parts = _parts(emit, op[0], axis, [1] * len(op.outputs))
    return [emit.reshaped(part, (*shape[:axis], *shape[axis + 1 :])) for part in parts]


def _split(emit: Emitter, op: Operation) -> list[Held]:
    axis, count = op.axis(0, len(op[1].axes)), len(op.outputs)
    return _parts(emit, op[1], axis, [op[1].shape[axis] // count for _ in range(count)])


def _split_by_sizes(emit: Emitter, op: Operation) -> list[Held]:
    axis, sizes = op.axis(2, len(op[0].axes)), op.integers(1, len(op.outputs))
    rest = op[0].shape[axis] - sum(size for size in sizes if size != -1)
    return _parts(emit, op[0], axis, [rest if size == -1 else size for size in sizes])


def _sides(op: Operation, position: int, count: int) -> list[tuple[int, int]]:
    amounts = op.integers(position, 2 * count)
    check(all(0 <= amount < 2**24 for amount in amounts), f"it pads or crops by {amounts}")
    return list(zip(amounts[::2], amounts[1::2], strict=True))


def _zero(op: Operation) -> int:
    mapping = op.result.quantization
    return int(mapping.zero_point) if mapping and mapping.axis is None else 0


def _pad(emit: Emitter, op: Operation) -> Held:
    frame = frame_of(op[0])
    sides = _sides(op, 1, len(frame.axes))
    value = pick(op.data(2).ravel().tolist(), 0, "padding value") if op.optional(2) else _zero(op)
    x = padded(emit, emit.stored(op[0], frame.axes), [sides[axis] for axis in inverse(frame.axes)], value)
    return frame._replace(tensor=x)


def _mirror_pad(emit: Emitter, op: Operation) -> Held:
    frame, repeats_edge = frame_of(op[0]), op.options.mode
    if repeats_edge not in (0, 1):
        raise UnsupportedError(f"it has the mode {op.options.mode}, which is not known")
    x = emit.stored(op[0], frame.axes)
    for dim, sides in zip(frame.axes, _sides(op, 1, len(frame.axes)), strict=True):
        if any(sides):
            check(max(sides) < x.shape[dim] + repeats_edge, f"it cannot mirror {max(sides)} of {x.shape[dim]} items")
            x = emit.take(x, dim, np.pad(np.arange(x.shape[dim]), sides, "symmetric" if repeats_edge else "reflect"))
    return frame._replace(tensor=x)


def _rearranged(emit: Emitter, x: Held, parts: list[int], dims: list[int], shape: list[int]) -> Held:
    """Cut the dimensions into parts, put those in another order, and join them again."""
    return emit.reshaped(_permuted(emit.reshaped(x, parts), dims), shape)


def _block(op: Operation) -> int:
    check(len(op[0].axes) == 4 and op.options.count > 0, "it needs an image, and a positive size of block")
    return int(op.options.count)


def _depth_to_space(emit: Emitter, op: Operation) -> Held:
    block, (batch, height, width, channels) = _block(op), op[0].shape
    parts = [batch * height, width, block, channels // block]
    return _rearranged(emit, op[0], parts, [0, 2, 1, 3], [batch, height * block, width * block, channels // block**2])


def _space_to_depth(emit: Emitter, op: Operation) -> Held:
    block, (batch, height, width, channels) = _block(op), op[0].shape
    parts = [batch * (height // block), block, width // block, block * channels]
    return _rearranged(emit, op[0], parts, [0, 2, 1, 3], [batch, height // block, width // block, channels * block**2])


def _blocks(op: Operation) -> tuple[Held, list[int], list[tuple[int, int]]]:
    """The input, the sizes of a block, and the padding or cropping of each axis that has one."""
    blocks = op.integers(1)
    check(len(op[0].axes) == len(blocks) + 2 and min(blocks, default=0) > 0, f"it has the blocks {blocks}")
    return op[0], blocks, _sides(op, 2, len(blocks))


def _space_to_batch(emit: Emitter, op: Operation) -> Held:
    x, blocks, sides = _blocks(op)
    x = plain(padded(emit, emit.stored(x), [*sides, (0, 0)], _zero(op)))
    (batch, *sizes, channels), count = x.shape, len(blocks)
    counts = [size // block for size, block in zip(sizes, blocks, strict=True)]
    parts = [batch, *(each for pair in zip(counts, blocks, strict=True) for each in pair), channels]
    dims = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]
    return _rearranged(emit, x, parts, dims, [batch * math.prod(blocks), *counts, channels])


def _batch_to_space(emit: Emitter, op: Operation) -> Held:
    x, blocks, sides = _blocks(op)
    (stacked, *counts, channels), count = x.shape, len(blocks)
    batch, sizes = stacked // math.prod(blocks), [size * block for size, block in zip(counts, blocks, strict=True)]
    dims = [count, *(dim for axis in range(count) for dim in (count + 1 + axis, axis)), 2 * count + 1]
    whole = _rearranged(emit, x, [*blocks, batch, *counts, channels], dims, [batch, *sizes, channels])
    return plain(padded(emit, emit.stored(whole), [*((-before, -after) for before, after in sides), (0, 0)], 0))


RULES: dict[str, Rule] = {
    "BATCH_TO_SPACE_ND": _batch_to_space,
    "BROADCAST_ARGS": _broadcast_shapes,
    "BROADCAST_TO": _broadcast,
    "CONCATENATION": _concatenate,
    "DEPTH_TO_SPACE": _depth_to_space,
    "EXPAND_DIMS": _expand_dims,
    "FILL": _fill,
    "MIRROR_PAD": _mirror_pad,
    "PACK": _pack,
    "PAD": _pad,
    "PADV2": _pad,
    "RESHAPE": _reshape,
    "REVERSE_V2": _reverse,
    "SHAPE": _shape,
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "SPACE_TO_DEPTH": _space_to_depth,
    "SPLIT": _split,
    "SPLIT_V": _split_by_sizes,
    "SQUEEZE": _squeeze,
    "TILE": _tile,
    "TRANSPOSE": _transpose,
    "UNPACK": _unpack,
}

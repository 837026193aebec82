"""Bilinear and nearest resizing. An output pixel lies at its centre, at its corner, or so that the corners align."""

import numpy as np

from ...dtypes import Array
from ...ir.graph import Tensor
from ..frames import NHWC, Held, image
from ..tables import check
from .emitter import INT8, Emitter, Operation, Rule, rounded

_LARGEST_SIDE = 2**20


def _sizes(op: Operation) -> list[int]:
    sizes = op.integers(1, 2)
    check(len(op[0].axes) == 4 and all(op[0].shape), "its input must be an image")
    check(all(0 < size <= _LARGEST_SIDE for size in sizes), f"it resizes to {sizes}")
    return sizes


def _spans(op: Operation, size: int, wanted: int) -> tuple[int, int]:
    """How many input pixels there are for how many output pixels."""
    return (size - 1, wanted - 1) if op.options.aligns_corners and wanted > 1 else (size, wanted)


def _places(op: Operation, size: int, wanted: int) -> Array:
    inputs, outputs = map(np.float32, _spans(op, size, wanted))
    return (np.arange(wanted, dtype=np.float32) + np.float32(0.5 * op.options.has_half_pixels)) * (inputs / outputs)


def _nearest(emit: Emitter, op: Operation) -> Held:
    sizes, x = _sizes(op), emit.stored(op[0], NHWC)
    nearest = rounded if op.options.aligns_corners else np.floor
    axes = list(zip(x.shape[2:], sizes, strict=True))
    chosen = [np.minimum(nearest(_places(op, size, wanted)), size - 1) for size, wanted in axes]
    repeats = [np.floor(np.arange(wanted, dtype=np.float32) * np.float32(size / wanted)) for size, wanted in axes]
    is_whole = all(wanted % size == 0 for size, wanted in axes) and x.dtype.name in ("int8", "int16", "float32")
    if is_whole and all(map(np.array_equal, chosen, repeats)):
        return image(emit.apply("upsample_nearest2d.vec_out", x, sizes, None))
    return image(emit.take(emit.take(x, 2, chosen[0]), 3, chosen[1]))


def _blend(emit: Emitter, x: Tensor, dim: int, places: Array) -> Tensor:
    """The pixels at these places along one axis."""
    below, above = (emit.take(x, dim, np.minimum(end(places), x.shape[dim] - 1)) for end in (np.floor, np.ceil))
    shares = emit.constant((places % 1).reshape(-1, *[1] * (3 - dim)))
    return emit.apply("add.out", below, emit.apply("mul.out", emit.apply("sub.out", above, below), shares))


def _bilinear(emit: Emitter, op: Operation) -> Held:
    sizes, has_half_pixels = _sizes(op), op.options.has_half_pixels
    check(not (has_half_pixels and op.options.aligns_corners), "it has both half-pixel centres and aligned corners")
    axes = list(zip(op[0].shape[1:3], sizes, strict=True))
    if op.is_integer(0) and op.result.dtype == INT8:  # its steps have 10 bits of fraction
        spans = [_spans(op, size, wanted) for size, wanted in axes]
        steps = [(1024 * inputs + outputs // 2) // outputs << 22 for inputs, outputs in spans]
        arguments = emit.stored(op[0], NHWC), sizes, not has_half_pixels, steps, 0, 2**16, [0, -128, 127]
        return image(emit.apply("pteron::int8_resize_bilinear.out", *arguments))
    x = emit.floats(op[0], NHWC)
    if has_half_pixels or op.options.aligns_corners:
        return image(emit.apply("upsample_bilinear2d.vec_out", x, sizes, not has_half_pixels, None))
    for dim, (size, wanted) in enumerate(axes, 2):
        x = _blend(emit, x, dim, _places(op, size, wanted))
    return image(x)


RULES: dict[str, Rule] = {"RESIZE_BILINEAR": _bilinear, "RESIZE_NEAREST_NEIGHBOR": _nearest}

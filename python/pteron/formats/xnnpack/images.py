"""Convolution, pooling and resizing. XNNPACK pads each side by itself, and ATen pads both alike."""

import math
from typing import NamedTuple

import numpy as np

from ...ir.graph import Call, Tensor
from ..tables import Table, check
from .emitter import NHWC, Emitter, Held, Rule, image, plain
from .moves import padded
from .products import FLOAT32_WEIGHTS, bias_of

_ALIGN_CORNERS, _KEEP_DIMS = 8, 64


class _Axis(NamedTuple):
    """How windows lie along the height or the width."""

    kernel: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def count(self, size: int) -> int:
        check(size + self.before + self.after >= self.span, f"its window spans {self.span}, but the image has {size}")
        return (size + self.before + self.after - self.span) // self.stride + 1

    def count_rounded_up(self, size: int) -> int:
        """By ATen's `ceil_mode`, with `before` on both sides."""
        count = -((self.span - size - 2 * self.before) // self.stride) + 1
        return count - ((count - 1) * self.stride >= size + self.before)


def _axes(node: Table, stride: tuple[int, int] | None = None, dilation: tuple[int, int] | None = None) -> list[_Axis]:
    stride, dilation = stride or (node.stride_y, node.stride_x), dilation or (node.dilation_y, node.dilation_x)
    rows = (node.height, node.width), stride, dilation, (node.top, node.left), (node.bottom, node.right)
    axes = list(map(_Axis, *rows))
    is_sound = all(min(axis[:3]) > 0 and max(axis.span, *axis) < 2**30 for axis in axes)
    check(is_sound, "its window's size, stride, dilation or padding is out of range")
    return axes


def _shape(x: Tensor, axes: list[_Axis], channels: int) -> list[int]:
    return [x.shape[0], channels, *map(_Axis.count, axes, x.shape[2:])]


def _padded(emit: Emitter, x: Tensor, axes: list[_Axis], value: float) -> tuple[Tensor, list[_Axis]]:
    x = padded(emit, x, [(axis.before, axis.after) for axis in axes], value)
    return x, [axis._replace(before=0, after=0) for axis in axes]


def _layer(emit: Emitter, node: Table, weight: Held) -> tuple[Tensor, Tensor | None, list[_Axis]]:
    """The input, the bias and the windows of a convolution whose weight is held as OHWI."""
    x, outputs, inputs = emit.floats(emit[node.input], NHWC), node.groups * node.group_outputs, node.group_inputs
    wanted = (outputs, node.height, node.width, inputs)
    check(weight.shape == wanted, f"its weight is {list(weight.shape)}, but must be {list(wanted)}")
    fits = x.shape[1] == node.groups * inputs or (x.dynamic and x.shape[1] > node.groups * inputs)
    check(fits, f"its input has {x.shape[1]} channels, but must have {node.groups * inputs}")
    return x, bias_of(emit, node, outputs, x.dtype), _axes(node)


def _convolve(emit: Emitter, node: Table, weight: Held) -> Held:
    x, bias, axes = _layer(emit, node, weight)
    if any(axis.before != axis.after for axis in axes):
        x, axes = _padded(emit, x, axes, 0.0)
    _, stride, dilation, padding, _ = zip(*axes, strict=True)
    arguments = emit.cast(emit.floats(weight, NHWC), x.dtype), bias, stride, padding, dilation, False, [0, 0]
    return image(emit.call("convolution.out", x, *arguments, node.groups, shape=_shape(x, axes, weight.shape[0])))


def _convolution(emit: Emitter, node: Table) -> Held:
    return _convolve(emit, node, emit[node.weight])


def _depthwise(emit: Emitter, node: Table) -> Held:
    """Its weight is 1HWO."""
    weight = emit[node.weight]
    return _convolve(emit, node, weight._replace(axes=(*weight.axes[3:], *weight.axes[1:3], *weight.axes[:1])))


def _transposed(emit: Emitter, node: Table) -> Held:
    """ATen's weight is [inputs, outputs of a group, height, width]. Padding cuts the output."""
    stored, groups = emit[node.weight], node.groups
    x, bias, axes = _layer(emit, node, stored)
    if groups == 1:
        weight = emit.floats(stored, (1, 2, 3, 0))
    else:
        grouped = plain(emit.reshape(emit.floats(stored), [groups, -1, *stored.shape[1:]]))
        weight = emit.reshape(emit.real(grouped, (0, 2, 3, 4, 1)), [-1, node.group_outputs, *stored.shape[1:3]])
    extra, padding = (node.extra_y, node.extra_x), [min(axis.before, axis.after) for axis in axes]
    _, stride, dilation, _, _ = zip(*axes, strict=True)
    rows = list(zip(axes, x.shape[2:], extra, padding, strict=True))
    sizes = [(size - 1) * axis.stride + axis.span + more - 2 * cut for axis, size, more, cut in rows]
    arguments = emit.cast(weight, x.dtype), bias, stride, padding, dilation, True, extra, groups
    y = emit.call("convolution.out", x, *arguments, shape=(x.shape[0], stored.shape[0], *sizes))
    return image(padded(emit, y, [(cut - axis.before, cut - axis.after) for axis, _, _, cut in rows]))


def _maxima(emit: Emitter, x: Tensor, axes: list[_Axis], rounds_up: bool = False) -> tuple[Tensor, Tensor]:
    results = [emit.new(_shape(x, axes, x.shape[1]), dtype, x.dynamic) for dtype in (x.dtype, np.dtype(np.int64))]
    kernel, stride, dilation, padding, _ = map(list, zip(*axes, strict=True))
    arguments = [x, kernel, stride, padding, dilation, rounds_up, *results]
    emit.calls.append(Call("aten::max_pool2d_with_indices.out", arguments))
    return results[0], results[1]


def _max_pool(emit: Emitter, node: Table) -> Held:
    """The exporter writes `ceil_mode` as more padding at the end."""
    x, axes = emit.floats(emit[node.input], NHWC), _axes(node)
    is_even = all(axis.before == axis.after for axis in axes)
    rounds_up = not (is_even or x.dynamic) and all(
        axis.count(size) == axis.count_rounded_up(size) for axis, size in zip(axes, x.shape[2:], strict=True)
    )
    if not (is_even or rounds_up) or any(2 * axis.before > axis.kernel for axis in axes):
        (x, axes), rounds_up = _padded(emit, x, axes, -math.inf), False
    return image(_maxima(emit, x, axes, rounds_up)[0])


def _arg_max_pool(emit: Emitter, node: Table) -> Held:
    """The windows tile the image, and an index counts down the columns of its window."""
    axes = _axes(node, (node.height, node.width), (1, 1))
    x, axes = _padded(emit, emit.floats(emit[node.input], NHWC), axes, -math.inf)
    y, places = _maxima(emit, x, axes)
    width = emit.size(x, 3)
    row, column = (
        emit.call("div.Scalar_mode_out", places, width, "floor"),
        emit.call("remainder.Scalar_out", places, width),
    )
    row, column = (
        emit.call("remainder.Scalar_out", row, node.height),
        emit.call("remainder.Scalar_out", column, node.width),
    )
    emit.declared(node.indices)  # as float32, whatever the program has
    emit.held[node.indices] = image(emit.call("add.out", row, column, node.height))
    return image(y)


def _avg_pool(emit: Emitter, node: Table) -> Held:
    """Padding does not count."""
    x, axes = emit.floats(emit[node.input], NHWC), _axes(node, dilation=(1, 1))

    def means(x: Tensor, axes: list[_Axis]) -> Tensor:
        kernel, stride, _, padding, _ = zip(*axes, strict=True)
        return emit.call("avg_pool2d.out", x, kernel, stride, padding, False, False, shape=_shape(x, axes, x.shape[1]))

    if all(axis.before == axis.after <= axis.kernel // 2 for axis in axes):
        return image(means(x, axes))
    sums, counts = (means(*_padded(emit, each, axes, 0.0)) for each in (x, emit.call("full_like.out", x, 1)))
    return image(emit.call("div.out", sums, counts))


def _global_avg_pool(emit: Emitter, node: Table) -> Held:
    """Older blobs keep the dimensions with no flag to say so."""
    x, keeps = emit.floats(emit[node.input], NHWC), len(emit.declared(node.output).shape) == 4
    y = emit.call("mean.out", x, [-1, -2], keeps, shape=(*x.shape[:2], 1, 1)[: 4 if keeps else 2])
    return image(y) if keeps else plain(y)


def _resize(emit: Emitter, node: Table) -> Held:
    x, sizes = emit.floats(emit[node.input], NHWC), [node.height, node.width]
    aligns = bool(node.flags & _ALIGN_CORNERS)
    return image(emit.call("upsample_bilinear2d.vec_out", x, sizes, aligns, None, shape=(*x.shape[:2], *sizes)))


RULES: dict[str, Rule] = {
    "ArgMaxPooling2d": Rule(_arg_max_pool),
    "AvgPooling2d": Rule(_avg_pool, _KEEP_DIMS),
    "Conv2d": Rule(_convolution, FLOAT32_WEIGHTS),
    "ConvTranspose2d": Rule(_transposed, FLOAT32_WEIGHTS),
    "DepthwiseConv2d": Rule(_depthwise, FLOAT32_WEIGHTS),
    "GlobalAvgPooling2d": Rule(_global_avg_pool, _KEEP_DIMS),
    "MaxPooling2d": Rule(_max_pool, _KEEP_DIMS),
    "StaticResizeBilinear2D": Rule(_resize, _ALIGN_CORNERS),
}

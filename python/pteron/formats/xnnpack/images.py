"""Convolution, pooling and resizing. XNNPACK pads each side by itself, and ATen pads both alike."""

import math

from ...ir.graph import Tensor
from ...ir.windows import Window
from ..frames import NHWC, Held, image, padded, plain
from ..tables import Table, check
from .emitter import Emitter, Rule
from .products import FLOAT32_WEIGHTS, bias_of

_ALIGN_CORNERS, _KEEP_DIMS = 8, 64


def _axes(node: Table, stride: tuple[int, int] | None = None, dilation: tuple[int, int] | None = None) -> list[Window]:
    stride, dilation = stride or (node.stride_y, node.stride_x), dilation or (node.dilation_y, node.dilation_x)
    rows = (node.height, node.width), stride, dilation, (node.top, node.left), (node.bottom, node.right)
    axes = list(map(Window, *rows))
    is_sound = all(min(axis[:3]) > 0 and max(axis.span, *axis) < 2**30 for axis in axes)
    check(is_sound, "its window's size, stride, dilation or padding is out of range")
    return axes


def _padded(emit: Emitter, x: Tensor, axes: list[Window], value: float) -> tuple[Tensor, list[Window]]:
    x = padded(emit, x, [(axis.before, axis.after) for axis in axes], value)
    return x, [axis._replace(before=0, after=0) for axis in axes]


def _layer(emit: Emitter, node: Table, weight: Held) -> tuple[Tensor, Tensor | None, list[Window]]:
    """The input, the bias and the windows of a convolution whose weight is held as OHWI."""
    x, outputs, inputs = emit.floats(emit[node.input], NHWC), node.groups * node.group_outputs, node.group_inputs
    wanted = (outputs, node.height, node.width, inputs)
    check(weight.shape == wanted, f"its weight is {list(weight.shape)}, but must be {list(wanted)}")
    return x, bias_of(emit, node, outputs, x.dtype), _axes(node)


def _convolve(emit: Emitter, node: Table, weight: Held) -> Held:
    x, bias, axes = _layer(emit, node, weight)
    if any(axis.before != axis.after for axis in axes):
        x, axes = _padded(emit, x, axes, 0.0)
    _, stride, dilation, padding, _ = zip(*axes, strict=True)
    arguments = emit.cast(emit.floats(weight, NHWC), x.dtype), bias, stride, padding, dilation, False, [0, 0]
    return image(emit.apply("convolution.out", x, *arguments, node.groups))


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
    arguments = emit.cast(weight, x.dtype), bias, stride, padding, dilation, True, extra, groups
    y = emit.apply("convolution.out", x, *arguments)
    rest = [(cut - axis.before, cut - axis.after) for axis, cut in zip(axes, padding, strict=True)]
    return image(padded(emit, y, rest))


def _maxima(emit: Emitter, x: Tensor, axes: list[Window], rounds_up: bool = False) -> tuple[Tensor, Tensor]:
    kernel, stride, dilation, padding, _ = zip(*axes, strict=True)
    y, places = emit.call("aten::max_pool2d_with_indices.out", x, kernel, stride, padding, dilation, rounds_up)
    return y, places


def _is_ceil_mode(axis: Window, size: int) -> bool:
    """Whether ATen's `ceil_mode`, with `before` on both sides, gives as many windows."""
    return axis.outputs(size) == axis._replace(after=axis.before).rounded_up().outputs(size)


def _max_pool(emit: Emitter, node: Table) -> Held:
    """The exporter writes `ceil_mode` as more padding at the end."""
    x, axes = emit.floats(emit[node.input], NHWC), _axes(node)
    is_even = all(axis.before == axis.after for axis in axes)
    rounds_up = not (is_even or x.dynamic) and all(map(_is_ceil_mode, axes, x.shape[2:]))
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
        emit.apply("div.Scalar_mode_out", places, width, "floor"),
        emit.apply("remainder.Scalar_out", places, width),
    )
    row, column = (
        emit.apply("remainder.Scalar_out", row, node.height),
        emit.apply("remainder.Scalar_out", column, node.width),
    )
    emit.declared(node.indices)  # as float32, whatever the program has
    emit.held[node.indices] = image(emit.apply("add.out", row, column, node.height))
    return image(y)


def _avg_pool(emit: Emitter, node: Table) -> Held:
    """Padding does not count."""
    x, axes = emit.floats(emit[node.input], NHWC), _axes(node, dilation=(1, 1))

    def means(x: Tensor, axes: list[Window]) -> Tensor:
        kernel, stride, _, padding, _ = zip(*axes, strict=True)
        return emit.apply("avg_pool2d.out", x, kernel, stride, padding, False, False)

    if all(axis.before == axis.after <= axis.kernel // 2 for axis in axes):
        return image(means(x, axes))
    sums, counts = (means(*_padded(emit, each, axes, 0.0)) for each in (x, emit.apply("full_like.out", x, 1)))
    return image(emit.apply("div.out", sums, counts))


def _global_avg_pool(emit: Emitter, node: Table) -> Held:
    """Older blobs keep the dimensions with no flag to say so."""
    x, keeps = emit.floats(emit[node.input], NHWC), len(emit.declared(node.output).shape) == 4
    y = emit.apply("mean.out", x, [-1, -2], keeps)
    return image(y) if keeps else plain(y)


def _resize(emit: Emitter, node: Table) -> Held:
    x, sizes = emit.floats(emit[node.input], NHWC), [node.height, node.width]
    aligns = bool(node.flags & _ALIGN_CORNERS)
    return image(emit.apply("upsample_bilinear2d.vec_out", x, sizes, aligns, None))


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

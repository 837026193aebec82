"""Give each quantized convolution the form that has the fast kernels: two axes, and not transposed.

    y = convolution(x), along one axis          ->      y = squeeze(convolution(unsqueeze(x)))

    y = transposed convolution(x, stride 2)     ->      t = convolution(x), with 4 channels for each of y
                                                        y = pixel_shuffle(t, 2)

The bytes are the same. The second takes memory for another copy of the result. No transposed kernel takes int16 or
uneven padding. So where the second does not apply to those, zeros go between the input's pixels, and an ordinary
convolution reads that.
"""

from functools import partial

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Call, Operand
from ...ir.inference import windows_of
from ...ir.matcher import Match, Op, rewrite
from ...ir.rewriter import Rewriter
from ...ir.windows import Window
from ..layers import window_arguments
from ..options import Options

_LAYER = Op("ir::quantized_convolution", ...)
_LARGEST_STRIDE = 8
_MOST_GROWTH = 2.5  # of the weights, through the zeros that it takes to give all phases one window


def heights(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, _add_height))


def phases(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, _by_phases))


def spreads(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, _spread_input))


def all_spreads(graph: Rewriter, options: Options) -> None:
    """For training, since the transposed kernel has no gradient."""
    rewrite(graph, (_LAYER, partial(_spread_input, keeps_kernel=False)))


def _spread_input(match: Match, b: Builder, keeps_kernel: bool = True) -> None:
    layer, x, y = match.root, match.root["input"], match.result
    has_kernel = x.dtype == y.dtype == np.int8 and layer["padding"][::2] == layer["padding"][1::2]
    if layer["output_padding"] is None or (has_kernel and keeps_kernel):
        return
    windows, zero = windows_of(layer), layer["zero_point"]
    gaps = [0, windows[1].stride - 1, 0, 0, 0, windows[0].stride - 1]
    pixels = b.call("aten::view_copy.out", x, [-1, x.shape[2], 1, x.shape[3], 1])
    sizes = [size * window.stride for size, window in zip(x.shape[2:], windows, strict=True)]
    spread = b.call(
        "aten::view_copy.out", b.call("aten::constant_pad_nd.out", pixels, gaps, zero), [*x.shape[:2], *sizes]
    )
    amounts: list[int] = []  # they start with the last axis, and crop where they are negative
    for window, size, wanted in zip(windows, sizes, y.shape[2:], strict=True):
        overhang = window.dilation * (window.kernel - 1)
        amounts[:0] = overhang - window.before, wanted + window.before - size
    changes = window_arguments([Window(window.kernel, dilation=window.dilation) for window in windows])
    changes["input"] = b.call("aten::constant_pad_nd.out", spread, amounts, zero)
    changes["weight"] = b.constant(layer["weight"].data[:, :, ::-1, ::-1].copy())
    b.call_like(layer, **changes, output_padding=None)


def _add_height(match: Match, b: Builder) -> None:
    layer = match.root
    if len(layer["kernel_size"]) != 1:
        return
    images = [name for name in ("input", "residual") if layer[name]]
    changes = {name: b.call("aten::unsqueeze_copy.out", layer[name], 2) for name in images}
    changes |= window_arguments([Window(1), *windows_of(layer)])
    changes["weight"] = b.constant(layer["weight"].data[:, :, None])
    changes["output_padding"] = layer["output_padding"] and [0, *layer["output_padding"]]
    tall = b.call_like(layer, **changes, dtype=layer.result.dtype, out=None)
    b.call("aten::squeeze_copy.dims_out", tall, [2], out=match.result)


def _by_phases(match: Match, b: Builder) -> None:
    layer, y = match.root, match.result
    step, sizes = layer["stride"][0], y.shape[2:]
    if layer["output_padding"] is None or layer["input"].dynamic or y.dynamic or not y.nbytes:
        return
    if layer["stride"] != [step, step] or step > _LARGEST_STRIDE or layer["dilation"] != [1, 1]:
        return
    changes = _ordinary(b, layer, step)
    if changes is None:
        return
    result = b.call_like(layer, **changes, output_padding=None, dtype=y.dtype, out=None)
    if step > 1:
        result = b.call("aten::pixel_shuffle.out", result, step)
    for dim, size in enumerate(sizes, 2):
        if size % step:
            result = b.call("aten::slice_copy.Tensor_out", result, dim, 0, size)
    last = b.nodes[-1]
    assert isinstance(last, Call)
    last["out"] = y


def _ordinary(b: Builder, layer: Call, step: int) -> dict[str, Operand] | None:
    """Output `step * j + phase` reads input `j + offset` through the tap `phase + padding - step * offset`."""
    windows, taps = [], []
    for window, size, wanted in zip(windows_of(layer), layer["input"].shape[2:], layer.result.shape[2:], strict=True):
        count = -(-wanted // step)
        first = min(0, -((window.kernel - 1 - window.before) // step))
        last = max((step - 1 + window.before) // step, size - count)
        windows.append(Window(last - first + 1, before=-first, after=count + last - size))
        tap = np.arange(step)[:, None] + window.before - step * np.arange(first, last + 1)
        taps.append(np.where((tap >= 0) & (tap < window.kernel), tap, window.kernel))  # past the end is a tap of zeros
    rows, columns = taps
    if rows.size * columns.size > _MOST_GROWTH * np.prod(layer["kernel_size"]):
        return None
    padded = np.pad(layer["weight"].data, ((0, 0), (0, 0), (0, 1), (0, 1)))
    weight = padded[:, :, rows[:, None, :, None], columns[:, None]]
    weight = weight.transpose(0, 2, 3, 1, 4, 5)  # [out, row phase, column phase, in, row, column]
    return {
        "weight": b.constant(weight.reshape(-1, *weight.shape[3:])),
        "scaling": b.constant(np.repeat(layer["scaling"].data, step**2, axis=1)),
        **window_arguments(windows),
    }

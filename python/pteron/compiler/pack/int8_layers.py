"""From an int8 convolution or linear layer to the call that runs it, with its weights packed for a target."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import FASTEST, LAYOUTS, pack_depthwise
from ...ir.graph import Call, Operand, Tensor


class Range(NamedTuple):
    """A result's zero point, and its clamp."""

    zero_point: int
    low: int = -128
    high: int = 127


class Residual(NamedTuple):
    """A tensor of the output's shape that is added to the layer's int8 result, as CMSIS-NN adds.

    Each operand less its zero point is shifted left by 20 bits. Each scale is a multiplier and a shift.
    """

    tensor: Tensor
    zero_point: int
    result_scale: tuple[int, int]
    scale: tuple[int, int]
    sum_scale: tuple[int, int]
    output: Range


@dataclass(frozen=True)
class Layer:
    """out = output(rescale(bias + the sum of (input - input_zero_point) * weight)).

    A convolution's tensors are NCHW, and fast in channels-last order. A linear layer sums over the last dimension.
    """

    weight: Array  # int8: [out, in / groups, height, width], or [out, in] for a linear layer
    bias: Array | None
    input_zero_point: int
    multipliers: Array | int  # with the shifts, multiplier * 2 ** (shift - 31), for all channels or for each
    shifts: Array | int
    output: Range
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)  # top, left, bottom, right
    dilation: tuple[int, int] = (1, 1)
    groups: int = 1

    @property
    def is_depthwise(self) -> bool:
        """Such a layer can overwrite its input, unless it is given a residual."""
        return self.groups == len(self.weight) > 1 and self.weight.shape[1] == 1

    @property
    def is_pointwise(self) -> bool:
        is_plain = self.groups == 1 and tuple(self.stride) == (1, 1) and not any(self.padding)
        return is_plain and self.weight.shape[2:] in ((), (1, 1))


def _constant(data: Array) -> Tensor:
    return Tensor(data.dtype, data.shape, data=data)


def _scaling(layer: Layer, lift: int) -> Tensor:
    """The bias takes over the zero point and the lift. Like the kernel's sums, it wraps."""
    totals = layer.weight.reshape(len(layer.weight), -1).sum(axis=1, dtype=np.int64)
    bias = (0 if layer.bias is None else layer.bias.astype(np.int64)) - (layer.input_zero_point + lift) * totals
    return _constant(np.concatenate(np.broadcast_arrays(bias, layer.multipliers, layer.shifts)).astype(np.int32))


def _with_whole_runs(layer: Layer, group: int) -> Layer:
    """Widen the kernel with zeros, if a few make each of its rows whole groups. VNNI then copies no windows."""
    if layer.is_pointwise or layer.dilation[1] != 1:
        return layer
    _, channels, _, width = layer.weight.shape
    extra = -width % (group // math.gcd(channels, group))
    if 2 * extra > width:
        return layer
    top, left, bottom, right = layer.padding
    weight = np.pad(layer.weight, ((0, 0), (0, 0), (0, 0), (0, extra)))
    return replace(layer, weight=weight, padding=(top, left, bottom, right + extra))


def layer_call(layer: Layer, input: Tensor, out: Tensor, isa: str, residual: Residual | None = None) -> Call:
    """The call that computes `out`. `isa` changes its speed, never its result or where it runs."""
    layout, is_depthwise = LAYOUTS[FASTEST[isa]], layer.is_depthwise and residual is None
    if isa == "avx512" and not is_depthwise:
        layer = _with_whole_runs(layer, layout.group)
    weight, output = layer.weight.astype(np.int8), [int(number) for number in layer.output]
    geometry: list[Operand] = [
        [int(number) for number in numbers]
        for numbers in (weight.shape[2:], layer.stride, layer.padding, layer.dilation)
    ]
    geometry.append(int(layer.input_zero_point))
    if is_depthwise:
        packed = _constant(pack_depthwise(weight.reshape(len(weight), -1)))
        return Call("pteron::int8_depthwise.out", [input, packed, _scaling(layer, 0), output, *geometry, out])

    matrices = np.moveaxis(weight, 1, -1).reshape(layer.groups, len(weight) // layer.groups, -1)
    head = [input, _constant(layout.pack(matrices)), _scaling(layer, layout.lift), output, FASTEST[isa]]
    tail: list[Operand] = [None, [], out]
    if residual:
        numbers = (residual.zero_point, *residual.result_scale, *residual.scale, *residual.sum_scale, *residual.output)
        tail = [residual.tensor, [int(number) for number in numbers], out]
    if layer.is_pointwise:
        return Call("pteron::int8_linear.out", [*head, 1 if weight.ndim == 4 else -1, *tail])
    return Call("pteron::int8_convolution.out", [*head, *geometry, int(layer.groups), *tail])

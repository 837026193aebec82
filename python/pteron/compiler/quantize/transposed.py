"""A transposed int8 convolution as an ordinary one, which has the fast kernels. The bytes are the same.

    y = transposed_convolution(x, stride 2)     ->      t = convolution(x), with 4 channels for each of y
                                                        y = pixel_shuffle(t, 2)

It takes memory for a second copy of the result.
"""

import numpy as np

from ...ir.graph import Call, Tensor
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from ..pack.int8_layers import Layer, layer_call
from .affine import INT8
from .recognize import TRANSPOSED, Found, layer_ending_in

_LARGEST_STRIDE = 8
_MOST_GROWTH = 2.5  # of the weights, through the zeros that it takes to give all phases one window


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(TRANSPOSED):
        found, out = layer_ending_in(graph, call), call["out"]
        if found and _is_plain(found, out) and (calls := _calls(found.layer, found.input, out, options.isa)):
            graph.replace(call, *calls)


def _is_plain(found: Found, out: Tensor) -> bool:
    layer, image = found.layer, found.input
    spread = np.subtract(image.shape[2:], 1) * layer.stride + layer.weight.shape[2:]
    fits = tuple(spread - np.multiply(layer.padding[:2], 2) + np.asarray(found.output_padding)) == out.shape[2:]
    is_static = not (image.dynamic or out.dynamic) and image.nbytes > 0 and out.nbytes > 0
    return fits and is_static and layer.stride[0] == layer.stride[1] <= _LARGEST_STRIDE and layer.dilation == (1, 1)


def _calls(layer: Layer, image: Tensor, out: Tensor, isa: str) -> list[Call]:
    step, (batch, channels, *sizes) = layer.stride[0], out.shape
    counts = [-(-size // step) for size in sizes]
    if not (ordinary := _by_phases(layer, image.shape[2:], counts)):
        return []
    phases = Tensor(INT8, (batch, channels * step**2, *counts))
    steps = [("aten::pixel_shuffle.out", [step], [count * step for count in counts])] * (step > 1)
    for axis in range(2):
        if sizes[axis] % step:
            kept = [*sizes[: axis + 1], *(count * step for count in counts[axis + 1 :])]
            steps.append(("aten::slice_copy.Tensor_out", [2 + axis, 0, sizes[axis]], kept))
    results = [phases, *(Tensor(INT8, (batch, channels, *shape)) for *_, shape in steps)]
    results[-1] = out
    moves = [new_call(op, results[i], *args, out=results[i + 1]) for i, (op, args, _) in enumerate(steps)]
    return [layer_call(ordinary, image, results[0], isa), *moves]


def _by_phases(layer: Layer, sizes: tuple[int, ...], counts: list[int]) -> Layer | None:
    """Output `step * j + phase` reads input `j + offset` through the tap `phase + padding - step * offset`."""
    step, padding, taps = layer.stride[0], [0] * 4, []
    for axis, kernel in enumerate(layer.weight.shape[2:]):
        first = min(0, -((kernel - 1 - layer.padding[axis]) // step))
        last = max((step - 1 + layer.padding[axis]) // step, sizes[axis] - counts[axis])
        padding[axis], padding[axis + 2] = -first, counts[axis] + last - sizes[axis]
        tap = np.arange(step)[:, None] + layer.padding[axis] - step * np.arange(first, last + 1)
        taps.append(np.where((tap >= 0) & (tap < kernel), tap, kernel))  # past the end is a tap of zeros
    if taps[0].size * taps[1].size > _MOST_GROWTH * layer.weight[0, 0].size:
        return None
    weight = np.pad(layer.weight, ((0, 0), (0, 0), (0, 1), (0, 1)))[:, :, taps[0][:, None, :, None], taps[1][:, None]]
    weight = weight.transpose(0, 2, 3, 1, 4, 5)  # [out, row phase, column phase, in, row, column]
    rows = np.broadcast_arrays(0 if layer.bias is None else layer.bias, layer.multipliers, layer.shifts)
    bias, multipliers, shifts = (np.repeat(row, step**2) for row in rows)
    top, left, bottom, right = padding
    scaling = layer.input_zero_point, multipliers, shifts, layer.output
    return Layer(weight.reshape(-1, *weight.shape[3:]), bias, *scaling, padding=(top, left, bottom, right))

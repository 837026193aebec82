"""Pack int8 convolutions and linear layers for the target, with the padding before them and the sum after them.

    a = constant_pad_nd(x, [0, 1, 0, 1], zero point)
    b = quantize(convolution(dequantize(a), dequantize(w)))     ->      y = int8_convolution(x, packed w, residual=r)
    y = quantized_add(b, r)

The layers of a Cortex-M file become the same calls, and give the same bytes as before.
"""

from dataclasses import replace

import numpy as np

from ...ir.graph import Call, Tensor, reads
from ...ir.rewriter import Rewriter, new_call, new_constant
from ..options import Options
from ..pack.int8_layers import Layer, Range, Residual, layer_call
from .affine import INT8, QUANTIZE, no_scratch
from .arithmetic import ADD
from .moves import PAD
from .recognize import CONVOLUTION, DEPTHWISE, LINEAR, TRANSPOSED, Found, layer_ending_in

_LARGEST_PADDING = 2**14


def run(graph: Rewriter, options: Options) -> None:
    # From the end, so that a sum of two layers goes to the later one.
    for last in reversed(list(graph.calls(*QUANTIZE, CONVOLUTION, DEPTHWISE, LINEAR))):
        if not (found := layer_ending_in(graph, last)):
            continue
        found, out = _with_padding(graph, found, last), last["out"]
        add, residual = _following_sum(graph, found, last)
        calls = _calls(found, add["out"] if add else out, residual, options)
        graph.replace([last, add] if add else last, *calls)


def _with_padding(graph: Rewriter, found: Found, last: Call) -> Found:
    layer, pad = found.layer, graph.producer(found.input, PAD)
    if not pad or layer.weight.ndim != 4 or found.output_padding or not graph.can_delay(pad, last):
        return found
    spatial = 2 * (len(found.input.shape) - 2)
    is_known = all(isinstance(amount, int) and 0 <= amount <= _LARGEST_PADDING for amount in pad["pad"])
    if not is_known or len(pad["pad"]) % 2 or any(pad["pad"][spatial:]) or pad["value"] != layer.input_zero_point:
        return found
    left, right, top, bottom = [*pad["pad"], 0, 0, 0, 0][:4]
    before = layer.padding
    padding = before[0] + top, before[1] + left, before[2] + bottom, before[3] + right
    return Found(replace(layer, padding=padding), pad["self"]) if pad["self"].nbytes else found


def _following_sum(graph: Rewriter, found: Found, last: Call) -> tuple[Call | None, Residual | None]:
    """A depthwise layer takes none, since it would then no longer work in place."""
    out, add = last["out"], graph.sole_user(last["out"])
    if not isinstance(add, Call) or add.op != ADD or found.layer.is_depthwise or found.output_padding:
        return None, None
    ours, theirs = (add.args[:4], add.args[4:8]) if add["self"] is out else (add.args[4:8], add.args[:4])
    other, output = theirs[0], Range(add["output_zero_point"], add["activation_min"], add["activation_max"])
    is_plain = len(reads(add)) == 2 and other is not out and other.dtype == INT8 and add["other_multiplier"] >= 0
    if not is_plain or other.shape != out.shape or other.dynamic or out.dynamic or ours[1] != found.layer.output[0]:
        return None, None
    start, end = graph.position[last], graph.position[add]
    if graph.block(start) != graph.block(end) or graph.changes(found.input, start, end) or not graph.is_temporary(out):
        return None, None
    scales = (ours[2], ours[3]), (theirs[2], theirs[3]), (add["output_multiplier"], add["output_shift"])
    return add, Residual(other, theirs[1], *scales, output)


def _calls(found: Found, out: Tensor, residual: Residual | None, options: Options) -> list[Call]:
    """The tensors of a 1-D convolution get a height of 1."""
    image, before, after = found.input, [], []

    def with_height(row: Tensor) -> Tensor:
        return Tensor(INT8, (*row.shape[:2], 1, row.shape[2]), (), row.dynamic)

    def unsqueezed(row: Tensor) -> Tensor:
        before.append(new_call("aten::unsqueeze_copy.out", row, 2, out=(tall := with_height(row))))
        return tall

    if found.layer.weight.ndim == 4 and len(image.shape) == 3:
        image, residual = unsqueezed(image), residual and residual._replace(tensor=unsqueezed(residual.tensor))
        after.append(new_call("aten::squeeze_copy.dims_out", tall := with_height(out), [2], out=out))
        out = tall
    if found.output_padding:
        return [*before, _transposed(found.layer, image, found.output_padding, out), *after]
    return [*before, layer_call(found.layer, image, out, options.isa, residual), *after]


def _transposed(layer: Layer, image: Tensor, output_padding: list[int], out: Tensor) -> Call:
    bias, multipliers, shifts = (
        new_constant(np.asarray(row, np.int32)) for row in (layer.bias, layer.multipliers, layer.shifts)
    )
    geometry = layer.stride, layer.padding[:2], output_padding, layer.dilation
    scaling = -layer.input_zero_point, layer.output.zero_point, multipliers, shifts, *layer.output[1:]
    weight = new_constant(layer.weight.transpose(0, 2, 3, 1))
    return new_call(TRANSPOSED, image, weight, bias, *geometry, *scaling, no_scratch(), no_scratch(), out=out)

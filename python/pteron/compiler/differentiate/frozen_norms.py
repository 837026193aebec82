"""A batch norm in evaluation mode only scales and shifts each channel, so its gradient needs no saved input.

    dx, db = native_batch_norm_backward(dy, x, running statistics)  ->  dx = dy * scale
                                                                        db = sum(dy)

If the scale and the weight of the layer before it are both frozen, they are one weight, forwards and backwards. The
shift may still be trained.

    y = batch_norm(convolution(x, w), bias)         ->      y = convolution(x, w * scale, bias - mean * scale)
    dx = convolution_backward(dy * scale, w)                dx = convolution_backward(dy, w * scale)
"""

from collections import defaultdict
from functools import partial

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor, tensors_in, writes
from ...ir.matcher import Match, Name, Op, matches_at, rewrite
from ...ir.operands import is_float32, is_plain
from ...ir.rewriter import Rewriter, constant_data
from ..fuse.fold_scale import BATCH_NORM, is_moderate, memory_of, write_layer
from ..layers import channels_of, per_channel
from ..options import Options

_CONVOLUTION_BACKWARD, _PRODUCT = "aten::convolution_backward.out", "aten::mm.out"
_SCALED = Op("mul", Name("gradient"), Name("scale"))
_ROUNDING = 1e-6  # between two ways to compute a scale

_Readers = dict[int | None, list[Call]]  # of each constant, by its memory


def gradients(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::native_batch_norm_backward.out"):
        grad, variance = call["grad_out"], call["running_var"]
        is_fixed = call["train"] is False and call.is_fixed and call["out1"] is None
        if not is_fixed or not is_float32(grad, variance, call["weight"] or variance):
            continue
        b, rank = Builder(), len(grad.shape)
        if call["out2"]:
            b.call("aten::sum.IntList_out", grad, [0, *range(2, rank)], out=call["out2"])
        if call["out0"]:
            scale = b.call("aten::rsqrt.out", b.call("aten::add.Scalar_out", variance, call["eps"]))
            scale = b.call("aten::mul.out", scale, call["weight"]) if call["weight"] else scale
            column = b.call("aten::view_copy.out", scale, [-1, *[1] * (rank - 2)])
            b.call("aten::mul.out", grad, column, out=call["out0"])
        graph.replace(call, *b.nodes)


def fold(graph: Rewriter, options: Options) -> None:
    readers: _Readers = defaultdict(list)
    for call in graph.calls():
        for tensor in tensors_in(call.inputs):
            readers[memory_of(tensor)].append(call)
    rewrite(graph, (BATCH_NORM, partial(_fold, readers=readers)))


def _fold(match: Match, b: Builder, readers: _Readers) -> None:
    layer, norm, weight = match.call("y"), match.root, constant_data(match["weight"])
    scale, channels = _frozen_scale(match), channels_of(layer)
    if weight is None or scale is None or not weight.size or not layer.is_fixed or layer.named.get("transposed"):
        return
    if channels.in_result != 1 or not is_plain(match["bias"] or norm["running_mean"], shape=scale.shape):
        return
    rows, shift = np.moveaxis(weight, channels.in_weight, -1), -norm["running_mean"].data * scale
    others = [call for call in readers[memory_of(match["weight"])] if call is not layer]
    unscaled = [_unscaled_gradient(match.graph, call, np.moveaxis(rows, -1, 0), scale) for call in others]
    if None in unscaled or not is_moderate(rows, scale, np.abs(shift)):
        return
    factors, bias = b.constant(scale, np.float32), b.constant(shift, np.float32)
    if match["bias"]:
        bias = b.call("aten::add.out", b.call("aten::mul.out", match["bias"], factors), bias)
    if norm["bias"]:
        bias = b.call("aten::add.out", norm["bias"], bias)
    scaled = rows * scale.astype(np.float32)
    new_weight = b.constant(np.moveaxis(scaled, -1, channels.in_weight), order=match["weight"].order)
    write_layer(b, layer, match["input"], new_weight, bias, match.result)
    for call, gradient in zip(others, unscaled, strict=True):
        _scale_backward(match.graph, call, gradient, np.moveaxis(scaled, -1, 0), factors)


def _frozen_scale(match: Match) -> Array | None:
    norm = match.root
    fixed = tensors_in([norm["weight"], norm["running_mean"], norm["running_var"]])
    if match.graph.is_used(writes(norm)[1:]) or not norm.is_fixed or not is_float32(*tensors_in(norm.args)):
        return None
    if any(constant_data(row) is None for row in fixed):
        return None
    with np.errstate(all="ignore"):
        invstd = 1 / np.sqrt(norm["running_var"].data.astype(np.float64) + norm["eps"])
        scale: Array = invstd * (norm["weight"].data if norm["weight"] else 1)
    return scale if np.isfinite(scale).all() and np.isfinite(norm["running_mean"].data).all() else None


def _unscaled_gradient(graph: Rewriter, call: Call, weight: Array, scale: Array) -> Operand:
    """The `dy` of a backward call of this weight that is given `dy * scale`, or None for any other call."""
    if call not in graph.position or call.op not in (_CONVOLUTION_BACKWARD, _PRODUCT):
        return None
    own, scaled = constant_data(call[_weight_name(call)]), call.args[0]
    if own is None or not np.array_equal(own, weight) or call.named.get("transposed") or call.named.get("out1"):
        return None
    for match in matches_at(graph, mul, _SCALED) if (mul := graph.producer(scaled)) else ():
        factors, gradient = per_channel(match["scale"], scaled, 1), match["gradient"]
        is_alike = is_float32(gradient) and match.shape(gradient) == match.shape(scaled)
        if is_alike and factors is not None and np.allclose(factors, scale, rtol=_ROUNDING, atol=0):
            return gradient if graph.can_delay(match.root, call) else None
    return None


def _weight_name(backward: Call) -> str:
    return "mat2" if backward.op == _PRODUCT else "weight"


def _scale_backward(graph: Rewriter, call: Call, gradient: Tensor, scaled: Array, factors: Tensor) -> None:
    b = Builder()
    weight = b.constant(scaled, order=call[_weight_name(call)].order)
    if call.op == _PRODUCT:
        b.call(_PRODUCT, gradient, weight, out=call.result)
    elif call["out0"]:
        b.call_like(call, grad_output=gradient, weight=weight, output_mask=[True, False, False], out2=None)
    if of_bias := call.named.get("out2"):
        total = b.call("aten::sum.IntList_out", gradient, [0, *range(2, len(gradient.shape))])
        b.call("aten::mul.out", total, factors, out=of_bias)
    graph.replace(call, *b.nodes)

"""Bring both kinds of stock file into the one form that the other int8 passes know.

    a = quantize(x, zero point 130, uint8)          a = quantize(x, zero point 2, int8)
    b = cortex_m::pad(c, amounts in memory order)   b = constant_pad_nd(c, amounts)
    d = cortex_m::conv2d_nhwc(e, scratch)    ->     d = permute(cortex_m::conv2d(permute(e)))

A scratch tensor would count as state, and so take memory for good.
"""

import numpy as np

from ...ir.graph import Call, Tensor
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ...manifest import OPERATORS
from ...reference.families.cortex_m import logical_padding
from ..options import Options
from ..patterns import PERMUTE
from .affine import (
    DEQUANTIZE,
    INT8,
    QUANTIZE,
    Affine,
    affine_of,
    dequantize_call,
    int8_like,
    no_scratch,
    quantize_call,
)
from .moves import PAD

_UINT8 = np.dtype(np.uint8)
_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(*QUANTIZE):
        _make_signed(graph, call)
    for call in graph.calls(*QUANTIZE, *DEQUANTIZE):
        if affine := affine_of(call):
            convert = quantize_call if call.op in QUANTIZE else dequantize_call
            graph.replace(call, convert(call["input"], affine, call["out"]))
    for call in graph.calls(*(name for name in OPERATORS if name.startswith("cortex_m::"))):
        if call.op == "cortex_m::pad.out":
            _pad(graph, call)
        elif call.op == "cortex_m::transpose.out" and call["input"].dtype == INT8:
            graph.replace(call, new_call(PERMUTE, call["input"], call["perm"], out=call["out"]))
        else:
            unused = {each.name: no_scratch() for each in OPERATORS[call.op].inputs if "scratch" in each.name}
            graph.replace(call, *_channels_first(with_arguments(call, **unused)))


def _signed(affine: Affine) -> Affine:
    return Affine(affine.scale, *(level - 128 for level in affine[1:]))


def _make_signed(graph: Rewriter, call: Call) -> None:
    stored, affine = call["out"], affine_of(call, _UINT8)
    if not affine or stored in graph.outputs or not graph.is_temporary(stored):
        return
    users = [user for user in graph.users[stored] if isinstance(user, Call) and user.op in DEQUANTIZE]
    readings = [reading for user in users if (reading := affine_of(user, _UINT8))]
    if len(readings) == len(graph.users[stored]):
        signed = int8_like(stored)
        graph.replace(call, quantize_call(call["input"], _signed(affine), signed))
        for user, reading in zip(users, readings, strict=True):
            graph.replace(user, dequantize_call(signed, _signed(reading), user["out"]))


def _pad(graph: Rewriter, call: Call) -> None:
    image, sides = call["input"], (call["pre_pad"], call["post_pad"])
    is_known = all(len(side) == 4 and all(isinstance(n, int) and n >= 0 for n in side) for side in sides)
    if (
        not is_known
        or image.dtype != INT8
        or not 1 <= len(image.shape) <= 4
        or call["pad_value"] not in range(-128, 128)
    ):
        return
    before, after = (logical_padding(image.shape, image.order[-1] == 1, side) for side in sides)
    amounts = [amount for pair in zip(before[::-1], after[::-1], strict=True) for amount in pair]
    if any(amounts):
        graph.replace(call, new_call(PAD, image, amounts, call["pad_value"], out=call["out"]))
    else:
        graph.replace(call, new_call("aten::clone.out", image, out=call["out"]))


def _channels_first(call: Call) -> list[Call]:
    if "_nhwc" not in call.op or not len(call["input"].shape) == len(call["out"].shape) == 4:
        return [call]
    image, result = (
        Tensor(x.dtype, tuple(x.shape[dim] for dim in _TO_NCHW), _TO_NHWC, x.dynamic)
        for x in (call["input"], call["out"])
    )
    return [
        new_call(PERMUTE, call["input"], _TO_NCHW, out=image),
        Call(call.op.replace("_nhwc", ""), [image, *call.args[1:-1], result]),
        new_call(PERMUTE, result, _TO_NHWC, out=call["out"]),
    ]

"""Store a frozen weight once, though a layer has packed it and the backward pass reads it plain.

    y = fused_convolution(x, panels of w)       ->      y = fused_convolution(x, w as one panel)
    dx = convolution_backward(dy, w)                    dx = convolution_backward(dy, w in the panel's dim order)

One panel of all the output channels is the plain weight with its dimensions in another order. The two then have the
same bytes, which the writer stores once. Every method that has the layer, such as `predict`, gets that panel.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...formats.panels import SLACK, pack, unpack
from ...ir.graph import Call, Method, Tensor, is_opaque
from ...ir.operands import is_float32
from ...ir.rewriter import constant_data, new_constant
from ..layers import GRU, LSTM

_SIDES = "input_weight", "hidden_weight"

# The plain weights of the calls that find gradients. Their first dimension is the layer's output channels,
# but for `linear`, which transposes its weight.
_PLAIN = {
    "aten::addmm.out": ("mat2",),
    "aten::convolution_backward.out": ("weight",),
    "aten::linear.out": ("weight",),
    "aten::mm.out": ("mat2",),
    "pteron::gru_backward.out": _SIDES,
    "pteron::lstm_backward.out": _SIDES,
}


class _Packed(NamedTuple):
    """An argument that has the output channels of one group in panels."""

    call: Call
    name: str
    channels: int
    panel: int

    def holds(self, matrix: Array) -> bool:
        """Whether it is this [terms, channels]."""
        data = self.call[self.name].data
        is_alike = matrix.shape[1] == self.channels and data[0] == matrix[0, 0]
        return is_alike and np.array_equal(unpack(data, 1, len(matrix), self.channels, self.panel)[0], matrix)

    def widen(self, one_panel: Tensor) -> None:
        self.call[self.name] = one_panel
        if self.name in _SIDES:
            self.call["packing"] = packing = list(self.call["packing"])
            packing[1 + _SIDES.index(self.name)] = self.channels
        elif self.name == "weight":
            self.call["panel"] = self.channels


def share_weights(methods: Sequence[Method]) -> None:
    """It edits their calls, and changes no plan."""
    calls = [node for method in methods for node in method.nodes if isinstance(node, Call) and not is_opaque(node)]
    layers = [layer for call in calls if call.is_fixed for layer in _packed(call)]
    layers = [layer for layer in layers if layer.panel > 0 and constant_data(layer.call[layer.name]) is not None]
    uses = [(call, name) for call in calls for name in _PLAIN.get(call.op, ())]
    for call, name in uses:
        weight, data = call[name], constant_data(call[name])
        if data is None or data.ndim < 2 or not data.size or not is_float32(weight):
            continue
        order = (0, 1) if call.op == "aten::linear.out" else (*range(2, data.ndim), 1, 0)
        matrix = data.transpose(order).reshape(-1, data.shape[order[-1]])
        same = [x for x in layers if x.call[x.name].shape == (data.size + SLACK,) and x.holds(matrix)]
        if same:
            call[name], one_panel = replace(weight, order=order), new_constant(pack(matrix[None], matrix.shape[1]))
            for layer in same:
                layer.widen(one_panel)
                layers[layers.index(layer)] = layer._replace(panel=layer.channels)


def _packed(call: Call) -> Iterator[_Packed]:
    """Winograd's method has a second form of its weight in the same panels, so it is left out."""
    named = call.named
    if call.op in (LSTM, GRU) and len(call["packing"]) == 4:
        channels = call["hidden"].shape[-1] * (4 if call.op == LSTM else 3)
        yield from (_Packed(call, name, channels, call["packing"][1 + at]) for at, name in enumerate(_SIDES))
    if call.operator.family != "layer" or "panel" not in named or "transformed" in named:
        return
    if named.get("groups", 1) == 1 or call["groups"] == call["features"] == call["input"].shape[1]:
        yield _Packed(call, "weight", call["features"], call["panel"])
    if named.get("next_weight"):  # a depthwise layer, which is always one panel
        yield _Packed(call, "next_weight", call["features"], call["features"])

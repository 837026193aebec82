"""Lay out the weights of float layers in panels as wide as the target's tiles, and pick the kernel for each schedule.

y = ir::linear(x, w, bias)          ->      y = fused_linear(x, panels, bias)
y = ir::convolution(x, w, bias)     ->      y = fused_convolution(x, panels, bias)
"""

import math
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.panels import LAYOUT, pack, winograd_panels
from ...ir.graph import Call, Method, Operand, Tensor
from ...ir.rewriter import Rewriter, new_constant
from ...manifest import OPERATORS
from ..layers import CONVOLUTION, LINEAR, is_depthwise
from ..options import Options
from ..targets import Target
from ..tile.bands import IN_PLACE, STREAMED, WHOLE
from ..tile.winograd import WINOGRAD
from ..weights import release

_ONE_ROW_PANEL = 64  # where there are caches, a single row streams its weights fastest in panels so wide
_KERNELS = {
    WHOLE: "pteron::fused_convolution.out",
    IN_PLACE: "pteron::banded_convolution.out",
    STREAMED: "pteron::chained_convolution.out",
    WINOGRAD: "pteron::winograd_convolution.out",
}


def run(graph: Rewriter, options: Options) -> None:
    packer = _Packer(graph.method, options)
    for call in graph.calls(LINEAR, CONVOLUTION):
        old, arguments = [call], call.named | packer.arguments(call)
        if call.op == CONVOLUTION and call["schedule"] == STREAMED:
            second = graph.sole_user(call.result)
            assert isinstance(second, Call)
            following = second.named | (packer.arguments(second) if second.op == CONVOLUTION else {"activation": 0})
            arguments |= {f"next_{name}": operand for name, operand in following.items()} | {"out": second.result}
            old.append(second)
        op = "pteron::fused_linear.out" if call.op == LINEAR else _KERNELS[call["schedule"]]
        graph.replace(old, Call(op, [arguments.get(argument.name) for argument in OPERATORS[op].arguments]))
        for layer in old:
            if layer.op in (LINEAR, CONVOLUTION):
                release(graph, layer["weight"])


class _Packer:
    def __init__(self, method: Method, options: Options) -> None:
        self._method, self._target, self._weights = method, options.processor, options.weights
        self._tensors: dict[int, Tensor] = {}  # by the id of their data; an unrolled loop uses one weight many times

    def arguments(self, layer: Call) -> dict[str, Operand]:
        weight, features = layer["weight"].data, layer["weight"].shape[0]
        is_channelwise = layer.op == CONVOLUTION and is_depthwise(layer)
        groups = 1 if is_channelwise or layer.op == LINEAR else layer["groups"]
        if is_channelwise:
            panel = features
        elif self._weights.is_common(self._method, weight):
            panel = self._target.panel
        else:
            panel = panel_width(self._target, math.prod(layer.result.shape) // features)
        packed = self._weights.packed(_in_panels, weight, groups, panel)
        arguments: dict[str, Any] = {"weight": self._tensor(packed), "features": features}
        if layer.op == CONVOLUTION and layer["schedule"] == WINOGRAD:
            transformed = self._weights.packed(winograd_panels, packed, weight.shape[1], panel, layer["tile"])
            arguments["transformed"] = self._tensor(transformed)
        return arguments | {"layout": LAYOUT, "panel": panel}

    def _tensor(self, data: Array) -> Tensor:
        return self._tensors.setdefault(id(data), new_constant(data))


def _in_panels(weight: Array, groups: int, panel: int) -> Array:
    matrices = np.moveaxis(weight, 1, -1).reshape(groups, len(weight) // groups, -1)
    return pack(matrices.swapaxes(1, 2), panel)


def panel_width(target: Target, rows: int) -> int:
    return _ONE_ROW_PANEL if target.has_caches and rows == 1 else target.panel

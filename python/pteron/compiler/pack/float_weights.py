"""Lay out the weights of float layers in panels as wide as the target's tiles, and pick the kernel for each schedule.

y = ir::linear(x, w, bias)          ->      y = fused_linear(x, panels, bias)
y = ir::convolution(x, w, bias)     ->      y = fused_convolution(x, panels, bias)

Weights of 16 bits stay so, in `half_linear` and `half_convolution`.
"""

import math
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.panels import LAYOUT, SLACK, pack, winograd_panels
from ...ir.graph import Call, Method, Operand, Tensor
from ...ir.rewriter import Rewriter, new_constant
from ...manifest import OPERATORS
from ..layers import CONVOLUTION, LINEAR, has_half_weight, is_depthwise, is_transposed, scaled_weight
from ..options import Options
from ..targets import Target
from ..tile.bands import IN_PLACE, STREAMED, WHOLE
from ..tile.winograd import WINOGRAD, WINOGRAD_FROM_PLAIN
from ..weights import release

_ONE_ROW_PANEL = 64  # where there are caches, a single row streams its weights fastest in panels so wide
_KERNELS = {
    WHOLE: "pteron::fused_convolution.out",
    IN_PLACE: "pteron::banded_convolution.out",
    STREAMED: "pteron::chained_convolution.out",
    WINOGRAD: "pteron::winograd_convolution.out",
    WINOGRAD_FROM_PLAIN: "pteron::winograd_activated.out",
}
_HALF_KERNELS = {LINEAR: "pteron::half_linear.out", CONVOLUTION: "pteron::half_convolution.out"}


def run(graph: Rewriter, options: Options) -> None:
    packer = _Packer(graph.method, options)
    for call in sorted(graph.calls(LINEAR, CONVOLUTION), key=_urgency, reverse=True):
        if call not in graph.position:  # it was the second of a chain
            continue
        old, arguments = [call], call.named | packer.arguments(call)
        if _starts_chain(call):
            second = graph.sole_user(call.result)
            assert isinstance(second, Call)
            following = second.named | (packer.arguments(second) if second.op == CONVOLUTION else {"activation": 0})
            arguments |= {f"next_{name}": operand for name, operand in following.items()} | {"out": second.result}
            old.append(second)
        op = _kernel_for(call)
        graph.replace(old, Call(op, [arguments.get(argument.name) for argument in OPERATORS[op].arguments]))
        for layer in old:
            if layer.op in (LINEAR, CONVOLUTION):
                release(graph, layer["weight"])


def _starts_chain(layer: Call) -> bool:
    return layer.op == CONVOLUTION and bool(layer["schedule"] == STREAMED)


def _urgency(layer: Call) -> tuple[bool, int]:
    """A chain takes its second layer along. Then the largest go first, before Winograd's transforms take memory."""
    return _starts_chain(layer), layer["weight"].nbytes


def _kernel_for(layer: Call) -> str:
    if _stays_half(layer):
        return _HALF_KERNELS[layer.op]
    if layer.op == LINEAR:
        return "pteron::fused_linear.out"
    if is_transposed(layer):
        return "pteron::transposed_convolution.out"
    if layer["schedule"] == WINOGRAD and layer["activation"]:
        return "pteron::winograd_activated.out"
    return _KERNELS[layer["schedule"]]


def _stays_half(layer: Call) -> bool:
    """The kernels of the other schedules take only float32 weights."""
    return has_half_weight(layer) and (layer.op == LINEAR or layer["schedule"] == WHOLE)


class _Packer:
    def __init__(self, method: Method, options: Options) -> None:
        self._method, self._target, self._weights = method, options.processor, options.weights
        self._tensors: dict[int, Tensor] = {}  # by the id of their data; an unrolled loop uses one weight many times

    def arguments(self, layer: Call) -> dict[str, Operand]:
        weight = layer["weight"].data
        features = len(weight)
        is_channelwise = layer.op == CONVOLUTION and is_depthwise(layer)
        groups = 1 if is_channelwise or layer.op == LINEAR else layer["groups"]
        if is_channelwise:
            panel = features
        elif self._weights.is_common(self._method, weight):
            panel = self._target.panel
        else:
            panel = panel_width(self._target, math.prod(layer.result.shape) // features)
        if _stays_half(layer):
            packed = self._weights.packed(_in_panels, weight, groups, panel)
        else:
            scale = layer["scale"] and layer["scale"].data.tobytes()
            stride = tuple(layer["stride"]) if layer.op == CONVOLUTION and is_transposed(layer) else None
            packed = self._weights.packed(_in_float32, weight, scale, groups, panel, stride)
        arguments: dict[str, Any] = {"weight": self._tensor(packed), "features": features}
        if layer.op == CONVOLUTION and layer["schedule"] == WINOGRAD:
            transformed = self._weights.packed(winograd_panels, packed, weight.shape[1], panel, layer["tile"])
            arguments["transformed"] = self._tensor(transformed)
        return arguments | {"layout": LAYOUT, "panel": panel}

    def _tensor(self, data: Array) -> Tensor:
        return self._tensors.setdefault(id(data), new_constant(data))


def _in_float32(weight: Array, scale: bytes | None, groups: int, panel: int, stride: tuple[int, ...] | None) -> Array:
    """The scale comes as bytes, so that equal ones find the same result. Only a transposed layer has a stride."""
    weight = scaled_weight(weight, np.frombuffer(scale, np.float32) if scale else None)
    return _in_phases(weight, groups, panel, stride) if stride else _in_panels(weight, groups, panel)


def _in_panels(weight: Array, groups: int, panel: int) -> Array:
    """A panel's terms are the taps, and within each tap the input channels."""
    grouped = weight.reshape(groups, len(weight) // groups, *weight.shape[1:])
    return pack(np.moveaxis(grouped, (2, 1), (-2, -1)), panel, weight.dtype)


def _in_phases(weight: Array, groups: int, panel: int, stride: tuple[int, ...]) -> Array:
    """Each phase of a transposed convolution has the taps that lie a stride apart, backwards."""
    phases = []
    for remainders in np.ndindex(*stride):
        taps = weight[(slice(None), slice(None), *map(slice, remainders, weight.shape[2:], stride))]
        phases.append(_in_panels(np.flip(taps, tuple(range(2, taps.ndim))), groups, panel)[:-SLACK])
    return np.concatenate([*phases, np.zeros(SLACK, np.float32)])


def panel_width(target: Target, rows: int) -> int:
    return _ONE_ROW_PANEL if target.has_caches and rows == 1 else target.panel

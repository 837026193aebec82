"""Fuse the gradients of activations, and keep one bit of each element where that is all they need.

    d = where(le(y, 0), 0, grad)        ->      d = masked_gradient(grad, saturation_mask(y))
    d = grad * (1 - y * y)              ->      d = tanh_backward(grad, y)

The schedule then makes the mask in the forward pass, if nothing else needs `y` for as long.
"""

import math
from functools import partial

from ...ir.builder import Builder
from ...ir.graph import Call, Tensor
from ...ir.matcher import Match, Name, Op, Pattern, rewrite
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter
from ..options import Options

_GRAD, _X = Name("grad"), Name("x")
_BELOW = Op("le", _X, Name("low"))

RELU_BACKWARD = Op("where", Op("le", _X, 0), 0, _GRAD)
_CLAMP_BACKWARD = Op("where", _BELOW | Op("bitwise_or", _BELOW, Op("ge", _X, Name("high"))), 0, _GRAD)


def _slopes() -> dict[str, Pattern]:
    """As PyTorch writes them out. Those of sigmoid and tanh are in terms of the activation's output."""
    x, gate, scale = _X, Op("sigmoid", _X), math.sqrt(2 / math.pi)
    bell = Op("exp", x * x * -0.5) * (scale / 2)
    tanh = Op("tanh", (x + x * x * x * 0.044715) * scale)
    return {
        "gelu": (Op("erf", x * math.sqrt(0.5)) + 1) * 0.5 + x * bell,
        "gelu_tanh": (tanh + 1) * 0.5 + x * 0.5 * (1 - tanh * tanh) * ((x * x * (3 * 0.044715) + 1) * scale),
        "silu": gate * (x * (1 - gate) + 1),
        "sigmoid": x * (1 - x),
        "tanh": 1 - x * x,
    }


def run(graph: Rewriter, options: Options) -> None:
    """One slope at a time, since a later one may be a part of an earlier one."""
    for name, slope in _slopes().items():
        rewrite(graph, (_GRAD * slope, partial(_smooth, op=f"pteron::{name}_backward.out")))
    rewrite(graph, (_CLAMP_BACKWARD, _masked))


def _is_alike(match: Match) -> bool:
    return is_plain(match["grad"], match["x"], match.result, shape=match.result.shape)


def _smooth(match: Match, b: Builder, op: str) -> None:
    if _is_alike(match):
        b.call(op, match["grad"], match["x"], out=match.result)


def _masked(match: Match, b: Builder) -> None:
    bounds = [match["low"], match.names.get("high", math.nan)]
    if _is_alike(match) and all(type(bound) in (int, float) for bound in bounds):
        mask = b.call("pteron::saturation_mask.out", _clamped(match, bounds), *map(float, bounds))
        b.call("pteron::masked_gradient.out", match["grad"], mask, out=match.result)


def _clamped(match: Match, bounds: list[float]) -> Tensor:
    """A clamp's result reaches a bound where its input does. With the mask made of that, the clamp can join a layer."""
    x: Tensor = match["x"]
    clamps = (user for user in match.graph.users[x] if isinstance(user, Call) and user.op == "aten::hardtanh.out")
    fitting = (call.result for call in clamps if call.inputs[1:] == bounds and bounds[0] < bounds[1])
    return next((y for y in fitting if match.producer(y)), x)

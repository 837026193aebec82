"""Fuse the gradients of activations, and keep one bit of each element where that is all they need.

    d = where(le(y, 0), 0, grad)        ->      d = masked_gradient(grad, saturation_mask(y))
    d = grad * (1 - y * y)              ->      d = tanh_backward(grad, y)

The schedule then makes the mask in the forward pass, if nothing else needs `y` for as long.
"""

import math

import numpy as np

from ...ir.graph import Tensor
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .formulas import Formula, Name, Op, is_plain, matches

_GRAD, _X = Name("grad"), Name("x")
_BELOW = Op("le", _X, Name("low"))

RELU_BACKWARD = Op("where", Op("le", _X, 0), 0, _GRAD)
_CLAMP_BACKWARD = Op("where", _BELOW | Op("bitwise_or", _BELOW, Op("ge", _X, Name("high"))), 0, _GRAD)


def _slopes() -> dict[str, Formula]:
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
    for name, slope in _slopes().items():
        for call, found in matches(graph, _GRAD * slope):
            out = call["out"]
            if is_plain(found["grad"], found["x"], out, shape=out.shape):
                graph.replace(call, new_call(f"pteron::{name}_backward.out", found["grad"], found["x"], out=out))
    for call, found in matches(graph, _CLAMP_BACKWARD):
        out = call["out"]
        bounds = [found["low"], found.get("high", math.nan)]
        if is_plain(found["grad"], found["x"], out, shape=out.shape) and all(type(x) in (int, float) for x in bounds):
            mask = Tensor(np.dtype(np.uint8), (-(-math.prod(out.shape) // 8),))
            graph.replace(
                call,
                new_call("pteron::saturation_mask.out", found["x"], *map(float, bounds), out=mask),
                new_call("pteron::masked_gradient.out", found["grad"], mask, out=out),
            )

"""Move what follows a float layer into its epilogue: a residual, a clamp, then an activation.

    a = ir::linear(x, w)
    b = add(a, skip)            ->      y = ir::linear(x, w, residual=skip, min=0)
    y = relu(b)

A microcontroller keeps its activations apart, so that its image links only those that it uses.
"""

import math
from functools import partial

from ...formats.panels import Activation
from ...ir.builder import Builder
from ...ir.graph import Operand
from ...ir.matcher import Match, Name, Op, Pattern, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options


def _clamp(x: Pattern, low: object, high: object) -> Pattern:
    return Op("clamp", x, low, high) | Op("hardtanh", x, low, high)


def hardswish(x: Pattern) -> Pattern:
    shifted = x + 3
    return x * (_clamp(shifted, 0, 6) | Op("clamp", Op("clamp", shifted, 0) | Op("relu", shifted), None, 6)) / 6


_Y = Name("y", Op("ir::linear", ...) | Op("ir::convolution", ...) | Op("pteron::dynamic_linear", ...))
_ACTIVATIONS = {
    Activation.GELU: Op("gelu", _Y),
    Activation.GELU_TANH: Op("gelu", _Y, "tanh"),
    Activation.SILU: _Y * Op("sigmoid", _Y),
    Activation.HARDSWISH: hardswish(_Y),
    Activation.SIGMOID: Op("sigmoid", _Y),
    Activation.TANH: Op("tanh", _Y),
}
_LARGEST = 3e38


def run(graph: Rewriter, options: Options) -> None:
    activations = [(pattern, partial(_fuse, activation=int(kind))) for kind, pattern in _ACTIVATIONS.items()]
    rewrite(
        graph,
        (_Y + Name("residual"), _add),
        (Op("relu", _Y), partial(_bound, low=0)),
        (_clamp(_Y, Name("low"), Name("high")), _bound),
        *(activations if options.processor.has_caches else ()),
    )


def _fuse(match: Match, b: Builder, **changes: Operand) -> None:
    layer = match.call("y")
    is_alike = match.shape(match.result) == match.shape(match["y"]) and match.result.dynamic == match["y"].dynamic
    if not layer["activation"] and is_alike and match.is_private():
        b.call_like(layer, **changes, out=match.result)


def _add(match: Match, b: Builder) -> None:
    layer, residual = match.call("y"), match["residual"]
    is_bare = all(layer[name] is None for name in ("residual", "min", "max"))
    is_other = match.root.op == "aten::add.out" and residual is not match["y"]
    if is_bare and is_other and match.shape(residual) == match.shape(match["y"]):
        _fuse(match, b, residual=residual)


def _bound(match: Match, b: Builder, low: float = -math.inf) -> None:
    """The new clamp follows any that the layer has, so it clamps that one's bounds."""
    low, high = _or(match["low"], low), _or(match["high"], math.inf)
    is_known = all(isinstance(x, int | float) and (abs(x) < _LARGEST or math.isinf(x)) for x in (low, high))
    if not is_known or low > high:
        return
    layer = match.call("y")
    least = float(min(max(_or(layer["min"], -math.inf), low), high))
    most = float(min(max(_or(layer["max"], math.inf), low), high))
    _fuse(match, b, min=None if least == -math.inf else least, max=None if most == math.inf else most)


def _or(bound: Operand, default: float) -> Operand:
    return default if bound is None else bound

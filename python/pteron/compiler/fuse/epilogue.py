"""Move what follows a float layer into its epilogue: a residual, a clamp, then an activation.

    a = ir::linear(x, w)
    b = add(a, skip)            ->      y = ir::linear(x, w, residual=skip, min=0)
    y = relu(b)

A microcontroller keeps its activations apart, so that its image links only those that it uses. On a host the epilogue
also reaches across reshapes, and all of it but the residual across permutations and slices.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...formats.panels import Activation
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor, View, tensors_in
from ...ir.matcher import Match, Name, Op, Pattern, Rule, reshapes, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options


def _clamp(x: Pattern, low: object, high: object) -> Pattern:
    return Op("clamp", x, low, high) | Op("hardtanh", x, low, high)


def hardswish(x: Pattern) -> Pattern:
    shifted = x + 3
    return x * (_clamp(shifted, 0, 6) | Op("clamp", Op("clamp", shifted, 0) | Op("relu", shifted), None, 6)) / 6


class _Moved(Pattern):
    """A tensor that matches, or that has most of the elements of one. "moves" gets the nodes between, in order."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        start = len(match.nodes)
        for _ in range(_MOST_MOVES if isinstance(operand, Tensor) else 0):
            match, operand = reshapes(match, operand)[-1]
            yield from self.pattern.match(match.bound("moves", match.nodes[start:][::-1]), operand)
            move = match.producer(operand)
            if move is None or not _keeps_most(move):
                return
            match, operand = match.through(move), move.args[0]


_MOST_MOVES = 4
_LAYER = Name("layer", Op("ir::linear", ...) | Op("ir::convolution", ...) | Op("pteron::dynamic_linear", ...))
_Y = Name("y", _Moved(_LAYER))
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
    rules: list[Rule] = [
        (_Y + Name("residual"), _add),
        (Op("relu", _Y), partial(_bound, low=0)),
        (_clamp(_Y, Name("low"), Name("high")), _bound),
    ]
    if options.processor.has_caches:
        rewrite(graph, *rules, *activations)
    else:
        rewrite(graph, *((pattern, partial(_unless_moved, write=write)) for pattern, write in rules))


def _unless_moved(match: Match, b: Builder, write: Callable[[Match, Builder], None]) -> None:
    if not match["moves"]:
        write(match, b)


def _keeps_most(move: Call) -> bool:
    """Whether it only moves elements, and so many of them that the layer may as well activate all."""
    source = move.args[0]
    is_simple = move.has("moves") and isinstance(source, Tensor) and isinstance(move.args[-1], Tensor)
    return is_simple and len(tensors_in(move.inputs)) == 1 and 2 * move.result.nbytes > source.nbytes


def _fuse(match: Match, b: Builder, **changes: Operand) -> None:
    layer, moves = match.call("layer"), match["moves"]
    is_alike = match.shape(match.result) == match.shape(match["y"]) and match.result.dynamic == match["y"].dynamic
    if layer["activation"] or not is_alike or not match.is_private():
        return
    results = [replace(node.result, place=None) for node in (layer, *moves)[:-1]] + [match.result]
    x = b.call_like(layer, **changes, out=results[0])
    for move, result in zip(moves, results[1:], strict=True):
        if isinstance(move, View) or move.has("view"):
            size = result.shape if isinstance(move, View) else move["size"]
            x = b.call("aten::view_copy.out", x, size, out=result)
        else:
            x = b.call(move.op, x, *move.inputs[1:], out=result)


def _add(match: Match, b: Builder) -> None:
    layer, residual, y = match.call("layer"), match["residual"], match["y"]
    is_bare = all(layer[name] is None for name in ("residual", "min", "max"))
    is_other = match.root.op == "aten::add.out" and residual is not y
    if not is_bare or not is_other or match.shape(residual) != match.shape(y):
        return
    if not match["moves"]:
        _fuse(match, b, residual=residual)
    elif _is_free_to_reshape(match, residual) and all(isinstance(move, View) for move in match["moves"]):
        _fuse(match, b, residual=b.call("aten::view_copy.out", residual, layer.result.shape))


def _is_free_to_reshape(match: Match, residual: Tensor) -> bool:
    """It must not be the layer's own result under another shape."""
    is_other = match.graph.storage(residual) is not match.graph.storage(match["layer"])
    return is_other and residual.lies_row_major and not residual.dynamic


def _bound(match: Match, b: Builder, low: float = -math.inf) -> None:
    """The new clamp follows any that the layer has, so it clamps that one's bounds."""
    low, high = _or(match["low"], low), _or(match["high"], math.inf)
    is_known = all(isinstance(x, int | float) and (abs(x) < _LARGEST or math.isinf(x)) for x in (low, high))
    if not is_known or low > high:
        return
    layer = match.call("layer")
    least = float(min(max(_or(layer["min"], -math.inf), low), high))
    most = float(min(max(_or(layer["max"], math.inf), low), high))
    _fuse(match, b, min=None if least == -math.inf else least, max=None if most == math.inf else most)


def _or(bound: Operand, default: float) -> Operand:
    return default if bound is None else bound

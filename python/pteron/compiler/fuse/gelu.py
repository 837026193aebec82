"""Recognize GELU where a model writes it out, in any arrangement of its sums and products.

0.5 * x * (1 + erf(x / sqrt(2)))                                ->      gelu(x)
0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3)))    ->      gelu(x, approximate="tanh")
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ...ir.builder import Builder
from ...ir.graph import Call, Node, Operand, Tensor
from ...ir.matcher import Match, Name, Op, Pattern, rewrite
from ...ir.operands import is_float32, number_of
from ...ir.rewriter import Rewriter
from ..options import Options

Polynomial = dict[tuple[int, int], float]  # coefficients, by the powers of x and of the curve's result

_A, _B = Name("a"), Name("b")
_ARITHMETIC = (_A + _B | _A * _B | _A / _B | Op("pow", _A, _B)).ops
_DEPTH = 5  # of the longest chain of calls on either side of the curve
_NO_POLYNOMIAL: Polynomial = {(0, 0): math.nan}
_SLOPE = math.sqrt(2 / math.pi)


class _Equals(Pattern):
    """Arithmetic that is this polynomial once it is multiplied out. The variables are "x" and, if given, a curve."""

    ops = _ARITHMETIC

    def __init__(self, polynomial: Polynomial, curve: Pattern | None = None) -> None:
        self.polynomial, self.curve = polynomial, curve

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        variable = Name("curve", self.curve) if self.curve else Name("x")
        for source in _sources(match, operand):
            for way in variable.match(match.through(match.root), source):
                nodes: list[Node] = []
                if _is_close(_expand(way, operand, nodes, _DEPTH), self.polynomial):
                    yield way.through(*nodes)


_HALVES: Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
_FORMS = {
    "none": _Equals(_HALVES, Op("erf", _Equals({(1, 0): math.sqrt(0.5)}))),
    "tanh": _Equals(_HALVES, Op("tanh", _Equals({(1, 0): _SLOPE, (3, 0): 0.044715 * _SLOPE}))),
}


def run(graph: Rewriter, options: Options) -> None:
    curves = graph.calls("aten::erf.out", "aten::tanh.out")
    users = [graph.sole_user(curve.result) for curve in curves]
    if any(isinstance(user, Call) and user.operator.stem == "aten::add" for user in users):
        rewrite(graph, *((pattern, partial(_fuse, approximate=name)) for name, pattern in _FORMS.items()))


def _fuse(match: Match, b: Builder, approximate: str) -> None:
    x = match["x"]
    if is_float32(x, match["curve"]) and match.shape(x) == match.shape(match.result) and match.is_private():
        b.call("aten::gelu.out", x, approximate=approximate, out=match.result)


def _arithmetic(match: Match, operand: Operand) -> Call | None:
    if operand is match.result:
        return match.root
    return match.producer(operand, *_ARITHMETIC) if is_float32(operand) else None


def _sources(match: Match, operand: Operand) -> list[Tensor]:
    """What the operand is computed from by arithmetic, nearest first."""
    found = [operand]
    for _ in range(_DEPTH):
        calls = [call for each in found if (call := _arithmetic(match, each))]
        found = list(dict.fromkeys([*found, *(x for call in calls for x in call.args[:2] if is_float32(x))]))
    return [tensor for tensor in found[1:] if not tensor.constant]


def _expand(match: Match, operand: Operand, nodes: list[Node], depth: int) -> Polynomial:
    """The operand as a polynomial. The calls that make it up are added to `nodes`."""
    if operand is match["x"] or operand is match["curve"]:
        return {(1, 0): 1} if operand is match["x"] else {(0, 1): 1}
    if (value := number_of(match.graph, operand)) is not None:
        return {(0, 0): value}
    call = _arithmetic(match, operand) if depth >= 0 else None
    if call is None or call.inputs[2:] not in ([], [1]):
        return _NO_POLYNOMIAL
    nodes.append(call)
    left, right = (_expand(match, each, nodes, depth - 1) for each in call.args[:2])
    stem, value = call.operator.stem, number_of(match.graph, call.args[1])
    if stem == "aten::add":
        return {powers: left.get(powers, 0) + right.get(powers, 0) for powers in left | right}
    if stem == "aten::mul":
        return _multiply(left, right)
    if stem == "aten::div" and value:
        return _multiply(left, {(0, 0): 1 / value})
    if stem == "aten::pow" and value in (2, 3):
        return _multiply(_multiply(left, left), left if value == 3 else {(0, 0): 1})
    return _NO_POLYNOMIAL


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    result: Polynomial = defaultdict(float)
    for (a, b), one in left.items():
        for (c, d), other in right.items():
            result[a + c, b + d] += one * other
    return result


def _is_close(found: Polynomial, wanted: Polynomial) -> bool:
    """Within the rounding of a few float32 constants."""
    return found.keys() == wanted.keys() and all(math.isclose(found[key], wanted[key], rel_tol=3e-7) for key in wanted)

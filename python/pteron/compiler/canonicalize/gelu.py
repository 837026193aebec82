"""Recognize GELU where a model writes it out, in any arrangement of its sums and products.

0.5 * x * (1 + erf(x / sqrt(2)))                                ->      gelu(x)
0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3)))    ->      gelu(x, approximate="tanh")
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from ...ir.graph import Call, Operand, Tensor, reads, tensors_in
from ...ir.rewriter import Rewriter, new_call
from ..layers import is_float32
from ..options import Options
from ..patterns import ADD, DIV, MUL, Pattern, number

Polynomial = dict[tuple[int, int], float]  # coefficients, by the powers of x and of the curve's result

_POW = "aten::pow.Tensor_Scalar_out"
_ARITHMETIC = (*ADD, *MUL, *DIV, _POW)
_DEPTH = 5  # of the longest chain of calls on either side of the curve
_SLOPE = math.sqrt(2 / math.pi)
_OUTER: Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
_FORMS: dict[str, tuple[str, Polynomial]] = {
    "aten::erf.out": ("none", {(1, 0): math.sqrt(0.5)}),
    "aten::tanh.out": ("tanh", {(1, 0): _SLOPE, (3, 0): 0.044715 * _SLOPE}),
}


def run(graph: Rewriter, options: Options) -> None:
    for curve in graph.calls(*_FORMS):
        user = graph.sole_user(curve["out"])
        if isinstance(user, Call) and user.op in ADD:
            _fuse(graph, curve)


def _fuse(graph: Rewriter, curve: Call) -> None:
    approximate, inner = _FORMS[curve.op]
    for last in _followers(graph, curve):
        for x in _sources(graph, curve["self"]):
            pattern = Pattern(graph, last)
            variables: dict[Tensor, Polynomial] = {x: {(1, 0): 1}, curve["out"]: {(0, 1): 1}}
            if (
                is_float32(x, curve["out"], last["out"])
                and len(x.shape) == len(last["out"].shape)
                and pattern.call(curve["out"])
                and _is_close(_expand(pattern, curve["self"], variables, _DEPTH), inner)
                and _is_close(_expand_call(pattern, last, variables, _DEPTH), _OUTER)
                and pattern.is_private()
            ):
                graph.replace(last, new_call("aten::gelu.out", x, approximate=approximate, out=last["out"]))
                return


def _followers(graph: Rewriter, call: Call) -> Iterator[Call]:
    for _ in range(_DEPTH):
        user = graph.sole_user(call["out"])
        if not isinstance(user, Call) or user.op not in _ARITHMETIC:
            return
        yield (call := user)


def _sources(graph: Rewriter, tensor: Tensor) -> list[Tensor]:
    """What the tensor is computed from by arithmetic, nearest first."""
    found = [tensor]
    for _ in range(_DEPTH):
        calls = [call for each in found if (call := graph.producer(each, *_ARITHMETIC))]
        found = list(dict.fromkeys([*found, *(x for call in calls for x in tensors_in(reads(call)) if not x.constant)]))
    return found


def _expand(pattern: Pattern, operand: Operand, variables: dict[Tensor, Polynomial], depth: int) -> Polynomial:
    """The operand as a polynomial. What is none gets a coefficient that is NaN."""
    if operand in variables:
        return variables[operand]
    if (value := number(operand)) is not None:
        return {(0, 0): value}
    call = pattern.call(operand, *_ARITHMETIC) if depth and is_float32(operand) else None
    return _expand_call(pattern, call, variables, depth - 1) if call else {(0, 0): math.nan}


def _expand_call(pattern: Pattern, call: Call, variables: dict[Tensor, Polynomial], depth: int) -> Polynomial:
    left, right = (_expand(pattern, operand, variables, depth) for operand in call.args[:2])
    value = number(call.args[1])
    if call.op in ADD and number(call["alpha"]) == 1:
        return {powers: left.get(powers, 0) + right.get(powers, 0) for powers in left | right}
    if call.op in MUL:
        return _multiply(left, right)
    if call.op in DIV and value:
        return _multiply(left, {(0, 0): 1 / value})
    if call.op == _POW and value in (2, 3):
        return _multiply(_multiply(left, left), left if value == 3 else {(0, 0): 1})
    return {(0, 0): math.nan}


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    result: Polynomial = defaultdict(float)
    for (a, b), one in left.items():
        for (c, d), other in right.items():
            result[a + c, b + d] += one * other
    return result


def _is_close(found: Polynomial, wanted: Polynomial) -> bool:
    """Within the rounding of a few float32 constants."""
    return found.keys() == wanted.keys() and all(math.isclose(found[key], wanted[key], rel_tol=3e-7) for key in wanted)

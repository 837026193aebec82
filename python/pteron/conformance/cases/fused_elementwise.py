"""Expressions of elementwise steps."""

import math
from typing import Any

from ...ir.expressions import CODES, FUNCTIONS, Function, Step, encode
from ..case import Case, Mask, T, case, rejects

FUSED = "pteron::fused_elementwise.out"
_NUMBERS = {"clamp": (-0.5, 2.0), "elu": (1.5, 0.5, 2.0)}


def _of(inputs: list[T], *steps: Step, **options: Any) -> Case:
    return case(FUSED, inputs, *encode(steps), **options)


def _alone(function: Function) -> Case:
    inputs = [Mask(3, 7) if kind == "b" else T(3, 7) for kind in function.operands or "f"]
    numbers = _NUMBERS.get(function.name, (0.25,) * function.numbers)
    return _of(inputs, Step(function.name, tuple(range(len(function.operands))), numbers), only="float32")


_SCALE_AND_ADD = Step("mul", (0, 1)), Step("add", (3, 2), (1,))
_SILU_TIMES = Step("sigmoid", (0,)), Step("mul", (0, 2)), Step("mul", (3, 1))
_MASKED = Step("number", (), (-math.inf,)), Step("logical_not", (1,)), Step("where", (3, 2, 0))
_NEG, _WHERE, _NUMBER = CODES["neg"], CODES["where"], CODES["number"]

CASES = [
    *map(_alone, FUNCTIONS),
    _of([T(2, 3, 4, 5), T(3, 1, 1), T(2, 3, 4, 5)], *_SCALE_AND_ADD),
    _of([T(3, 70, 24), T(24), T(3, 70, 1)], *_SCALE_AND_ADD),
    _of([T(3, 2100), T(3, 1), T(2100)], *_SCALE_AND_ADD),
    _of([T(), T(), T()], *_SCALE_AND_ADD),
    _of([T(0, 3), T(3), T(1, 1)], *_SCALE_AND_ADD),
    _of([T(5, 33), T(5, 33)], *_SILU_TIMES),
    _of([T(2, 4, 9, 9), Mask(2, 1, 1, 9)], *_MASKED),
    _of([T(4, 9), T(9)], Step("lt", (0, 1)), out_dtype=bool),
    _of([T(19)], *(Step("neg", (value,)) for value in range(31))),
    rejects(FUSED, [], [_NUMBER], [1.0], blame="inputs"),
    rejects(FUSED, [T(2)] * 9, [_NEG, 0], None, blame="inputs"),
    rejects(FUSED, [T(2), T(3)], [_NEG, 0], None, blame="inputs"),
    rejects(FUSED, [T(2, dtype="int32")], [_NEG, 0], None, blame="inputs"),
    *(
        rejects(FUSED, [T(2)], steps, None, blame="steps")
        for steps in ([], [-1], [len(FUNCTIONS)], [_NEG], [_NEG, 1], [_NEG, -1], [_WHERE, 0, 0, 0], [_NEG, 0] * 32)
    ),
    rejects(FUSED, [T(2)], [_NUMBER], None, blame="numbers"),
    rejects(FUSED, [T(2)], [_NUMBER], [math.nan], blame="numbers"),
    rejects(FUSED, [T(2)], [_NEG, 0], [1.0], blame="numbers"),
]

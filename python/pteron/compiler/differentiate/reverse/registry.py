"""The table of gradient rules. Any module may add to it.

    @gradient("aten::mm")
    def _mm(b: Backward, call: Call, g: Tensor) -> Gradients:
        return {"self": b.mm(g, b.transposed(call["mat2"])), "mat2": b.mm(b.transposed(call["self"]), g)}

A rule gets the gradient of the call's result, and gives those of its arguments by name. It need not ask which are
wanted: calls that nothing uses are dropped, and unused outputs of a masked operator become placeholders. A gradient may
have the shape that its argument was broadcast to. None says that it is zero. An argument that a rule leaves out has no
known gradient, so the call is refused if that one is wanted.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ....ir.graph import Operand, Tensor
from ....ir.matcher import Pattern
from ....manifest import OPERATORS


class Region(NamedTuple):
    """The gradient of a part of a tensor, which `take(tensor, *where)` reads and `put(tensor, part, *where)` writes."""

    gradient: Tensor
    take: str
    put: str
    where: tuple[Operand, ...]


# For each argument a Tensor, a Region or None, or a list of those for a list. A key may also be a parameter that the
# call reads only in a rounded form.
Gradients = Mapping[Any, Operand]

Function = TypeVar("Function", bound=Callable[..., Gradients])


class Rule(NamedTuple):
    function: Callable[..., Gradients]
    outputs: int


_TRAITS = ("copy", "reshape", "moves")  # those that have a rule; the first wins
_RULES: dict[str, Rule] = {}

FORMULAS: list[tuple[Pattern, Callable[..., Gradients]]] = []


def gradient(*keys: str, outputs: int = 1) -> Callable[[Function], Function]:
    """Register a rule for operators and traits. A name with no overload stands for them all.

    It gets a gradient for each of the first `outputs` outputs. Of several, one that the loss does not need is None.
    """

    def register(function: Function) -> Function:
        _RULES.update(dict.fromkeys(keys, Rule(function, outputs)))
        rule_of.cache_clear()
        return function

    return register


def formula(pattern: Pattern) -> Callable[[Function], Function]:
    """Register a rule for several calls together, which then need less memory than one by one.

    It gets the match in place of a call, and gives gradients by the pattern's names, or none to leave the match.
    """

    def register(function: Function) -> Function:
        FORMULAS.append((pattern, function))
        return function

    return register


@cache
def rule_of(op: str) -> Rule | None:
    operator = OPERATORS[op]
    keys = (op, operator.stem, *filter(operator.has, _TRAITS))
    return next((_RULES[key] for key in keys if key in _RULES), None)

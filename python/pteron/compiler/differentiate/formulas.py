"""Find a formula among the calls of a graph.

    grad, y = Name("grad"), Name("y")
    for call, found in matches(graph, grad * (1 - y * y)):
        graph.replace(call, new_call("pteron::tanh_backward.out", found["grad"], found["y"], out=call["out"]))

An operator goes by its name less the overload, with its inputs in order. Sums and products match in either order,
and a number matches a scalar or a tensor that is filled with it. Shapes are for the caller to check.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...ir.graph import Call, Operand, Tensor, View
from ...ir.rewriter import Rewriter, constant_data
from ...manifest import OPERATORS

Found = dict[str, Operand]

_COMMUTATIVE = ("add", "mul", "bitwise_or")
_FILLS = ("aten::full.out", "aten::full_like.out")
_NUMBERS = (int, float)


@dataclass(frozen=True)
class _Search:
    graph: Rewriter
    root: Call

    def match(self, part: Any, operand: Operand, found: Found) -> Iterator[Found]:
        if isinstance(part, Formula):
            yield from part.match(self, operand, found)
        elif type(part) in _NUMBERS:
            number = number_of(self.graph, operand)
            if number is not None and math.isclose(number, part, rel_tol=2e-7):
                yield found
        elif part == operand:
            yield found

    def match_all(self, parts: Sequence[Any], operands: Sequence[Operand], found: Found) -> Iterator[Found]:
        if not parts:
            yield found
            return
        for more in self.match(parts[0], operands[0], found):
            yield from self.match_all(parts[1:], operands[1:], more)


class Formula:
    def match(self, search: _Search, operand: Operand, found: Found) -> Iterator[Found]:
        raise NotImplementedError

    def __add__(self, other: "Formula | float") -> "Formula":
        return Op("add", self, other, 1)

    def __sub__(self, other: "Formula | float") -> "Formula":
        return Op("sub", self, other, 1)

    def __rsub__(self, other: float) -> "Formula":
        return Op("sub", other, self, 1)

    def __mul__(self, other: "Formula | float") -> "Formula":
        return Op("mul", self, other)

    def __truediv__(self, other: "Formula | float") -> "Formula":
        return Op("div", self, other)

    def __or__(self, other: "Formula") -> "Formula":
        return _Either(self, other)


class Name(Formula):
    """Any operand, or any that matches `formula`. It is the same wherever the name comes again."""

    def __init__(self, name: str, formula: Formula | None = None) -> None:
        self.name, self.formula = name, formula

    def match(self, search: _Search, operand: Operand, found: Found) -> Iterator[Found]:
        if self.name in found:
            if is_same(search.graph, found[self.name], operand):
                yield found
            return
        for more in self.formula.match(search, operand, found) if self.formula else [found]:
            yield more | {self.name: operand}


class Op(Formula):
    """A call whose first inputs match, and which could as well run where the formula ends."""

    def __init__(self, name: str, *parts: Any) -> None:
        self.name, self.parts = name, parts

    def match(self, search: _Search, operand: Operand, found: Found) -> Iterator[Found]:
        call = search.graph.producer(operand)
        if call and _short_name(call.op) == self.name:
            inputs = call.args[: len(OPERATORS[call.op].inputs)]
            if len(inputs) >= len(self.parts) and search.graph.can_delay(call, search.root):
                yield from search.match_all(self.parts, inputs, found)
                if self.name in _COMMUTATIVE:
                    yield from search.match_all(self.parts, [inputs[1], inputs[0], *inputs[2:]], found)


class Reshaped(Formula):
    """A tensor that matches under its own shape or under an earlier one."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def match(self, search: _Search, operand: Operand, found: Found) -> Iterator[Found]:
        known = found.get(self.formula.name) if isinstance(self.formula, Name) else None
        if isinstance(known, Tensor):
            if isinstance(operand, Tensor) and _has_same_elements(search.graph, known, operand):
                yield found
            return
        while isinstance(operand, Tensor):
            yield from self.formula.match(search, operand, found)
            operand = _before_reshape(search.graph, operand)


class _Either(Formula):
    def __init__(self, *choices: Formula) -> None:
        self.choices = choices

    def match(self, search: _Search, operand: Operand, found: Found) -> Iterator[Found]:
        for choice in self.choices:
            yield from choice.match(search, operand, found)


@cache
def _short_name(op: str) -> str:
    """Empty for an overload that means something else, such as a division that rounds."""
    found = re.fullmatch(r"(?:aten|dim_order_ops)::(\w+)\.(?!.*(?:mode|reduce)).*", op)
    return found[1] if found else ""


def matches(graph: Rewriter, formula: Formula) -> Iterator[tuple[Call, Found]]:
    """Each way in which a call computes the formula, until that call is replaced."""
    for call in graph.calls():
        for found in match_call(graph, call, formula, {}):
            yield call, found
            if call not in graph.position:
                break


def match_call(graph: Rewriter, call: Call, formula: Formula, known: Found) -> Iterator[Found]:
    return formula.match(_Search(graph, call), call.args[-1], known)


def number_of(graph: Rewriter, operand: Operand) -> float | None:
    """The number that an operand is, or is filled with."""
    if fill := graph.producer(operand, *_FILLS):
        operand = fill["fill_value"]
    data = constant_data(operand)
    if data is not None and data.size and data.dtype.kind in "fi" and (data == data.flat[0]).all():
        return float(data.flat[0])
    return operand if type(operand) in _NUMBERS else None


def is_plain(*operands: Operand, shape: Sequence[int] | None = None) -> bool:
    """Whether they are float32 tensors of fixed shapes, and of this one if it is given."""
    return all(
        isinstance(x, Tensor) and x.dtype == np.float32 and not x.dynamic and (shape is None or x.shape == tuple(shape))
        for x in operands
    )


def lies_row_major(tensor: Tensor) -> bool:
    """Whether its bytes do, wherever its dim order puts the dimensions of size 1."""
    long = [dim for dim in tensor.order if tensor.shape[dim] != 1]
    return long == sorted(long)


def is_same(graph: Rewriter, one: Operand, other: Operand) -> bool:
    if not isinstance(one, Tensor) or not isinstance(other, Tensor) or one is other:
        return bool(one == other)
    return one.shape == other.shape and _has_same_elements(graph, one, other)


def _has_same_elements(graph: Rewriter, one: Tensor, other: Tensor) -> bool:
    if one.dtype != other.dtype or one.nbytes != other.nbytes or not (lies_row_major(one) and lies_row_major(other)):
        return one is other
    if constant_data(one) is not None and constant_data(other) is not None:
        return np.array_equal(one.to_bytes(), other.to_bytes())
    return graph.root(one) == graph.root(other)


def _before_reshape(graph: Rewriter, tensor: Tensor) -> Tensor | None:
    view = next((node for node in graph.writers[tensor] if isinstance(node, View)), None)
    is_whole = view and (view.source.dtype, view.source.nbytes) == (tensor.dtype, tensor.nbytes)
    return view.source if view and is_whole and lies_row_major(view.source) and lies_row_major(tensor) else None

"""Find a pattern among the calls of a graph, and put other calls in its place.

    GRAD, Y = Name("grad"), Name("y")

    def tanh_backward(match: Match, b: Builder) -> None:
        b.call("pteron::tanh_backward.out", match["grad"], match["y"], out=match.result)

    rewrite(graph, (GRAD * (1 - Y * Y), tanh_backward))

A pattern is matched backwards from its last call, the root. Each call in it could as well run at the root, so the
replacement may read anything that the pattern names. Sums and products match in either order, and a number matches a
scalar or a tensor that is filled with it.

A rule takes a match by writing the root's result. It leaves it by returning before that, or when the builder finds
that the types do not fit. Dynamic sizes, which the builder cannot compare, are for the rule to check.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ArgumentError
from ..manifest import OPERATORS
from .builder import Builder
from .graph import Call, Node, Operand, Tensor, View, writes
from .inference import Shape, Size
from .operands import has_same_elements, is_same, number_of
from .rewriter import Rewriter

_COMMUTATIVE = ("aten::add", "aten::mul", "aten::bitwise_or")
_FLOAT32_ROUNDING = 2e-7
_MOST_RESHAPES = 32  # in a loop, views can form a cycle

_OVERLOADS: dict[str, list[str]] = defaultdict(list)
for _operator in OPERATORS.values():
    _OVERLOADS[_operator.stem].append(_operator.name)


@dataclass(frozen=True)
class Match:
    """What a pattern has found so far: the operand for each name, and the nodes that it went through."""

    graph: Rewriter
    root: Call
    names: Mapping[str, Operand]
    nodes: tuple[Node, ...] = ()

    def __getitem__(self, name: str) -> Operand:
        """None for a name on a branch of the pattern that was not taken."""
        return self.names.get(name)

    @property
    def result(self) -> Tensor:
        result: Tensor = self.root.result
        return result

    def call(self, name: str) -> Call:
        """The call that an `Op` matched under this name."""
        return next(node for node in self.nodes if isinstance(node, Call) and node.result is self[name])

    def bound(self, name: str, operand: Operand) -> "Match":
        return Match(self.graph, self.root, {**self.names, name: operand}, self.nodes)

    def through(self, *nodes: Node) -> "Match":
        return Match(self.graph, self.root, self.names, (*self.nodes, *nodes))

    def producer(self, operand: Operand, *ops: str) -> Call | None:
        """The call, of one of these operators or of any, whose first result the operand is at the root."""
        if not self.nodes and operand is self.root.result:
            return self.root if not ops or self.root.op in ops else None
        call = self.graph.producer(operand, *ops)
        return call if call and call.result is operand and self.graph.can_delay(call, self.root) else None

    def shape(self, tensor: Tensor) -> Shape:
        """At run time. It costs nothing for a static tensor."""
        return self.graph.shapes(tensor) if tensor.dynamic else tuple(map(Size, tensor.shape))

    def then(self, pattern: "Pattern", operand: Operand) -> "Match | None":
        """The first way to go on with another pattern, from one more operand."""
        return next(pattern.match(self, operand), None)

    def is_private(self) -> bool:
        """Whether nothing else needs what the match went through, so that replacing it saves the work."""
        values = [value for node in self.nodes if node is not self.root for value in writes(node)]
        users = {user for value in values for user in self.graph.users[value]}
        return users <= set(self.nodes) and self.graph.outputs.isdisjoint(values)

    def replace(self, *new: Node) -> None:
        """Put nodes where the root was, and take out those of the match that nothing needs any more."""
        graph = self.graph
        graph.replace(self.root, *new)
        for node in sorted(set(self.nodes) & graph.position.keys(), key=graph.position.__getitem__, reverse=True):
            if not graph.is_used(writes(node)):
                graph.replace(node)


class Pattern:
    ops: tuple[str, ...] = ()  # the operators that its last call may have, if that is known

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        """Each way in which the operand fits."""
        raise NotImplementedError

    def __add__(self, other: "Pattern | float") -> "Pattern":
        return Op("add", self, other)

    def __sub__(self, other: "Pattern | float") -> "Pattern":
        return Op("sub", self, other)

    def __rsub__(self, other: float) -> "Pattern":
        return Op("sub", other, self)

    def __mul__(self, other: "Pattern | float") -> "Pattern":
        return Op("mul", self, other)

    def __truediv__(self, other: "Pattern | float") -> "Pattern":
        return Op("div", self, other)

    def __or__(self, other: "Pattern") -> "Pattern":
        return _Either(self, other)


class Name(Pattern):
    """Any operand, or any that matches `pattern`. It is the same wherever the name comes again."""

    def __init__(self, name: str, pattern: Pattern | None = None) -> None:
        self.name, self.pattern = name, pattern
        self.ops = pattern.ops if pattern else ()

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        if self.name not in match.names:
            ways = self.pattern.match(match, operand) if self.pattern else [match]
            yield from (way.bound(self.name, operand) for way in ways)
        elif is_same(match.graph, match[self.name], operand):
            yield match


class Number(Pattern):
    """A scalar, or a tensor that is filled with one. The name gets the number."""

    def __init__(self, name: str) -> None:
        self.name = name

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        if (number := number_of(match.graph, operand)) is not None:
            yield _through_fill(match, operand).bound(self.name, number)


class Op(Pattern):
    """A call of any overload of an operator, which is ATen's unless the name has a namespace.

    The parts match its first inputs. The others must have their defaults, unless the last part is `...`.
    """

    def __init__(self, name: str, *parts: Any) -> None:
        stem = name if "::" in name else f"aten::{name}"
        if stem not in _OVERLOADS:
            raise ValueError(f"the manifest has no operator {stem}")
        self.ops, self.commutes = tuple(_OVERLOADS[stem]), stem in _COMMUTATIVE
        self.parts = [part for part in parts if part is not ...]
        self.ignores_the_rest = len(self.parts) < len(parts)

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        call = match.producer(operand, *self.ops)
        if call is None or len(inputs := call.inputs) < len(self.parts):
            return
        rest = list(zip(call.operator.inputs, inputs, strict=True))[len(self.parts) :]
        if self.ignores_the_rest or all(given == argument.default for argument, given in rest):
            yield from _match_all(match.through(call), self.parts, inputs)
            if self.commutes and inputs[2:] in ([], [1]):  # a sum has a factor `alpha` for its second term
                yield from _match_all(match.through(call), self.parts, [inputs[1], inputs[0], *inputs[2:]])


class Items(Pattern):
    """A list whose items match, in order."""

    def __init__(self, *parts: Pattern) -> None:
        self.parts = parts

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        if isinstance(operand, list) and len(operand) == len(self.parts):
            yield from _match_all(match, self.parts, operand)


class Only(Pattern):
    """The result of a call that matches, if nothing but the call that reads it here needs any of its results."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        user = match.graph.sole_user(operand) if isinstance(operand, Tensor) else None
        if user and match.graph.feeder(user, operand, *self.pattern.ops, until=match.root):
            yield from self.pattern.match(match, operand)


class Reshaped(Pattern):
    """A tensor that matches under an earlier shape or under its own, earliest first."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        known = match[self.pattern.name] if isinstance(self.pattern, Name) else None
        if not isinstance(operand, Tensor):
            return
        if not isinstance(known, Tensor):
            for way, tensor in reversed(reshapes(match, operand)):
                yield from self.pattern.match(way, tensor)
        elif has_same_elements(match.graph, known, operand):
            yield match


class _Either(Pattern):
    def __init__(self, one: Pattern, other: Pattern) -> None:
        self.choices = one, other
        self.ops = (*one.ops, *other.ops) if one.ops and other.ops else ()

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        for choice in self.choices:
            yield from choice.match(match, operand)


Rule = tuple[Pattern, Callable[[Match, Builder], None]]


def matches_at(graph: Rewriter, root: Call, pattern: Pattern, known: Mapping[str, Operand] = {}) -> Iterator[Match]:
    """Each way in which this call ends the pattern, where some names may be known already."""
    return pattern.match(Match(graph, root, known), root.result)


def rewrite(graph: Rewriter, *rules: Rule, backwards: bool = False) -> None:
    """Go through the calls, and replace each by what the first rule that takes it gives."""
    calls = graph.calls(*{op for pattern, _ in rules for op in pattern.ops})
    for call in reversed(list(calls)) if backwards else calls:
        for pattern, write in rules:
            if call.op in pattern.ops and call in graph.position:
                any(_replace(match, write) for match in matches_at(graph, call, pattern))


def _replace(match: Match, write: Callable[[Match, Builder], None]) -> bool:
    b = Builder()
    try:
        write(match, b)
    except ArgumentError:
        return False
    if not any(match.result in writes(node) for node in b.nodes):
        return False
    match.replace(*b.nodes)
    return True


def reshapes(match: Match, tensor: Tensor) -> list[tuple[Match, Tensor]]:
    """The tensor, and then each that it is a reshape of, with the match that has gone as far as that."""
    chain = [(match, tensor)]
    while (node := _reshape_of(match, tensor)) and len(chain) < _MOST_RESHAPES:
        match = match.through(node)
        tensor = node.source if isinstance(node, View) else node.args[0]
        chain.append((match, tensor))
    return chain


def _reshape_of(match: Match, tensor: Tensor) -> Call | View | None:
    writers = match.graph.writers[tensor]
    node = next(iter(writers)) if len(writers) == 1 else None
    if isinstance(node, View):
        is_static = not (node.source.dynamic or tensor.dynamic)
        return node if is_static and has_same_elements(match.graph, node.source, tensor) else None
    if not isinstance(node, Call) or not node.has("reshape"):
        return None
    if node.has("view"):
        holds = tensor.is_row_major and node["self"].is_row_major and match.graph.can_delay(node, match.root)
        return node if holds else None
    return match.producer(tensor)


def _through_fill(match: Match, number: Operand) -> Match:
    """A number may come from `full_like`, which then belongs to the match."""
    fill = match.graph.producer(number)
    return match.through(fill) if fill else match


def _match_all(match: Match, parts: Sequence[Any], operands: Sequence[Operand]) -> Iterator[Match]:
    if not parts:
        yield match
        return
    for way in _match_part(match, parts[0], operands[0]):
        yield from _match_all(way, parts[1:], operands[1:])


def _match_part(match: Match, part: Any, operand: Operand) -> Iterator[Match]:
    if isinstance(part, Pattern):
        yield from part.match(match, operand)
    elif type(part) in (int, float):
        number = number_of(match.graph, operand)
        if number is not None and math.isclose(number, part, rel_tol=_FLOAT32_ROUNDING):
            yield _through_fill(match, operand)
    elif part == operand:
        yield match

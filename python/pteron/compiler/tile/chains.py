"""Run a chain of calls a band of rows at a time.

    a = convolution(x)                  a0 = convolution(rows 0 to 8 of x)
    y = max_pool(a)             ->      rows 0 to 3 of y = max_pool(a0)
                                        kept = clone(the last rows of a0)
                                        the first rows of a1 = clone(kept)
                                        the others of a1 = convolution(rows 7 to 16 of x)
                                        ...

Rows are views. A tensor that only the chain reads never exists whole, and no row of it is computed twice. Each band
has tensors of its own, so the planner needs to know nothing of chains.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ...ir.flow import Flow
from ...ir.graph import Call, Method, Node, Operand, Tensor, View, map_operand
from ...ir.rewriter import new_call, with_arguments
from .rows import Rule, row_dim


class Chain(NamedTuple):
    rules: Sequence[Rule]  # of calls that follow each other
    bands: int


def tiled(flow: Flow, chains: Sequence[Chain]) -> Method:
    """The method with these chains in bands. It has the original's tensors, and needs a new plan."""
    expansions: dict[Node, list[Node]] = {rule.call: [] for chain in chains for rule in chain.rules}
    expansions |= {chain.rules[-1].call: _Expansion(flow, chain).run() for chain in chains}
    nodes = [each for node in flow.method.nodes for each in expansions.get(node, [node])]
    return replace(flow.method, nodes=nodes, memory=dict(flow.method.memory))


def is_viewable(flow: Flow, tensor: Tensor, dim: int) -> bool:
    """Whether its rows along `dim` can be views. Otherwise a band needs a copy of them."""
    return flow.has_fixed_address(tensor) and (row_dim(tensor) == dim or tensor.shape[dim] == 1)


def is_needed_whole(flow: Flow, result: Tensor, last: Call) -> bool:
    """Whether something needs a result of the chain that ends with `last`, other than the chain's own calls."""
    users = flow.users[result]
    is_used_outside = any(isinstance(user, View) or flow.position[user] > flow.position[last] for user in users)
    return is_used_outside or not users or result in flow.outputs


class _Piece(NamedTuple):
    """A tensor that holds some rows of another."""

    tensor: Tensor
    rows: range


class _Expansion:
    def __init__(self, flow: Flow, chain: Chain) -> None:
        self.flow, self.chain = flow, chain
        self.nodes: list[Node] = []
        self.done = dict.fromkeys(chain.rules, 0)  # the rows that each call has made
        self.held: dict[Tensor, _Piece] = {}
        last = chain.rules[-1].call
        self.sinks = [rule for rule in chain.rules if is_needed_whole(flow, rule.call.result, last)]
        self.readers: dict[Tensor, list[Rule]] = {x.call.result: [] for x in chain.rules if x not in self.sinks}
        for rule in chain.rules:
            for tensor, _ in rule.needs(range(1)):
                self.readers.get(tensor, []).append(rule)

    def run(self) -> list[Node]:
        """Early calls run ahead of later ones. Steps before the first let them get there a band at a time."""
        first = 1
        while any(self._stops(first - 1).values()):
            first -= 1
        for step in range(first, self.chain.bands + 1):
            stops = self._stops(step)
            for rule in self.chain.rules:
                if stops[rule] > self.done[rule]:
                    self._compute(rule, range(self.done[rule], stops[rule]))
                for tensor in [x for x in self.held if self.readers[x][-1] is rule]:
                    self._drop_used_rows(tensor, rule.dim)
        return self.nodes

    def _stops(self, step: int) -> dict[Rule, int]:
        """The rows that each call must have made after a step.

        A demand may be a fraction or negative. It passes on in proportion, which keeps the bands of all calls even.
        """
        demands = {rule.call.result: Fraction(rule.height * step, self.chain.bands) for rule in self.sinks}
        stops = {}
        for rule in reversed(self.chain.rules):
            demand = demands[rule.call.result]
            whole_granules = -(-math.floor(demand) // rule.granule) * rule.granule
            stops[rule] = min(max(whole_granules, 0), rule.height)
            last = max(stops[rule], 1)
            ahead = max(demand - last, 0) if stops[rule] else demand - last
            for tensor, rows in rule.needs(range(last - 1, last)):
                wanted = rows.stop + ahead * Fraction(tensor.shape[rule.dim], rule.height)
                demands[tensor] = max(demands.get(tensor, wanted), wanted)
        return stops

    def _compute(self, rule: Rule, rows: range) -> None:
        call, band = rule.call, rule.band(rows)
        target = self._room(rule, rows)
        inputs = [self._cut(rule, at, band.makes if at else band.reads) for at in range(len(call.inputs))]
        result = target if band.makes == rows else _resized(target, rule.dim, len(band.makes))
        self.nodes.append(with_arguments(Call(call.op, [*inputs, result], call.trace), **band.arguments))
        if result is not target:
            self._copy(self._view(_Piece(result, band.makes), rule.dim, rows), target)
        self.done[rule] = rows.stop

    def _room(self, rule: Rule, rows: range) -> Tensor:
        """Where new rows go: in the whole result, or after the older rows that some call still needs."""
        result, dim = rule.call.result, rule.dim
        if result not in self.readers:
            return self._view(_Piece(result, range(rule.height)), dim, rows)
        kept = range(min(self._first_needed(result), rows.start), rows.start)
        self._move(result, dim, kept, range(kept.start, rows.stop))
        return self._view(self.held[result], dim, rows)

    def _drop_used_rows(self, tensor: Tensor, dim: int) -> None:
        """Set the rows that are still needed aside, if that frees a third of their piece."""
        held = self.held[tensor].rows
        kept = range(max(self._first_needed(tensor), held.start), held.stop)
        if not kept:
            del self.held[tensor]
        elif 3 * len(kept) <= 2 * len(held):
            self._move(tensor, dim, kept, kept)

    def _move(self, tensor: Tensor, dim: int, kept: range, room: range) -> None:
        piece = _Piece(_resized(tensor, dim, len(room)), room)
        if kept:
            self._copy(self._view(self.held[tensor], dim, kept), self._view(piece, dim, kept))
        self.held[tensor] = piece

    def _first_needed(self, tensor: Tensor) -> int:
        unfinished = [rule for rule in self.readers[tensor] if self.done[rule] < rule.height]
        needs = [need for rule in unfinished for need in rule.needs(range(self.done[rule], self.done[rule] + 1))]
        return min((rows.start for needed, rows in needs if needed is tensor), default=max(tensor.shape))

    def _cut(self, rule: Rule, position: int, rows: range) -> Operand:
        def cut(value: Operand) -> Operand:
            if not rule.is_cut(position, value):
                return value
            if value in self.held:
                return self._view(self.held[value], rule.dim, rows)
            if is_viewable(self.flow, value, rule.dim):
                return self._view(_Piece(value, range(value.shape[rule.dim])), rule.dim, rows)
            copy = _resized(value, rule.dim, len(rows))
            self.nodes.append(new_call("aten::slice_copy.Tensor_out", value, rule.dim, rows.start, rows.stop, out=copy))
            return copy

        return map_operand(rule.call.inputs[position], cut)

    def _view(self, piece: _Piece, dim: int, rows: range) -> Tensor:
        assert piece.rows.start <= rows.start < rows.stop <= piece.rows.stop, "a band needs rows that are not there"
        if rows == piece.rows:
            return piece.tensor
        result = _resized(piece.tensor, dim, len(rows))
        row_bytes = piece.tensor.nbytes // len(piece.rows)
        self.nodes.append(View(piece.tensor, result, (rows.start - piece.rows.start) * row_bytes))
        return result

    def _copy(self, source: Tensor, target: Tensor) -> None:
        self.nodes.append(new_call("aten::clone.out", source, out=target))


def _resized(like: Tensor, dim: int, rows: int) -> Tensor:
    shape = (*like.shape[:dim], rows, *like.shape[dim + 1 :])
    return Tensor(like.dtype, shape, like.order, quantization=like.quantization)

"""On a host, run a chain of elementwise calls a strip at a time, in one pass over memory.

    a = sigmoid(x)
    b = mul(x, a)               ->      y = fused_elementwise([x, gate], steps)
    y = mul(b, gate)

A call joins the chain if nothing else needs its result, and if that is not broadcast, which would repeat its work. A
large call is a chain by itself, since the fused kernel uses threads and broadcasts faster.
"""

import math
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.expressions import MOST_INPUTS, MOST_VALUES, Step, encode
from ...ir.graph import Call, Tensor, tensors_in
from ...ir.rewriter import Rewriter
from ..options import Options
from .terms import ROUNDINGS, Term, term_of

_FUSED = "pteron::fused_elementwise.out"
_LEAST_IN_CHAIN, _LEAST_ALONE = 1024, 16384  # elements


class _Expression(NamedTuple):
    inputs: list[Tensor]
    steps: list[Step]

    @property
    def fits(self) -> bool:
        return len(self.inputs) <= MOST_INPUTS and len(self.inputs) + len(self.steps) <= MOST_VALUES


def run(graph: Rewriter, options: Options) -> None:
    if not options.processor.has_caches or options.ram is not None:
        return
    calls = [call for call in graph.calls() if call.has("elementwise") and _count(call.result) >= _LEAST_IN_CHAIN]
    terms = {call: term for call in calls if (term := term_of(call))}
    for root in reversed(terms):
        if root in graph.position:
            _fuse(graph, root, terms)


def _count(tensor: Tensor | None) -> int:
    return math.prod(tensor.shape) if tensor else 0


def _fuse(graph: Rewriter, root: Call, terms: dict[Call, Term | Tensor]) -> None:
    chain = {root: terms[root]}
    expression = _expression(root, chain)
    pending = list(expression.inputs)
    while pending:
        call = graph.producer(pending.pop())
        term = call and call not in chain and terms.get(call)
        if not (call and term and _can_join(graph, call, root, chain)):
            continue
        if (longer := _expression(root, chain | {call: term})).fits:
            chain[call], expression = term, longer
            pending += tensors_in(call.inputs)
    is_alone = len(chain) == 1 and (_count(root.result) < _LEAST_ALONE or root.has("copy"))
    if is_alone or not expression.steps or not expression.inputs:
        return
    b = Builder()
    b.call(_FUSED, expression.inputs, *encode(expression.steps), out=root.result)
    graph.replace(list(chain), *b.nodes)


def _can_join(graph: Rewriter, call: Call, root: Call, chain: dict[Call, Term | Tensor]) -> bool:
    result = call.result
    is_private = result not in graph.outputs and all(user in chain for user in graph.users[result])
    return is_private and _count(result) == _count(root.result) and graph.can_delay(call, root)


def _expression(root: Call, chain: dict[Call, Term | Tensor]) -> _Expression:
    inner = {call.result: term for call, term in chain.items() if call is not root}
    inputs: dict[Tensor, None] = {}
    terms: dict[Term, list[Term | Tensor]] = {}  # in order, each with its operands

    def visit(item: Term | Tensor) -> Term | Tensor:
        if isinstance(item, Tensor):
            if item in inner:
                return visit(inner[item])
            inputs[item] = None
        elif item not in terms:
            terms[item] = list(map(visit, item.operands))
        return item

    last = visit(chain[root])
    if isinstance(last, Term) and last.function == ROUNDINGS.get(root.result.dtype) and len(terms) > 1:
        del terms[last]  # storing the output rounds it
    numbers = {item: number for number, item in enumerate([*inputs, *terms])}
    steps = [Step(term.function, tuple(map(numbers.__getitem__, terms[term])), term.numbers) for term in terms]
    return _Expression(list(inputs), steps)

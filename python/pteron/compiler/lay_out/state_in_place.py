"""Update state where it lies, so that a step costs what it changes, not the size of the whole cache.

    new = index_put(cache, [position], key)             index_put_(cache, [position], key)
    y = matmul(query, new)                      ->      y = matmul(query, cache)
    copy_(cache, new)

A call that is refused must leave the state as the exported program would. So the update moves up only past calls
that cannot fail once it has run.
"""

from bisect import bisect_left

from ...ir.failures import uncertain_positions
from ...ir.graph import Call, Tensor, View, reads, tensors_in
from ...ir.rewriter import Rewriter, keeps_quantization
from ..options import Options
from ..plan.lifetimes import may_overlay

_INDEX_PUT = "aten::index_put.out"


def run(graph: Rewriter, options: Options) -> None:
    copies = [copy for copy in graph.calls("aten::copy_") if copy["self"].state]
    uncertain = uncertain_positions(graph) if copies else []
    for copy in copies:
        state, new = copy["self"], copy["src"]
        call = graph.producer(new)
        if not (call and _can_write_early(graph, call, copy)):
            continue
        first = graph.position[call] + (call.op == _INDEX_PUT)  # which checks every index before it writes
        is_certain = bisect_left(uncertain, first) == bisect_left(uncertain, graph.position[copy])
        if is_certain and (update := _update(graph, call, state, new)):
            state.quantization = state.quantization or new.quantization
            graph.replace(copy)
            graph.replace(call, update)
            graph.substitute(new, state)


def _can_write_early(graph: Rewriter, call: Call, copy: Call) -> bool:
    """Whether nothing needs the old state after the call, and the state then lasts as long as the result."""
    state, new = copy["self"], copy["src"]
    start, end, last = graph.position[call], graph.position[copy], graph.lifetime(new)[1]
    if state.layout != new.layout or state.dynamic or (state.quantization and not keeps_quantization(new, state)):
        return False
    if start >= end or last == graph.end or graph.block(start) != graph.block(last):
        return False
    users = [user for alias in graph.storage(state).members for user in graph.users[alias]]
    is_read = any(start < graph.position[user] < end and not isinstance(user, View) for user in users)
    return not (is_read or graph.changes(state, start - 1, end - 1) or graph.changes(state, end, last))


def _update(graph: Rewriter, call: Call, state: Tensor, new: Tensor) -> Call | None:
    """The call with the state as its output, if it can run so."""
    if call.args[-1] is not new:
        return None
    aliases = [x for x in tensors_in(reads(call)) if graph.storage(x) is graph.storage(state)]
    if call.op == _INDEX_PUT and aliases == [state] and call["self"] is state:
        return Call("aten::index_put_", call.args[:-1])
    is_safe = all(alias is state for alias in aliases) and (not aliases or may_overlay(call, state, new))
    return Call(call.op, [*call.args[:-1], state]) if is_safe else None

"""Keep a window over a stream as the state, so that each call moves it once and copies only what is new.

    window = cat([history, x], 2)
    y = convolution(window)                     ->      shift_in_(window, x, 2)
    copy_(history, window[:, :, 1:])                    y = convolution(window)

The window keeps the dim order that its readers want. State with a name, or that methods share, stays as it is, since
others know its shape. As in state_in_place.py, the update moves up only past calls that cannot fail.
"""

from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.failures import uncertain_positions
from ...ir.graph import Call, Node, Tensor, tensors_in, writes
from ...ir.rewriter import Rewriter
from ..elements import Elements, carried
from ..options import Options


class _Shift(NamedTuple):
    dim: int
    at_start: bool
    fresh: Array  # the numbers of the elements that come in
    first_value: Array | None


def run(graph: Rewriter, options: Options) -> None:
    for copy in [copy for copy in graph.calls("aten::copy_") if _is_private(graph, copy)]:
        elements = Elements(graph, through_joins=True)
        join = _last_join(elements, copy["src"])
        if join and _can_move(graph, join, copy) and (shift := _shift(elements, join.result, copy)):
            _keep_window(graph, elements, join, copy, shift)


def _is_private(graph: Rewriter, copy: Call) -> bool:
    state = copy["self"]
    is_own = state.state and not (state.name or state.shared or state.dynamic)
    return bool(is_own and state.layout[:2] == copy["src"].layout[:2] and len(graph.storage(state).writes) == 1)


def _last_join(elements: Elements, tensor: Tensor) -> Call | None:
    """The call that the tensor's elements were last brought together by."""
    while node := elements.mover(tensor):
        sources = carried(node)
        if isinstance(node, Call) and len(sources) > 1 and node.op != "aten::copy.out":
            return node
        tensor = sources[-1]
    return None


def _can_move(graph: Rewriter, join: Call, copy: Call) -> bool:
    start, end = graph.position[join], graph.position[copy]
    if start >= end or graph.block(start) != graph.block(end) or graph.lifetime(join.result)[1] == graph.end:
        return False
    return _only_feeds(graph, copy["self"], {join, copy}) and not any(
        start <= position < end for position in uncertain_positions(graph)
    )


def _only_feeds(graph: Rewriter, state: Tensor, ends: set[Node]) -> bool:
    """Whether the state is only moved on, and only as far as these nodes."""
    pending, visited = [state], {state}
    while pending:
        tensor = pending.pop()
        users = graph.users[tensor].keys() - ends
        if tensor in graph.outputs or not all(tensor in carried(user) for user in users):
            return False
        further = {result for user in users for result in tensors_in(writes(user))} - visited
        pending += further
        visited |= further
    return True


def _shift(elements: Elements, window: Tensor, copy: Call) -> _Shift | None:
    """How the window moves from one call to the next, if it is shifted along a dimension."""
    state = copy["self"]
    own, numbers = elements.numbers(state), elements.numbers(window)
    written = elements.numbers(copy["src"]).ravel()
    is_old = (own.min() <= numbers) & (numbers <= own.max()) if own.size else np.zeros(numbers.shape, bool)
    for dim, size in enumerate(window.shape if is_old.any() and not is_old.all() else ()):
        count = size * int((~is_old).sum()) // is_old.size
        for at_start in False, True:
            early, late = range(size - count), range(count, size)
            kept, source = (late, early) if at_start else (early, late)
            if not count or not is_old.take(kept, dim).all() or is_old.take(kept, dim).size != is_old.sum():
                continue
            positions = numbers.take(kept, dim) - own.min()
            if np.array_equal(written[positions], numbers.take(source, dim)):
                fresh = numbers.take(range(count) if at_start else range(size - count, size), dim)
                return _Shift(dim, at_start, fresh, _first_value(state, positions, dim, count, at_start))
    return None


def _first_value(state: Tensor, positions: Array, dim: int, count: int, at_start: bool) -> Array | None:
    """The window whose first shift leaves the state's first value. The entries that this drops are zeros."""
    if state.data is None:
        return None
    widths = [(0, 0)] * positions.ndim
    widths[dim] = (0, count) if at_start else (count, 0)
    return np.pad(state.data.ravel()[positions], widths)


def _keep_window(graph: Rewriter, elements: Elements, join: Call, copy: Call, shift: _Shift) -> None:
    window, b = join.result, Builder()
    fresh = next((x for x in carried(join) if np.array_equal(elements.numbers(x), shift.fresh)), None)
    if fresh is None and (part := elements.part(shift.fresh)):
        is_settled = graph.is_temporary(part.origin) or not graph.storage(part.origin).writes
        fresh = part.copy(b) if is_settled else None
    if fresh is None:
        return
    b.call("pteron::shift_in_", window, fresh, shift.dim, shift.at_start)
    window.state, window.data, window.place = True, shift.first_value, None
    graph.storage(window).has_state = True
    graph.replace(copy)
    graph.replace(join, *b.nodes)

"""Compute a saved activation again when the backward pass needs it, so that a training method fits its RAM.

    h = tanh(linear(x, w))                  h = tanh(linear(x, w))
    y = rest(h)                             y = rest(h)
    dh = rest_backward(dy)          ->      dh = rest_backward(dy)
                                            h = tanh(linear(x, w))
    dx = tanh_backward(dh, h)               dx = tanh_backward(dh, h)

It works on the final calls, and one that runs again reads the same bytes, so every result keeps its bits. A call
never runs again if it draws or updates state, or after anything that it reads has changed.
"""

import copy
import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

from ...ir.flow import Flow, Storage, casts_complex_to_real, is_pure, may_fail
from ...ir.graph import (
    Call,
    Method,
    Node,
    Tensor,
    Value,
    View,
    is_opaque,
    map_node,
    map_operand,
    reads,
    tensors_in,
    values_in,
    writes,
)
from ...ir.rewriter import new_call
from ..tile.budget import Measure, refusal
from . import plan_method
from .lifetimes import live_bytes, may_overlay
from .timeline import Problem, Step, Timeline

_TRACKING_NORM = "aten::_native_batch_norm_legit.out"


def recomputed(method: Method, ram: int, measure: Measure) -> Method:
    """A form of the planned method that fits, with as little more work as the search finds. `method` is not changed.

    Raises RamError if there is none. One descent serves every budget, so the least that the error gives is exact.
    """
    if not all(isinstance(node, Call | View) and not is_opaque(node) for node in method.nodes):
        raise refusal(method, ram, measure, "It has control flow or a delegate, so nothing is recomputed.")
    calls, least, nearest = _Calls(method), measure(method), method
    if least <= ram:
        return method
    overhead = least - sum(method.memory.values())
    too_high = []
    for timeline in calls.start.descent():
        if timeline.peak + overhead > ram:
            too_high.append((timeline.peak, timeline.order))
        elif (needed := measure(candidate := calls.planned(timeline.order))) <= ram:
            return _cheapest(calls, timeline, timeline.peak + ram - needed, ram, measure) or candidate
        elif needed < least:
            least, nearest = needed, candidate
    for peak, order in reversed(too_high):
        if peak + overhead < least and (needed := measure(candidate := calls.planned(order))) < least:
            least, nearest = needed, candidate
    if least > ram:
        raise refusal(nearest, ram, measure, "Recomputing more of it would not help.")
    return nearest


def _cheapest(calls: "_Calls", fitting: Timeline, target: int, ram: int, measure: Measure) -> Method | None:
    """The descent may overshoot. So look for less work with a peak of `target`, which the budget is likely to allow."""
    *_, aimed = calls.start.descent(target)
    trimmed = [timeline.trimmed(target) for timeline in (aimed, fitting) if timeline.peak <= target]
    cheaper = sorted((each for each in trimmed if each.work < fitting.work), key=lambda each: each.work)
    return next((each for each in (calls.planned(x.order) for x in cheaper) if measure(each) <= ram), None)


class _Calls:
    """A method's calls as the steps of a timeline. Each storage is a value."""

    def __init__(self, method: Method) -> None:
        self.flow = flow = Flow(method)
        self.calls = [node for node in method.nodes if isinstance(node, Call)]
        self._positions = [flow.position[call] for call in self.calls]
        self._numbers: dict[Storage, int] = {}
        steps = list(map(self._step, self.calls))
        inputs, outputs = (self._values(values_in(ends)) for ends in (method.inputs, method.outputs))
        sizes, order = list(map(_size, self._numbers)), range(len(steps))
        whole = [step._replace(may_move=False) for step in steps]
        counted, live = Timeline(Problem(whole, sizes, inputs, outputs), order).live, live_bytes(flow)
        others = [live[position] - count for position, count in zip(self._positions, counted, strict=True)]
        self.steps = [step._replace(other_bytes=other) for step, other in zip(steps, others, strict=True)]
        self.start = Timeline(Problem(self.steps, sizes, inputs, outputs), order)

    def _values(self, values: list[Value]) -> list[int]:
        return [self._numbers.setdefault(self.flow.storage(value), len(self._numbers)) for value in values]

    def _step(self, call: Call) -> Step:
        repeated = _repeated(call)
        made = writes(repeated) if self._can_repeat(repeated) else []
        touched = [value for value in values_in(call.args) if value not in made]
        return Step(
            reads=self._values(touched),
            makes=self._values(made),
            overlays=self._values([source for source in tensors_in(reads(call)) if self._overlays(call, source)]),
            deadline=self._next_change(reads(repeated), self.flow.position[call]),
            work=_work(call),
            may_move=bool(made) and repeated is call and not may_fail(call),
        )

    def _overlays(self, call: Call, source: Tensor) -> bool:
        if "overlay" not in call.operator.flags or not isinstance(call.result, Tensor):
            return False
        is_whole = source.nbytes == call.result.nbytes == _size(self.flow.storage(source))
        return is_whole and may_overlay(call, source, call.result)

    def _can_repeat(self, call: Call) -> bool:
        flow = self.flow

        def is_private(value: Value) -> bool:
            aliases = flow.storage(value).members
            is_own = isinstance(value, Tensor) and flow.is_temporary(value) and flow.root(value)[0] is value
            return is_own and flow.outputs.isdisjoint(aliases) and not any(map(flow.is_rebound, aliases))

        return is_pure(call) and not casts_complex_to_real(call) and all(map(is_private, writes(call)))

    def _next_change(self, values: list[Value], position: int) -> int | None:
        """The step that next writes to the memory of one of the values."""
        changes = [later for value in values for later in self.flow.storage(value).writes if later > position]
        return bisect_right(self._positions, min(changes)) - 1 if changes else None

    def planned(self, order: list[int]) -> Method:
        names, has_run = _Names(self.flow), set()
        inputs = map_operand(self.flow.method.inputs, names.current)
        for index in order:
            call = _repeated(self.calls[index]) if index in has_run else self.calls[index]
            has_run.add(index)
            if self.steps[index].makes:
                names.renew(writes(_repeated(call)))
            names.nodes.append(map_node(call, names.current))
        outputs = map_operand(self.flow.method.outputs, names.current)
        return plan_method(replace(self.flow.method, inputs=inputs, outputs=outputs, nodes=names.nodes), in_place=True)


class _Names:
    """The copy that stands for each value at this point of a new method. A view is added when it is first needed."""

    def __init__(self, flow: Flow) -> None:
        self.flow, self.nodes = flow, list[Node]()
        self._views: dict[Value, View] = {node.result: node for node in flow.method.nodes if isinstance(node, View)}
        self._copies: dict[Storage, dict[Value, Value]] = defaultdict(dict)

    def renew(self, values: list[Value]) -> None:
        for value in values:
            self._copies.pop(self.flow.storage(value), None)

    def current(self, value: Value) -> Value:
        copies = self._copies[self.flow.storage(value)]
        if value not in copies:
            copies[value] = value if isinstance(value, Tensor) and value.shared else copy.copy(value)
            if value in self._views:
                self.nodes.append(map_node(self._views[value], self.current))
        return copies[value]


def _repeated(call: Call) -> Call:
    """The call as it would run again. A batch norm has then updated its running statistics already."""
    if call.op != _TRACKING_NORM or call["training"] is not True:
        return call
    arguments = {name: operand for name, operand in call.named.items() if not name.startswith("running_")}
    return new_call("aten::_native_batch_norm_legit.no_stats_out", **arguments)


def _size(storage: Storage) -> int:
    tensors = tensors_in(storage.members)
    is_planned = not storage.has_state and not any(x.constant or x.supplied for x in tensors)
    return max((x.nbytes for x in tensors), default=0) if is_planned else 0


def _work(call: Call) -> int:
    """About what it costs: its multiplications, and as much again for each element that it reads or writes."""
    family, tensors = call.operator.family, tensors_in(call.args)
    elements = sum(math.prod(x.shape) for x in tensors if not (x.constant or x.state))
    shape = next((x.shape for x in tensors_in(writes(call))), ())
    if family == "matmul":
        terms = call["input"].shape[-1] if "input" in call.named else tensors_in(call.inputs)[-2].shape[-1]
    elif isinstance(key := call.named.get("key"), Tensor):
        terms = 2 * key.shape[-2]
    elif len(shape) > 1 and family not in ("embedding", "normalization"):
        weights = tensors_in([operand for name, operand in call.named.items() if "weight" in name])
        terms = sum(math.prod(x.shape) for x in weights) // max(shape[1 if call.has("window") else -1], 1)
    else:
        terms = 0
    return 1 + elements + terms * math.prod(shape)

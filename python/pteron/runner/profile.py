"""The time that each instruction takes."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .. import formats
from ..ir.graph import Call, Method, Node, Operand, Tensor, operands, tensors_in
from ..native import lib
from .engines import NativeEngine
from .inputs import declared_text


class Event(NamedTuple):
    instruction: int
    name: str
    tensors: str
    seconds: float
    call: Call | None  # with the shapes and the numbers that it had in this run


def _timed_run(engine: NativeEngine, inputs: Sequence[Any]) -> list[tuple[int, float]]:
    engine.set_inputs(inputs)
    handle, clock, steps, status = engine.method.handle, time.perf_counter, [], lib.PT_MORE
    while status == lib.PT_MORE:
        index, start = handle.next, clock()
        status = lib.pt_step(handle)
        steps.append((index, clock() - start))
    engine.method.check(status)
    return steps


def _as_run(engine: NativeEngine, index: int, call: Call) -> Call:
    """Read just after the call ran, while its dynamic tensors still have their shapes."""

    def current(position: int, operand: Operand, item: int = 0) -> Operand:
        if isinstance(operand, list) and tensors_in(operand):
            return [current(position, each, at) for at, each in enumerate(operand)]
        if isinstance(operand, Tensor) and operand.dynamic:
            return replace(operand, shape=engine.method.argument(index, position, item).shape, dynamic=False)
        return operand

    return Call(call.op, [current(position, operand) for position, operand in enumerate(call.args)])


def _traced_run(engine: NativeEngine, nodes: Sequence[Node], inputs: Sequence[Any]) -> list[Event]:
    engine.set_inputs(inputs)
    events, has_more = [], True
    while has_more:
        index = engine.method.handle.next
        has_more = engine.method.step()
        node = nodes[index]
        call = _as_run(engine, index, node) if isinstance(node, Call) else None
        tensors = ", ".join(map(declared_text, tensors_in(operands(call or node))))
        events.append(Event(index, call.op if call else type(node).__name__, tensors, math.inf, call))
    return events


def profile(engine: NativeEngine, method: Method, inputs: Sequence[Any], repeats: int) -> list[Event]:
    """The instructions of one run in order, each with its best time. That includes the call from Python."""
    nodes = formats.instructions(method)
    if not nodes:
        return []
    events = _traced_run(engine, nodes, inputs)
    best: dict[int, float] = defaultdict(lambda: math.inf)
    for _ in range(repeats):
        for index, seconds in _timed_run(engine, inputs):
            best[index] = min(best[index], seconds)
    return [event._replace(seconds=best[event.instruction]) for event in events if event.instruction in best]

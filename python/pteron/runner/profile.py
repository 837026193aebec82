"""The time that each instruction takes."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import formats
from ..ir.graph import Call, Method, operands, tensors_in
from ..native import lib
from .engines import NativeEngine
from .inputs import declared_text


class Event(NamedTuple):
    instruction: int
    name: str
    tensors: str
    seconds: float


def _timed_run(engine: NativeEngine, inputs: Sequence[Any]) -> list[tuple[int, float]]:
    engine.set_inputs(inputs)
    handle, clock, steps, status = engine.method.handle, time.perf_counter, [], lib.PT_MORE
    while status == lib.PT_MORE:
        index, start = handle.next, clock()
        status = lib.pt_step(handle)
        steps.append((index, clock() - start))
    engine.method.check(status)
    return steps


def profile(engine: NativeEngine, method: Method, inputs: Sequence[Any], repeats: int) -> list[Event]:
    """The instructions of one run in order, each with its best time. That includes the call from Python."""
    nodes = formats.instructions(method)
    runs = [_timed_run(engine, inputs) for _ in range(repeats if nodes else 0)]
    alike = [steps for steps in runs if [step[0] for step in steps] == [step[0] for step in runs[0]]]
    events = []
    for tries in zip(*alike, strict=True):
        index, seconds = min(tries)
        node = nodes[index]
        name = node.op if isinstance(node, Call) else type(node).__name__
        events.append(Event(index, name, ", ".join(map(declared_text, tensors_in(operands(node)))), seconds))
    return events

"""Find the cheapest schedule with which a method fits its RAM.

The search only estimates. Each schedule is planned and measured before it is accepted, so the budget always holds.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...errors import Error
from ...ir.flow import Flow
from ...ir.graph import Call, Method, Tensor, is_straight, is_tiled, tensors_in
from ..options import Options
from ..plan import plan_method
from ..plan.lifetimes import find_buffers, live_bytes
from .chains import tiled
from .rows import Rule, rule_for
from .search import Schedule, schedules

_OPTIMISM = 0.97  # a plan is not expected to take less than this share of its estimate
_SURE_OVERHEAD = 4096  # scratch beyond this may shrink with the bands

_INSTRUCTIONS_PER_PRODUCT = 2

_LISTED_TENSORS = 4

Measure = Callable[[Method], int]  # all the RAM that a planned method takes


class Bargain(NamedTuple):
    """What bands must save of the plan if there is no budget, and the instructions that they may add."""

    saved_bytes: int
    saved_share: float
    added_share: float
    added_instructions: int = 0  # even if that is more than the share


FREE = Bargain(32 * 1024, 0.2, 0.01)
FRUGAL = Bargain(512, 0.1, 0.015, added_instructions=60_000)


class RamError(Error):
    """No schedule fits. `least` is the smallest budget that one does, and `nearest` may be the method in that one."""

    def __init__(self, method: str, ram: int, least: int, reason: str, nearest: Method | None = None) -> None:
        super().__init__(method, ram, least, reason)
        self.method, self.ram, self.least, self.reason, self.nearest = method, ram, least, reason, nearest

    def __str__(self) -> str:
        problem = f"{self.method} does not fit in {self.ram:,} bytes of RAM"
        return f"{problem}: the least that fits is {self.least:,}. {self.reason}"

    def within(self, ram: int, other_bytes: int) -> "RamError":
        """The same error for a budget that must hold other bytes too."""
        reason = f"{self.reason} The application takes {other_bytes:,}." if other_bytes else self.reason
        return RamError(self.method, ram, self.least + other_bytes, reason, self.nearest)


def fitted(method: Method, options: Options, measure: Measure, whole: Method) -> Method:
    """The method, planned and in bands where it must be. Raises RamError if that does not fit `options.ram`.

    `whole` is a planned form of it that does not fit. The schedules are the same for every budget, so the least that
    the error gives is exact.
    """
    assert options.ram is not None
    flow, least, nearest = Flow(method), measure(whole), whole
    overhead = least - sum(whole.memory.values())
    floors = [(_floor(schedule, overhead), schedule) for schedule in _schedules(flow, options)]
    likely = [pair for pair in floors if pair[0] <= options.ram]
    unlikely = sorted((pair for pair in floors if pair[0] > options.ram), key=lambda pair: pair[0])
    for floor, schedule in *likely, *unlikely:
        if floor >= least:
            break
        candidate = _planned(flow, schedule)
        if (needed := measure(candidate)) <= options.ram:
            return candidate
        if needed < least:
            least, nearest = needed, candidate
    raise RamError(method.name, options.ram, least, _contents(nearest, least), nearest)


def refusal(method: Method, ram: int, measure: Measure, reason: str) -> RamError:
    """For a planned method that does not fit, and has no other schedule."""
    least = measure(method)
    return RamError(method.name, ram, least, f"{_contents(method, least)} {reason}", method)


def with_savings(method: Method, options: Options, bargain: Bargain) -> Method:
    """The planned method, in bands if those save enough memory for little time."""
    planned = sum(method.memory.values())
    most = planned - max(bargain.saved_bytes, bargain.saved_share * planned)
    if most <= 0 or is_tiled(method) or not is_straight(method):
        return method
    flow, best = Flow(method), None
    instructions = _INSTRUCTIONS_PER_PRODUCT * _products(method) / options.processor.lanes
    allowance = max(bargain.added_share * instructions, bargain.added_instructions)
    for schedule in _schedules(flow, options):
        if schedule.cost > allowance:
            break
        best = schedule
    if best is None or not best.chains or best.peak > most:
        return method
    candidate = _planned(flow, best)
    return candidate if sum(candidate.memory.values()) <= most else plan_method(method, in_place=True)


def _schedules(flow: Flow, options: Options) -> Iterator[Schedule]:
    def rule(call: Call) -> Rule | None:
        """A float kernel may order its sums by the size of its result."""
        is_exact = (
            call.has("elementwise") or call.has("moves") or all(x.dtype.kind != "f" for x in tensors_in(call.args))
        )
        return rule_for(flow, call) if is_exact or not options.exact else None

    if not is_straight(flow.method):
        return iter([Schedule([], 0, 0)])
    return schedules(flow, {node: rule(node) for node in flow.method.nodes if isinstance(node, Call)})


def _floor(schedule: Schedule, overhead: int) -> float:
    """The least RAM that it is likely to take. `overhead` is what the whole method takes beside its plan."""
    return _OPTIMISM * schedule.peak + min(overhead, _SURE_OVERHEAD) if schedule.chains else 0


def _planned(flow: Flow, schedule: Schedule) -> Method:
    return plan_method(tiled(flow, schedule.chains), in_place=True)


def _products(method: Method) -> int:
    """About how many multiplications the layers do: each weight is used once at each place of the result."""
    calls = [node for node in method.nodes if isinstance(node, Call) and _has_weight(node)]
    return sum(math.prod(call["weight"].shape) * math.prod(call.result.shape[2:]) for call in calls)


def _has_weight(call: Call) -> bool:
    return isinstance(call.named.get("weight"), Tensor) and isinstance(call.result, Tensor)


def _contents(method: Method, need: int) -> str:
    """What takes up the RAM that a method needs."""
    flow = Flow(method)
    live = live_bytes(flow)
    peak = live.index(max(live))
    held = []
    for buffer in find_buffers(flow, in_place=True):
        if size := sum(part.stop - part.start for part in buffer.live_parts() if part.first <= peak <= part.last):
            held.append((size, _described(flow, buffer.tensors[0])))
    held.sort(reverse=True)
    listed = [f"{size:,} bytes of {description}" for size, description in held[:_LISTED_TENSORS]]
    if others := held[_LISTED_TENSORS:]:
        listed.append(f"{sum(size for size, _ in others):,} of {len(others)} other tensors")
    rest = f"Scratch, bookkeeping, gaps and memory outside the plan take {need - live[peak]:,}."
    return f"At the peak it holds {'; '.join(listed)}. {rest}" if listed else rest


def _described(flow: Flow, tensor: Tensor) -> str:
    kind = f"{tensor.dtype.name}{list(tensor.shape)}"
    if tensor in flow.inputs:
        return f"input {flow.method.inputs.index(tensor)}, {kind}"
    if tensor.state:
        return f"the state {tensor.name!r}, {kind}" if tensor.name else f"state, {kind}"
    members = flow.storage(tensor).members
    writers = [node for member in members for node in flow.writers[member] if isinstance(node, Call)]
    maker = next((call for call in writers if not call.has("copy")), None)
    return f"{kind} from {maker.op}" if maker else f"a copy, {kind}"

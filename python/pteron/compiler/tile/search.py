"""Choose the chains of calls that run in bands, and how many bands each has.

Each possible chain gets an estimate of its peak of memory and of what it adds to the time. For a limit on the peak,
the cheapest way to cover the calls is then a shortest path.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.flow import Flow
from ...ir.graph import Call, Tensor
from ..plan.lifetimes import find_buffers, live_bytes
from .chains import Chain, is_needed_whole, is_viewable
from .rows import Rule

_BANDS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64])
_LONGEST_CHAIN = 32
_STEP_SHARE, _STEP_BYTES = 0.03, 1024  # the least that each schedule saves over the one before

# In instructions of a microcontroller. The price of a call also stands for the flash that it takes.
_CALL, _COPIED_BYTE = 10_000, 0.6


class Schedule(NamedTuple):
    chains: list[Chain]
    peak: int  # an estimate of the planned bytes
    cost: float  # an estimate of the instructions that it adds


def schedules(flow: Flow, rules: Mapping[Call, Rule | None]) -> Iterator[Schedule]:
    """From the one with no chains on, each is the cheapest that takes less memory. `rules` has every call in order."""
    search = _Search(flow, rules)
    limit = math.inf
    while (schedule := search.cheapest(limit)) and schedule.peak:
        yield schedule
        limit = schedule.peak - max(schedule.peak * _STEP_SHARE, _STEP_BYTES)


class _Candidate(NamedTuple):
    rules: list[Rule]
    peaks: Array  # for each number of bands
    costs: Array


class _Search:
    def __init__(self, flow: Flow, rules: Mapping[Call, Rule | None]) -> None:
        self.flow, self.calls, self.rules = flow, list(rules), list(rules.values())
        live, positions = live_bytes(flow), [flow.position[call] for call in self.calls]
        self.whole = [live[position] for position in positions]
        self.between = np.zeros(len(positions) + 1, np.int64)  # the bytes that are live before each call
        for buffer in find_buffers(flow, in_place=False):
            start, stop = np.searchsorted(positions, [buffer.first, buffer.last], side="right")
            self.between[start : stop + (buffer.last == flow.end)] += buffer.size
        self.ending_at = [list(self._candidates(last)) for last in range(len(self.calls))]
        candidates = [each for group in self.ending_at for each in group]
        self.peaks = np.array([each.peaks for each in candidates]).reshape(-1, len(_BANDS))
        self.costs = np.array([each.costs for each in candidates]).reshape(-1, len(_BANDS))

    def _candidates(self, last: int) -> Iterator[_Candidate]:
        estimate = _Estimate(self.flow, self.calls[last])
        for first in range(last, max(last - _LONGEST_CHAIN, -1), -1):
            rule = self.rules[first]
            if rule is None or not estimate.prepend(rule):
                return
            peaks = estimate.peaks(int(self.between[first]), int(self.between[last + 1]))
            yield _Candidate(list(estimate.rules), peaks, estimate.costs())

    def cheapest(self, limit: float) -> Schedule | None:
        allowed = np.where(self.peaks <= limit, self.costs, math.inf)
        choices = zip(allowed.min(axis=1).tolist(), allowed.argmin(axis=1).tolist(), strict=True)
        best = [Schedule([], 0, 0.0)]  # for the calls before each
        for whole, candidates in zip(self.whole, self.ending_at, strict=True):
            chains, peak, cost = best[-1]
            found = Schedule(chains, max(peak, whole), cost if whole <= limit else math.inf)
            for candidate, (added, choice) in zip(candidates, choices, strict=False):
                chains, peak, cost = best[-len(candidate.rules)]
                if cost + added < found.cost:
                    chain = Chain(candidate.rules, int(_BANDS[choice]))
                    found = Schedule([*chains, chain], max(peak, int(candidate.peaks[choice])), cost + added)
            best.append(found)
        return best[-1] if best[-1].cost < math.inf else None


class _Use(NamedTuple):
    """How a chain reads a tensor in its steady state. Rows count from where an even pace would be."""

    dim: int
    newest: float
    oldest: float
    reader: int  # the last one, counted from the chain's end


class _Estimate:
    """Of a chain that grows from its last call toward its first. Arrays have an item for each number of bands."""

    def __init__(self, flow: Flow, last: Call) -> None:
        self.flow, self.last = flow, last
        self.rules: list[Rule] = []
        self.uses: dict[Tensor, _Use] = {}  # of what comes from before the chain
        self.read_whole: set[Tensor] = set()
        self.kept_bytes = 0.0  # of the rows that wait for the next band
        self.band_bytes = np.zeros((_LONGEST_CHAIN, len(_BANDS)))  # during each call, counted from the end
        self.added = np.zeros(len(_BANDS))

    def prepend(self, rule: Rule) -> bool:
        """False if a later call of the chain cannot take this one's result by rows."""
        result, at = rule.call.result, len(self.rules)
        use = self.uses.pop(result, None)
        if result in self.read_whole or (use and use.dim != rule.dim):
            return False
        self.rules.insert(0, rule)
        runs = np.minimum(_BANDS, rule.height // rule.granule)
        rows = np.ceil(rule.height / rule.granule / _BANDS) * rule.granule
        self.added += (runs - 1) * _CALL
        lead = use.newest if use else 0.0
        if use and not is_needed_whole(self.flow, result, self.last):
            self._hold(rule, use, rows, runs)
        middle = rule.height // 2 // rule.granule * rule.granule
        sample = range(middle, min(middle + rule.granule, rule.height))
        if surplus := len(rule.band(sample).makes) - len(sample):
            self.band_bytes[at] += (rows + surplus) * rule.row_bytes
            self.added += runs * (_CALL + (rows + surplus) * rule.row_bytes * _COPIED_BYTE)
        for tensor, needed in rule.needs(sample):
            pace = tensor.shape[rule.dim] / rule.height
            newest, oldest = needed.stop + (lead - sample.stop) * pace, needed.start + (lead - sample.start) * pace
            self._read(tensor, _Use(rule.dim, newest, oldest, at))
            if not is_viewable(self.flow, tensor, rule.dim):
                self.band_bytes[at] += (rows * pace + newest - oldest) * tensor.nbytes / tensor.shape[rule.dim]
                self.added += runs * _CALL
        self.read_whole.update(self.flow.root(tensor)[0] for tensor in rule.uncut())
        return True

    def _hold(self, rule: Rule, use: _Use, rows: Array, runs: Array) -> None:
        """Count a result that exists only in pieces. Rows that are kept are there twice while they are copied."""
        at = len(self.rules) - 1
        kept = min(max(use.newest - use.oldest, 0), rule.height) * rule.row_bytes
        self.kept_bytes += kept
        self.band_bytes[use.reader : at + 1] += rows * rule.row_bytes
        if kept:
            self.band_bytes[[use.reader, at]] += kept / 2
            self.added += 2 * (runs - 1) * (_CALL + kept * _COPIED_BYTE)

    def _read(self, tensor: Tensor, use: _Use) -> None:
        root, other = self.flow.root(tensor)[0], self.uses.get(tensor, use)
        is_reshaped_input = (
            root in self.flow.inputs and root.nbytes == tensor.nbytes and len(self.flow.users[root]) == 1
        )
        if not (root is tensor or is_reshaped_input) or other.dim != use.dim:
            self.read_whole.add(root)
        self.uses[tensor] = other._replace(newest=max(use.newest, other.newest), oldest=min(use.oldest, other.oldest))

    def peaks(self, before: int, after: int) -> Array:
        """Given the bytes that are live at either end. What the chain makes takes the place of what it has used."""
        end = self.flow.position[self.last]
        copied = {x for x, use in self.uses.items() if not is_viewable(self.flow, x, use.dim)}
        planned = [x for x in copied | self.read_whole if self.flow.has_fixed_address(x)]
        held_to_the_end = sum(x.nbytes for x in planned if self.flow.lifetime(x)[1] <= end)
        read_last = sum(x.nbytes for x, use in self.uses.items() if use.reader == 0)  # beside the rows that they give
        band_bytes = self.band_bytes.copy()
        band_bytes[0] += min(self.last.result.nbytes, read_last) / _BANDS
        peaks: Array = max(before, after + held_to_the_end) + self.kept_bytes + band_bytes.max(axis=0)
        return peaks

    def costs(self) -> Array:
        return np.where(max(rule.height for rule in self.rules) >= _BANDS, self.added + 1, math.inf)

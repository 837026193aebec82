"""Choose the steps that run again, so that their results need not be kept in between.

An *order* lists the steps as they run, some of them more than once. A step reads what was last made of each value, so
the order alone says how long everything lives. Steps and values are numbers here; `recompute.py` knows the graph.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

_LEAST_SHARE = 0.001  # of the peak, that a value must take to be worth making again
_MOST_GROWTH = 4  # of the number of steps, each of which takes flash
_LONGEST_CHAIN = 64  # of steps that run again for one value


class Step(NamedTuple):
    reads: list[int]
    makes: list[int]  # the values that no other step writes, and that it could make again. The rest count as read.
    overlays: list[int]  # the values that its first result may lie over
    deadline: int | None  # the first later step that changes what it reads
    work: int
    may_move: bool  # whether its first run may be dropped, if only later ones are needed
    other_bytes: int = 0  # what is live beside the values, such as state


@dataclass(eq=False, slots=True)
class _Life:
    value: int
    uses: list[int]  # positions, from that of its birth on


class _Eviction(NamedTuple):
    """Run `chain` before the step at `position`. The later runs in `hoisted` are then dropped."""

    saved: int
    work: int
    position: int
    chain: list[int]
    hoisted: list[int]


class Problem:
    def __init__(self, steps: Sequence[Step], sizes: Sequence[int], inputs: list[int], outputs: list[int]) -> None:
        self.steps, self.sizes, self.inputs, self.outputs = steps, sizes, inputs, outputs
        self.makers = {value: index for index, step in enumerate(steps) for value in step.makes}


class Timeline:
    """An order, less the runs whose results nothing reads, and the bytes that are live at each position."""

    def __init__(self, problem: Problem, order: Sequence[int]) -> None:
        self.problem, self.order = problem, _needed(problem, order)
        self.work = sum(problem.steps[index].work for index in self.order)
        self._runs: dict[int, list[int]] = {}
        self._lives: dict[int, list[_Life]] = {value: [_Life(value, [0])] for value in problem.inputs}
        for position, index in enumerate(self.order):
            self._runs.setdefault(index, []).append(position)
            self._read(problem.steps[index].reads, position)
            for value in problem.steps[index].makes:
                self._lives.setdefault(value, []).append(_Life(value, [position]))
        self._read(problem.outputs, len(self.order))
        self.live = self._live_bytes()
        self.peak = max(self.live, default=0)

    def descent(self, target: int = 0) -> Iterator["Timeline"]:
        """Itself, and then ever lower ones, until one reaches `target`. Each saves the most bytes for its work."""
        timeline: Timeline | None = self
        while timeline:
            yield timeline
            has_room = len(timeline.order) < _MOST_GROWTH * len(self.problem.steps)
            timeline = timeline._lowered(target) if timeline.peak > target and has_room else None

    def trimmed(self, target: int) -> "Timeline":
        """Without the runs that the target can do without, costliest first."""
        timeline, steps = self, self.problem.steps
        for index in sorted(self._runs, key=lambda index: -steps[index].work):
            for position in reversed(timeline._runs.get(index, [])[1:]):
                order = timeline.order
                if order[position : position + 1] == [index] and position > timeline._runs[index][0]:
                    shorter = Timeline(self.problem, order[:position] + order[position + 1 :])
                    timeline = shorter if shorter.peak <= target else timeline
        return timeline

    def _read(self, values: list[int], position: int) -> None:
        for value in values:
            if value not in self._lives:
                self._lives[value] = [_Life(value, [])]
            self._lives[value][-1].uses.append(position)

    def _live_bytes(self) -> list[int]:
        sizes, steps = self.problem.sizes, [self.problem.steps[index] for index in self.order]
        changes, last_uses = [0] * (len(steps) + 2), set()
        for value, lives in self._lives.items():
            for life in lives:
                changes[life.uses[0]] += sizes[value]
                changes[life.uses[-1] + 1] -= sizes[value]
                last_uses.add((value, life.uses[-1]))
        live = []
        for position, (step, total) in enumerate(zip(steps, accumulate(changes), strict=False)):
            overlaid = next((sizes[value] for value in step.overlays if (value, position) in last_uses), 0)
            live.append(total - overlaid + step.other_bytes)
        return live

    def _lowered(self, target: int) -> "Timeline | None":
        """One with a lower peak, or with that peak at fewer positions."""
        summit, excess = self.live.index(self.peak), self.peak - target
        lives = [life for value, lives in self._lives.items() if value in self.problem.makers for life in lives]
        idle = [life for life in lives if life.uses[0] < summit < life.uses[-1] and summit not in life.uses]
        evictions = [eviction for life in idle for eviction in self._evictions(life, summit)]
        evictions.sort(key=lambda eviction: (eviction.work / min(eviction.saved, excess), -eviction.saved))
        for eviction in evictions:
            later = [self.order[at] for at in range(eviction.position, len(self.order)) if at not in eviction.hoisted]
            other = Timeline(self.problem, self.order[: eviction.position] + eviction.chain + later)
            if (other.peak, other.live.count(other.peak)) < (self.peak, self.live.count(self.peak)):
                return other
        return None

    def _evictions(self, life: _Life, summit: int) -> Iterator[_Eviction]:
        """The ways to make a value again before its next use. A longer chain must save more than the shorter ones.

        What a chain reads must be kept across the summit, unless it is live there anyway. So the chain grows backwards,
        by the last of those values that can be made again.
        """
        steps, sizes, makers = self.problem.steps, self.problem.sizes, self.problem.makers
        position, size = life.uses[bisect_right(life.uses, summit)], sizes[life.value]
        chain: list[int] = []
        kept, best = {life.value}, _LEAST_SHARE * self.peak
        while size > best and len(chain) < _LONGEST_CHAIN:
            indices = [makers[value] for value in kept if value in makers and self._may_run(makers[value], position)]
            if not indices:
                return
            chain = [max(indices), *chain]
            kept.difference_update(steps[chain[0]].makes)
            kept.update(value for value in steps[chain[0]].reads if self._is_dead(value, summit, position))
            if (saved := size - sum(sizes[value] for value in kept)) > best:
                best, work = saved, sum(steps[index].work for index in chain)
                hoisted = [at for index in chain for at in self._later_runs(index, position)[:1]]
                if hoisted:
                    spared = sum(steps[self.order[at]].work for at in hoisted)
                    yield _Eviction(saved, work - spared, position, chain, hoisted)
                yield _Eviction(saved, work, position, chain, [])

    def _later_runs(self, index: int, position: int) -> list[int]:
        return [at for at in self._runs[index] if at >= position]

    def _may_run(self, index: int, position: int) -> bool:
        deadline = self.problem.steps[index].deadline
        return deadline is None or position <= self._runs[deadline][0]

    def _is_dead(self, value: int, summit: int, position: int) -> bool:
        """Whether what a step at `position` would read of the value is no longer kept at the summit."""
        life = next(life for life in reversed(self._lives[value]) if life.uses[0] < position)
        return life.uses[-1] < summit and self.problem.sizes[value] > 0


def _needed(problem: Problem, order: Sequence[int]) -> list[int]:
    firsts = {index: position for position, index in reversed(list(enumerate(order)))}
    wanted, kept = set[int](), []
    for position, index in reversed(list(enumerate(order))):
        step = problem.steps[index]
        if not wanted.isdisjoint(step.makes) or (position == firsts[index] and not step.may_move):
            wanted.difference_update(step.makes)
            wanted.update(step.reads)
            kept.append(index)
    return kept[::-1]

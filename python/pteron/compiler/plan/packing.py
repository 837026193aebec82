"""Offsets for buffers, such that those that are live together do not overlap."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate

from .lifetimes import Buffer

ALIGNMENT, CACHE_LINE = 16, 64
_LARGE = 4096  # from this size on, a buffer gets the large alignment
_RETRIES = 6
_MANY_BUFFERS = 256
_PAIRS_PER_BUFFER, _FREE_PAIRS = 32, 100_000  # beyond this many conflicts, only the sweep is quick enough


# Another buffer's index, and two bounds. One's own offset less that buffer's must not lie strictly between them.
_Conflict = tuple[int, int, int]


def round_up(size: int, alignment: int = ALIGNMENT) -> int:
    return size + -size % alignment


def peak(buffers: Sequence[Buffer], alignment: int = ALIGNMENT) -> int:
    """The most bytes that are live at once."""
    parts = [part for buffer in buffers for part in buffer.live_parts()]
    sizes = [round_up(part.stop, alignment) - round_up(part.start, alignment) for part in parts]
    births = [(part.first, size) for part, size in zip(parts, sizes, strict=True)]
    deaths = [(part.last + 1, -size) for part, size in zip(parts, sizes, strict=True)]
    return max(accumulate(change for _, change in sorted(births + deaths)), default=0)


def pack(buffers: Sequence[Buffer], large_alignment: int) -> tuple[list[int], int]:
    """The offsets and the total size. Buffers that are always live, as state is, go side by side below the rest."""
    first, last = min((x.first for x in buffers), default=0), max((x.last for x in buffers), default=0)
    lasting = [x for x in buffers if x.size and not x.parts and (x.first, x.last) == (first, last)]
    offsets, floor = {}, 0
    for buffer in sorted(lasting, key=lambda each: each.size < _LARGE):
        offsets[buffer] = round_up(floor, _alignment(buffer, large_alignment))
        floor = offsets[buffer] + round_up(buffer.size)
    rest = [buffer for buffer in buffers if buffer not in offsets]
    floor = round_up(floor, max((_alignment(buffer, large_alignment) for buffer in rest), default=ALIGNMENT))
    above, height = _best_packing(rest, large_alignment)
    offsets |= {buffer: floor + offset for buffer, offset in zip(rest, above, strict=True)}
    return [offsets[buffer] for buffer in buffers], floor + height


def _alignment(buffer: Buffer, large_alignment: int) -> int:
    return large_alignment if round_up(buffer.size) >= _LARGE else ALIGNMENT


def _best_packing(buffers: Sequence[Buffer], large_alignment: int) -> tuple[list[int], int]:
    packer = _Packer(buffers, large_alignment)
    best, enough = packer.sweep(), packer.bound
    if large_alignment > ALIGNMENT and len(buffers) > _MANY_BUFFERS:
        enough += packer.bound // 64  # padding to cache lines seldom lets any attempt reach the bound
    for offsets in packer.attempts() if packer.height(best) > enough else ():
        best = min(best, offsets, key=packer.height)
        if packer.height(best) <= enough:
            break
    return best, packer.height(best)


class _Packer:
    def __init__(self, buffers: Sequence[Buffer], large_alignment: int) -> None:
        self.buffers, self.bound = buffers, peak(buffers)
        self.sizes = [round_up(buffer.size) for buffer in buffers]
        self.alignments = [_alignment(buffer, large_alignment) for buffer in buffers]
        occupying = [index for index, size in enumerate(self.sizes) if size]
        self.by_birth = sorted(occupying, key=lambda index: (buffers[index].first, -buffers[index].last))

    def height(self, offsets: list[int]) -> int:
        return max((offset + size for offset, size in zip(offsets, self.sizes, strict=True)), default=0)

    def births(self) -> Iterator[tuple[int, list[int]]]:
        """Each buffer in order of birth, with those that have died since the one before."""
        live: list[tuple[int, int]] = []
        for index in self.by_birth:
            dead = []
            while live and live[0][0] < self.buffers[index].first:
                dead.append(heappop(live)[1])
            heappush(live, (self.buffers[index].last, index))
            yield index, dead

    def sweep(self) -> list[int]:
        """Allocate as a heap would, in the smallest hole that fits."""
        offsets, heap = [0] * len(self.sizes), _Heap()
        for index, dead in self.births():
            for other in dead:
                heap.release(offsets[other], offsets[other] + self.sizes[other])
            offsets[index] = heap.take(self.sizes[index], self.alignments[index])
        return offsets

    def attempts(self) -> Iterator[list[int]]:
        """Greedy packings in a few orders. After each, the buffers that stuck out get to go first."""
        conflicts = self.conflicts()
        if conflicts is None:
            return
        sizes, spans = self.sizes, [buffer.last - buffer.first + 1 for buffer in self.buffers]
        areas = [size * span for size, span in zip(sizes, spans, strict=True)]
        for weights in sizes, areas, spans:
            order = sorted(self.by_birth, key=weights.__getitem__, reverse=True)
            for _ in range(_RETRIES):
                offsets = self.greedy(order, conflicts)
                yield offsets
                fits = [offset + size <= self.bound for offset, size in zip(offsets, sizes, strict=True)]
                order.sort(key=fits.__getitem__)

    def conflicts(self) -> list[list[_Conflict]] | None:
        pairs = sum(accumulate(1 - len(dead) for _, dead in self.births())) - len(self.by_birth)
        if pairs > _PAIRS_PER_BUFFER * len(self.sizes) + _FREE_PAIRS:
            return None
        conflicts: list[list[_Conflict]] = [[] for _ in self.sizes]
        live: set[int] = set()
        for index, dead in self.births():
            live.difference_update(dead)
            for other in live:
                if clash := self.clash(index, other):
                    low, high = clash
                    conflicts[index].append((other, low, high))
                    conflicts[other].append((index, -high, -low))
            live.add(index)
        return conflicts

    def clash(self, index: int, other: int) -> tuple[int, int] | None:
        """The bounds of a conflict between two buffers, if any of their parts are live together."""
        one, another = self.buffers[index], self.buffers[other]
        if not (one.parts or another.parts):
            return -self.sizes[index], self.sizes[other]
        theirs = another.live_parts()
        pairs = [(a, b) for a in one.live_parts() for b in theirs if a.first <= b.last and b.first <= a.last]
        return (min(b.start - a.stop for a, b in pairs), max(b.stop - a.start for a, b in pairs)) if pairs else None

    def greedy(self, order: list[int], conflicts: list[list[_Conflict]]) -> list[int]:
        """Put each buffer at the lowest offset that is free for its whole life."""
        placed: dict[int, int] = {}
        for index in order:
            offset = 0
            taken = [
                (placed[other] + low, placed[other] + high) for other, low, high in conflicts[index] if other in placed
            ]
            for low, high in sorted(taken):
                if offset <= low:
                    break
                if high > offset:
                    offset = round_up(high, self.alignments[index])
            placed[index] = offset
        return [placed.get(index, 0) for index in range(len(self.sizes))]


class _Heap:
    """Free ranges. The last one has no end to speak of."""

    def __init__(self) -> None:
        self.by_size: list[tuple[int, int]] = []
        self.ends: dict[int, int] = {}  # by start
        self.starts: dict[int, int] = {}  # by end
        self.release(0, 2**128)

    def take(self, size: int, alignment: int) -> int:
        length, start = self.by_size[bisect_left(self.by_size, (size, 0))]
        if round_up(start, alignment) + size > start + length:
            length, start = self.by_size[bisect_left(self.by_size, (size + alignment, 0))]
        offset = round_up(start, alignment)
        self._remove(start, start + length)
        self.release(start, offset)
        self.release(offset + size, start + length)
        return offset

    def release(self, start: int, end: int) -> None:
        if start == end:
            return
        if start in self.starts:
            start = self._remove(self.starts[start], start)[0]
        if end in self.ends:
            end = self._remove(end, self.ends[end])[1]
        self.ends[start], self.starts[end] = end, start
        insort(self.by_size, (end - start, start))

    def _remove(self, start: int, end: int) -> tuple[int, int]:
        del self.ends[start], self.starts[end], self.by_size[bisect_left(self.by_size, (end - start, start))]
        return start, end

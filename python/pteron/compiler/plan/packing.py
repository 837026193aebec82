"""Offsets for buffers, such that those that are live together do not overlap."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate

from .lifetimes import Buffer

ALIGNMENT, CACHE_LINE = 16, 64
_LARGE = 4096  # from this size on, a buffer gets the large alignment
_RETRIES = 6
_PAIRS_PER_BUFFER, _FREE_PAIRS = 32, 100_000  # beyond this many conflicts, only the sweep is quick enough


def round_up(size: int, alignment: int = ALIGNMENT) -> int:
    return size + -size % alignment


def peak(buffers: Sequence[Buffer], alignment: int = ALIGNMENT) -> int:
    """The most bytes that are live at once."""
    births = [(buffer.first, round_up(buffer.size, alignment)) for buffer in buffers]
    deaths = [(buffer.last + 1, -round_up(buffer.size, alignment)) for buffer in buffers]
    return max(accumulate(change for _, change in sorted(births + deaths)), default=0)


def pack(buffers: Sequence[Buffer], large_alignment: int) -> tuple[list[int], int]:
    """The offsets and the total size of the best of a few packings."""
    packer = _Packer(buffers, large_alignment)
    best = packer.sweep()
    for offsets in packer.attempts() if packer.height(best) > packer.bound else ():
        best = min(best, offsets, key=packer.height)
        if packer.height(best) <= packer.bound:
            break
    return best, packer.height(best)


class _Packer:
    def __init__(self, buffers: Sequence[Buffer], large_alignment: int) -> None:
        self.buffers, self.bound = buffers, peak(buffers)
        self.sizes = [round_up(buffer.size) for buffer in buffers]
        self.alignments = [large_alignment if size >= _LARGE else ALIGNMENT for size in self.sizes]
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

    def conflicts(self) -> list[list[int]] | None:
        conflicts: list[list[int]] = [[] for _ in self.sizes]
        live: set[int] = set()
        allowed = _PAIRS_PER_BUFFER * len(self.sizes) + _FREE_PAIRS
        for index, dead in self.births():
            live.difference_update(dead)
            allowed -= len(live)
            if allowed < 0:
                return None
            conflicts[index] += live
            for other in live:
                conflicts[other].append(index)
            live.add(index)
        return conflicts

    def greedy(self, order: list[int], conflicts: list[list[int]]) -> list[int]:
        """Put each buffer at the lowest offset that is free for its whole life."""
        placed: dict[int, tuple[int, int]] = {}
        for index in order:
            offset, size = 0, self.sizes[index]
            for start, end in sorted(placed[other] for other in conflicts[index] if other in placed):
                if offset + size <= start:
                    break
                if end > offset:
                    offset = round_up(end, self.alignments[index])
            placed[index] = (offset, offset + size)
        return [placed.get(index, (0, 0))[0] for index in range(len(self.sizes))]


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

"""The most multiply-accumulates that one core of this machine does in a second."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..ir.work import multiplies_integers, multiply_accumulates
from ..native import lib
from ..native.library import micro_table
from .profile import Event

_SECONDS = 0.1  # for each kind of number


class Peak(NamedTuple):
    floats: float  # of float32 sums that stay in registers
    integers: float  # of the int8 tile, on operands in the first-level cache

    def share_of(self, events: Sequence[Event]) -> float | None:
        """The time that their multiply-accumulates would take at the peak, over the time that they took."""
        least = 0.0
        for call in filter(None, (event.call for event in events)):
            if work := multiply_accumulates(call):
                rate = self.integers if multiplies_integers(call) else self.floats
                if not rate:
                    return None
                least += work / rate
        return least / sum(event.seconds for event in events) if least else None


def _best_rate(table: object, integers: bool) -> float:
    best, end = 0.0, time.perf_counter() + _SECONDS
    while (start := time.perf_counter()) < end:
        work = lib.spin_at_peak(table, integers)
        best = max(best, work / (time.perf_counter() - start))
    return best


def measure_peak(kernels: str = "auto") -> Peak:
    """With the instruction set of these kernels."""
    table = micro_table(kernels)
    return Peak(_best_rate(table, False), _best_rate(table, True))

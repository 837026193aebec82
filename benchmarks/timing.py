"""Time rivals in turns, so that a busy machine slows them all alike, and print the result as Markdown."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

ROUNDS, LEAST_CALLS = 25, 3


def interleaved(runs: Mapping[str, Callable[[], object]], seconds: float, rest: float = 0) -> dict[str, float]:
    """The median milliseconds of each run. Each gets `seconds` in all, and at least a few calls.

    A runtime's idle threads spin for a while. `rest` is the seconds between turns, in which they fall asleep.
    """
    times: dict[str, list[float]] = {label: [] for label in runs}
    for turn in range(1, ROUNDS + 1):
        for label, run in runs.items():
            time.sleep(rest)
            now = time.perf_counter()
            end = now + seconds * turn / ROUNDS - sum(times[label])
            while now < end or len(times[label]) < LEAST_CALLS * turn // ROUNDS:
                start = now
                run()
                now = time.perf_counter()
                times[label].append(now - start)
    return {label: 1e3 * statistics.median(each) for label, each in times.items()}


def print_header(*columns: str) -> None:
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str | float | None) -> None:
    print("|", " | ".join(map(_text, cells)), "|", flush=True)


def print_mean(label: str, ratios: Sequence[float]) -> None:
    print(f"{label}: geometric mean {statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x")


def _text(cell: str | float | None) -> str:
    if isinstance(cell, float):
        return f"{cell:.3g}" if cell < 100 else f"{cell:,.0f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""

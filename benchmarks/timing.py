"""Time rivals in turns, so that a busy machine slows them all alike, and print the result as Markdown."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

ROUNDS = 5


def interleaved(runs: Mapping[str, Callable[[], object]], seconds: float) -> dict[str, float]:
    """The median milliseconds of each run. Each gets `seconds` in all, and at least one call in each round."""
    times: dict[str, list[float]] = {label: [] for label in runs}
    for _ in range(ROUNDS):
        for label, run in runs.items():
            now = time.perf_counter()
            end = now + seconds / ROUNDS
            while now < end:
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

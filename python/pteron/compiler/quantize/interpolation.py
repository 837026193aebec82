"""The tables that int16 kernels interpolate in. Their entries are evenly spaced over all the input's levels."""

import numpy as np

from ...dtypes import Array
from ...ir.quantization import Quantization

# The spans between a table's entries, and the error that it may have, in steps of the result. The first that does is
# taken. Where the function runs into its clamp it has a corner, which alone is not worth a larger table.
_CHOICES = (512, 2), (1024, 2), (2048, 2), (4096, 16)
_AT_A_CLAMP = 64


def fitted(exact: Array, spans: int, result: Quantization) -> Array:
    """The table for a function's value at each level. Entries lean toward a curve, which halves the largest error."""
    width = len(exact) // spans
    entries = np.append(exact[::width], exact[-1]).astype(np.float64)
    if width > 1:
        entries[-1] += (exact[-1] - exact[-width]) / (width - 1)
        gaps = np.pad((entries[:-1] + entries[1:]) / 2 - exact[width // 2 :: width], 1, "edge")
        entries -= np.where(np.abs(gaps[:-1]) < np.abs(gaps[1:]), gaps[:-1], gaps[1:]) / 2
    return np.asarray(np.clip(np.rint(entries), result.low, result.high)).astype(np.int16)


def smallest_table(exact: Array, is_possible: Array, result: Quantization, slack: int) -> Array | None:
    """None if the function is too steep or too broken at the levels that are possible. `slack` scales the errors."""
    for spans, error in _CHOICES:
        table, by_span = fitted(exact, spans, result), exact.reshape(spans, -1)
        width = by_span.shape[1]
        found = np.interp(np.arange(len(exact)), np.arange(spans + 1) * width, table)
        meets_clamp = np.isin(by_span, (result.low, result.high)).any(axis=1).repeat(width)
        allowed = np.maximum(error * slack, meets_clamp * _AT_A_CLAMP)
        if (np.abs(found - exact) <= allowed)[is_possible].all():
            return table
    return None

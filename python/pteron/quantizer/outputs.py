"""How well each output of the quantized program agrees with the float one's."""

import math
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array, kind

GOOD_SNR_DB = 30
POOR_SNR_DB = 15

Part = tuple[slice, ...] | EllipsisType  # an index into an output

_POOR_SHARE = 0.9
_UNLIKE_MAGNITUDES = 16
_FEWEST_VALUES = 8  # that tell the magnitude at an index


class Agreement(NamedTuple):
    """Of one output, on the samples."""

    output: int
    snr_db: float  # signal to noise ratio, of its worst part; infinite if there is no error, and NaN for integers
    same_choice: float | None  # how often a row of scores has the same winner, or an integer the same value

    @property
    def is_poor(self) -> bool:
        chooses_otherwise = self.same_choice is not None and self.same_choice < _POOR_SHARE
        return self.snr_db < POOR_SNR_DB or (chooses_otherwise and not self.snr_db >= GOOD_SNR_DB)

    def __str__(self) -> str:
        facts = [] if math.isnan(self.snr_db) else [f"a signal to noise ratio of {self.snr_db:.1f} dB"]
        facts += [] if self.same_choice is None else [f"the same choice {self.same_choice:.1%} of the time"]
        return f"output {self.output} has {', and '.join(facts) or 'no elements'}"


def decibels(signal: float, noise: float) -> float:
    with np.errstate(all="ignore"):
        return float(10 * np.log10(np.float64(signal) / noise)) if noise else math.inf


def agreement(output: int, exact: Sequence[Any], rough: Sequence[Any]) -> Agreement:
    """From the output's value in each call of the two programs."""
    exact, rough = list(map(np.asarray, exact)), list(map(np.asarray, rough))
    is_integer = kind(exact[0].dtype) not in ("floating", "complex")
    snr_db = math.nan if is_integer else decibels(1, relative_noise(exact, rough, parts_of(exact)))
    if not is_integer and not are_scores(exact):
        return Agreement(output, snr_db, None)
    pairs = [(x, y) if is_integer else (x.argmax(-1), y.argmax(-1)) for x, y in zip(exact, rough, strict=True)]
    same = sum(int(np.sum(x == y)) for x, y in pairs if x.shape == y.shape)
    count = sum(x.size for x, _ in pairs)
    return Agreement(output, snr_db, same / count if count else None)


def are_scores(values: Sequence[Array]) -> bool:
    """Whether they may be a classifier's: a row of like numbers for each item of the batch."""
    return all(x.ndim in (1, 2) and x.shape[-1] > 1 for x in values) and len(parts_of(values)) == 1


def parts_of(values: Sequence[Array]) -> list[Part]:
    """The whole, or two parts if one end of an axis is far smaller than the rest, as scores are beside boxes."""
    if any(x.shape != values[0].shape for x in values) or kind(values[0].dtype) != "floating":
        return [...]
    magnitudes = np.abs(np.array(values, np.float32))
    for axis, size in enumerate(values[0].shape):
        if size < 2 or magnitudes.size < _FEWEST_VALUES * size or np.allclose(magnitudes.sum(axis + 1), 1):
            continue  # probabilities have one meaning, however small some are
        peaks = np.moveaxis(magnitudes, axis + 1, 0).reshape(size, -1).max(axis=1)
        (large,) = np.nonzero(peaks * _UNLIKE_MAGNITUDES >= peaks.max())
        if not large.size:
            continue
        for cut in large[0], large[-1] + 1:
            halves = slice(cut), slice(cut, None)
            small, rest = sorted((peaks[half] for half in halves), key=lambda each: each.max(initial=0))
            if 0 < small.max(initial=0) * _UNLIKE_MAGNITUDES < np.median(rest):
                return [(*[slice(None)] * axis, half) for half in halves]
    return [...]


def relative_noise(exact: Sequence[Array], rough: Sequence[Array], parts: Sequence[Part]) -> float:
    """The power of the error over that of the signal, in the worst part. A lost shape or number is wholly wrong."""
    worst = 0.0
    for part in parts:
        signal, noise = 0.0, 0.0
        for x, y in zip(exact, rough, strict=True):
            is_finite = np.isfinite(x[part])
            wanted = x[part][is_finite].astype(np.result_type(x, np.float64))
            found = y[part][is_finite] if x.shape == y.shape else 0
            signal += np.vdot(wanted, wanted).real
            error = np.where(np.isfinite(found), found, 0) - wanted
            noise += np.vdot(error, error).real
        worst = max(worst, noise / (signal or noise or 1))
    return float(worst)

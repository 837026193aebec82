"""Choose the next token from its scores."""

import math

import numpy as np

from ..dtypes import Array
from ..errors import Error

_NUMBER = int, float, np.integer, np.floating


class Sampler:
    def __init__(self, temperature: float, top_p: float, seed: int) -> None:
        if not (isinstance(temperature, _NUMBER) and 0 <= float(temperature) < math.inf):
            raise Error(f"temperature is {temperature!r}, but must be 0 or more")
        if not (isinstance(top_p, _NUMBER) and 0 < float(top_p) <= 1):
            raise Error(f"top_p is {top_p!r}, but must be above 0 and at most 1")
        if not isinstance(seed, int | np.integer):
            raise Error(f"seed is {seed!r}, but must be a whole number")
        self._temperature, self._top_p = float(temperature), float(top_p)
        self._random = np.random.default_rng(int(seed) % 2**64) if temperature else None

    def choose(self, scores: Array) -> int:
        best = int(scores.argmax())  # or the first NaN
        if not math.isfinite(scores[best]):
            raise Error(f"the model gives token {best} the score {scores[best]}, so no token can be chosen")
        if self._random is None:
            return best
        with np.errstate(over="ignore"):
            weights = np.exp((scores.astype(np.float64) - float(scores[best])) / self._temperature)
        tokens = _nucleus(weights, self._top_p)
        totals = np.cumsum(weights[tokens])
        return int(tokens[np.searchsorted(totals, self._random.random() * totals[-1])])


def _nucleus(weights: Array, top_p: float) -> Array:
    """The fewest tokens that together have this share of the weight."""
    total = weights.sum()
    # Those below this cannot make up the rest between them, and most tokens then need no sorting.
    tokens = np.flatnonzero(weights > (1 - top_p) * total / (2 * len(weights)))
    if top_p == 1:
        return tokens
    tokens = tokens[np.argsort(-weights[tokens], kind="stable")]
    return tokens[: np.searchsorted(np.cumsum(weights[tokens]), top_p * total) + 1]

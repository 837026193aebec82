"""The part of a tensor's type that says which real numbers its integers stand for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..dtypes import Array


@dataclass(frozen=True, eq=False)
class Quantization:
    """real = (stored - zero_point) * scale, and low <= stored <= high.

    With no `axis`, the scale and the zero point are numbers. With one, they are arrays with an item for each index
    along it. With a `block` too, they have a row for each index, with an item for each run of so many elements.
    """

    scale: Any
    zero_point: Any = 0
    low: int = -128
    high: int = 127
    axis: int | None = None
    block: int = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantization) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        numbers = np.append(self.scale, self.zero_point).astype(np.float64)
        return numbers.tobytes(), self.low, self.high, self.axis, self.block

    @property
    def bits(self) -> int:
        """How many it takes to tell its levels apart."""
        return (self.high - self.low).bit_length()

    def within(self, low: int, high: int) -> "Quantization":
        return replace(self, low=low, high=high)

    def means_the_same(self, other: "Quantization") -> bool:
        """Whether each level stands for the same number in both, whichever levels they use."""
        return self.within(other.low, other.high) == other

    def implies(self, other: "Quantization") -> bool:
        """Whether a tensor of this type may stand where the other is expected."""
        return self.means_the_same(other) and other.low <= self.low and self.high <= other.high

    def levels(self, values: ArrayLike) -> Array:
        """The nearest level to each value, for one scale. It rounds as the quantize operators do."""
        with np.errstate(over="ignore"):
            rounded = np.rint(np.asarray(values, np.float32) * np.float32(1 / self.scale)) + self.zero_point
        return np.asarray(np.fmin(np.fmax(rounded, self.low), self.high)).astype(np.int64)

    def reals(self, levels: ArrayLike) -> Array:
        """What each level stands for, for one scale."""
        return np.asarray((np.asarray(levels, np.float32) - self.zero_point) * np.float32(self.scale))

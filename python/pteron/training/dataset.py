"""Examples to train or to validate on."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..dtypes import Array, kind

_ROWS_AT_A_TIME = 256


@dataclass(frozen=True)
class Column:
    """One input of all the examples. It is kept as it was read, which for pixels is a quarter of their floats."""

    stored: Array
    convert: Callable[[Array], Array] = np.asarray  # from some rows of `stored` to as many rows of the input

    def all(self) -> Array:
        return self.convert(self.stored)

    def then(self, step: Callable[[Array], Array]) -> "Column":
        return Column(self.stored, lambda rows: step(self.convert(rows)))


@dataclass(frozen=True)
class Dataset:
    columns: list[Column]  # one for each input
    rows: Array  # those of the columns that belong to this set, in its order
    name_row: Callable[[int], str]  # says where a row of the columns came from

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array | slice) -> "Dataset":
        return replace(self, rows=self.rows[chosen])

    def inputs(self) -> list[Array]:
        return [column.convert(column.stored[self.rows]) for column in self.columns]

    def batch_from(self, start: int, size: int) -> "Dataset":
        """It goes on with the first rows after the last."""
        return self[np.arange(start, start + size) % len(self)]

    def checksums(self) -> list[int]:
        """The CRC-32 of each column, as it is stored."""
        sums = [0] * len(self.columns)
        for start in range(0, len(self), _ROWS_AT_A_TIME):
            stored = (column.stored[self.rows[start : start + _ROWS_AT_A_TIME]].tobytes() for column in self.columns)
            sums = list(map(zlib.crc32, stored, sums))
        return sums

    def first_not_finite(self) -> int | None:
        """The first row with a NaN or an infinity."""
        is_bad = np.zeros(len(self), bool)
        for stored in (column.stored for column in self.columns if kind(column.stored.dtype) == "floating"):
            is_finite = np.asarray(np.isfinite(stored).all(tuple(range(1, stored.ndim))))
            is_bad |= ~is_finite[self.rows]
        return int(is_bad.argmax()) if is_bad.any() else None

    def name(self, row: int) -> str:
        return self.name_row(int(self.rows[row]))

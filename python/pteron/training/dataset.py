"""Examples to train or to validate on."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..dtypes import Array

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

    def pieces(self, batch: int = 1) -> Iterator["Dataset"]:
        """Of whole batches but for the last, and small enough to convert at once."""
        size = max(_ROWS_AT_A_TIME // batch, 1) * batch
        return (self[start : start + size] for start in range(0, len(self), size))

    def checksums(self) -> list[int]:
        """The CRC-32 of each column, as it is stored."""
        sums = [0] * len(self.columns)
        for piece in self.pieces():
            stored = (column.stored[piece.rows].tobytes() for column in self.columns)
            sums = list(map(zlib.crc32, stored, sums))
        return sums

    def row_names(self) -> list[str]:
        return [self.name_row(int(row)) for row in self.rows]

"""The files of `pteron train`: which part of them is which input, and which the labels."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...errors import Error
from ..arrays import read_arrays
from . import folders, tables
from .reading import Reading
from .tables import Table


class Rows(NamedTuple):
    """An array with a row for each example."""

    values: Array
    path: Path
    index_in_data: int

    def row_name(self, row: int) -> str:
        return f"row {row} of {self.path}"


class Folder(NamedTuple):
    path: Path
    files: list[Path]

    def row_name(self, row: int) -> str:
        return str(self.files[row])


Part = Rows | Table | Folder


class Labels(NamedTuple):
    values: Array  # numbers or text, with a row for each example
    source: Part

    @property
    def are_text(self) -> bool:
        return self.values.dtype.kind == "U"


class Needs(NamedTuple):
    """The columns of a table that a model can use."""

    inputs: list[int]  # how many for each input that is no target
    labels: set[int]  # how many there may be beside those


@dataclass(frozen=True)
class Examples:
    inputs: list[Part]
    labels: Labels | None


def row_count(part: Part) -> int:
    if isinstance(part, Rows):
        return len(part.values) if part.values.ndim else 0
    return len(part.cells if isinstance(part, Table) else part.files)


def read_examples(
    paths: Sequence[Path], needs: Needs, label_columns: Sequence[str], reading: Reading, like: Examples | None = None
) -> Examples:
    """`like` is the training data, if these are to validate on."""
    if folder := next((path for path in paths if path.is_dir()), None):
        if len(paths) > 1:
            raise Error(f"{folder} is a folder, which must be all of the data")
        return _of_folder(Folder(folder, folders.example_files(folder, reading)))
    parts: list[Part] = []
    for path in paths:
        if path.suffix.lower() in tables.SUFFIXES:
            parts.append(tables.read_table(path, reading))
        else:
            for array in read_arrays(path, tables.SUFFIXES).values():
                parts.append(Rows(array, path, len(parts)))
    if len(parts) == 1 and isinstance(parts[0], Table):
        parts = [*_split(parts[0], needs, label_columns, reading, like)]
    elif label_columns:
        raise Error("--label chooses columns of a table that has the inputs too, but the data is not one table")
    count = len(needs.inputs)
    if len(parts) not in (count, count + 1):
        raise Error(f"the data has {len(parts)} arrays, but the model takes {count}, and then one of labels")
    for at, part in enumerate(parts):
        if not row_count(part):
            raise Error(f"array {at} of the data, from {part.path}, has no rows")
        if row_count(part) != row_count(parts[0]):
            found = f"array {at} of the data, from {part.path}, has {row_count(part)} rows"
            raise Error(f"{found}, but array 0 has {row_count(parts[0])} rows")
    inputs = list(map(_in_order_of, parts[:count], like.inputs)) if like else parts[:count]
    return Examples(inputs, _labels(parts[count]) if len(parts) > count else None)


def _of_folder(folder: Folder) -> Examples:
    names = folders.class_names(folder.path, folder.files)
    return Examples([folder], None if names is None else Labels(names, folder))


def _labels(part: Part) -> Labels:
    if isinstance(part, Table):
        return Labels(part.words() if part.width == 1 and part.text_columns() else part.numbers(), part)
    assert isinstance(part, Rows)
    return Labels(part.values.astype(str) if part.values.dtype.kind == "S" else part.values, part)


def _names(part: Part | None) -> list[str]:
    return part.names or [] if isinstance(part, Table) else []


def _in_order_of(part: Part, first: Part) -> Part:
    """Tables that both have headers are matched by name."""
    if not isinstance(part, Table) or not _names(part) or _names(first) in ([], part.names):
        return part
    return part.only([part.find(name) for name in _names(first)])


def _split(table: Table, needs: Needs, chosen: Sequence[str], reading: Reading, like: Examples | None) -> list[Table]:
    """A table for each input, and then one of the labels, if there are columns to spare."""
    spare = table.width - sum(needs.inputs)
    if spare not in needs.labels or (chosen and spare != len(chosen)):
        counts = [len(chosen)] if chosen and len(chosen) in needs.labels else sorted(needs.labels)
        hint = ": leave a column out with --skip-column" if spare > min(counts) else ""
        raise Error(
            f"{table.path} has {table.width} columns ({table.column_list()}), but the model takes "
            f"{sum(needs.inputs)} for its inputs and {' or '.join(map(str, counts))} for the labels{hint}"
        )
    columns = _columns_like(table, like) or [table.find(name) for name in chosen] or _label_columns(table, spare)
    features, labels = table.without(columns), table.only(columns)
    if not like:
        of_labels = f", and the labels are in {labels.column_list()}" if columns else ""
        reading.notes.append(
            f"{table.path}: {len(table.cells):,} rows {'below a' if table.names else 'and no'} header; "
            f"the inputs are the columns {features.column_list()}{of_labels}"
        )
        if columns and not chosen:
            _require_likely(labels)
    ends = itertools.pairwise([0, *itertools.accumulate(needs.inputs)])
    return [*(features.only(range(*each)) for each in ends), *([labels] if columns else [])]


def _columns_like(table: Table, like: Examples | None) -> list[int]:
    """Those that had the labels in the table to train on: by name if both have a header, and else by place."""
    if not like or not like.labels or not isinstance(labels := like.labels.source, Table):
        return []
    if table.names and labels.names:
        return [table.find(name) for name in labels.names]
    parts = [part for part in (*like.inputs, labels) if isinstance(part, Table) and part.path == labels.path]
    places = sorted(place for part in parts for place in part.places)
    return [places.index(place) for place in labels.places] if len(places) == table.width else []


def _require_likely(labels: Table) -> None:
    """Of columns that were only taken to be the labels."""
    count, distinct = len(labels.cells), len(np.unique(labels.cells, axis=0))
    found = f"column {labels.column_list()} of {labels.path}"
    if count > 1 and distinct == 1 and labels.cells.any():
        raise Error(f"{found} never changes: name the labels with --label")
    if count > 2 and distinct == count and labels.text_columns():
        raise Error(f"{found} has another text in each row: name the labels with --label")


def _label_columns(table: Table, count: int) -> list[int]:
    """The one of text, or else the one whose name says so, or else the last."""
    last = list(range(table.width - count, table.width))
    if count != 1:
        return last
    if len(worded := table.text_columns()) == 1:
        return worded
    names = [name.lower() for name in _names(table)]
    telling = set(tables.LABEL_NAMES) - ({"y"} if "x" in names else set())  # beside x, it may be a coordinate
    named = [column for column, name in enumerate(names) if name in telling]
    if len(named) > 1:
        candidates = table.only(named).column_list()
        raise Error(f"the labels of {table.path} could be in any of the columns {candidates}: name one with --label")
    return named or last

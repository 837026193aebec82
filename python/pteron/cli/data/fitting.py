"""Examples as the inputs of a training program. Only what is exact or plain rounding is converted without a note."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...dtypes import BFLOAT16, Array, kind
from ...errors import Error
from ...formats.int8_ends import End
from ...ir.graph import Operand, Tensor
from ...runner.inputs import declared_text, type_text
from ...training.dataset import Column, Dataset
from . import folders, images
from .examples import Examples, Folder, Labels, Part, Rows, row_count
from .inputs import table_values
from .labels import as_target, numbered
from .reading import Reading
from .tables import Table


def batched_inputs(declared: Sequence[Operand]) -> list[Tensor]:
    tensors = [each for each in declared if isinstance(each, Tensor) and each.shape]
    if len(tensors) != len(declared) or len({tensor.shape[0] for tensor in tensors}) != 1:
        raise Error("the program's inputs must all be tensors that start with the batch dimension")
    return tensors


def row_size(tensor: Tensor) -> int:
    return math.prod(tensor.shape[1:])


class Fitter:
    """`mappings` are those of the inputs that are quantized, by their place."""

    def __init__(self, declared: list[Tensor], mappings: dict[int, End], reading: Reading) -> None:
        self.declared, self.mappings, self.reading = declared, mappings, reading

    def dataset(self, examples: Examples, classes: list[str] | None, class_count: int | None) -> Dataset:
        parts, labels = examples.inputs, examples.labels
        columns = [self._input(part, at) for at, part in enumerate(parts)]
        if len(self.declared) == len(parts) + 1 and labels:
            columns.append(self._target(numbered(labels, classes), class_count))
        elif len(self.declared) == len(parts) + 1 == 2 and self.reconstructs():
            self.reading.notes.append(f"{parts[0].path}: there are no labels, so each example is its own target")
            columns.append(self._input(parts[0], 1))
        elif len(self.declared) != len(parts) or labels:
            wanted = ", ".join(map(declared_text, self.declared))
            if isinstance(parts[0], Folder):
                found = "a folder for each class" if labels else "no folder for each class"
                raise Error(f"{parts[0].path} has {found}, but the program takes {wanted}")
            raise Error(f"the data has {len(parts) + bool(labels)} arrays, but the program takes {wanted}")
        return Dataset(columns, np.arange(row_count(parts[0])), parts[0].row_name)

    def reconstructs(self) -> bool:
        """Whether the program can be trained on one array, as an autoencoder is."""
        first, last = self.declared[0], self.declared[-1]
        is_alike = row_size(first) == row_size(last) > 1 and kind(last.dtype) == "floating"
        return len(self.declared) == 1 or (len(self.declared) == 2 and is_alike)

    def _input(self, part: Part, at: int) -> Column:
        stored = self.declared[at]
        one = replace(stored, shape=(1, *stored.shape[1:]), dynamic=False)
        is_quantized_already = isinstance(part, Rows) and part.values.dtype == stored.dtype
        if at not in self.mappings or is_quantized_already:
            return self._real_input(part, one)
        return self._real_input(part, replace(one, dtype=np.dtype(np.float32))).then(self.mappings[at].quantize)

    def _real_input(self, part: Part, one: Tensor) -> Column:
        """`one` is the input for one example."""

        def as_rows(values: Array) -> Array:
            return values.reshape(len(values), *one.shape[1:])

        if isinstance(part, Folder):
            return folders.read_examples(part.path, part.files, one, self.reading).then(as_rows)
        if isinstance(part, Table):
            return Column(as_rows(self._table(part, one)))
        if convert := images.array_scaler(str(part.path), part.values, one, self.reading):
            return Column(part.values, convert).then(as_rows)
        return Column(as_rows(_array(part, one)))

    def _table(self, table: Table, one: Tensor) -> Array:
        if table.width != row_size(one):
            raise Error(f"{table.path} has {table.width} columns, but each row must have {row_size(one)}")
        values = table_values(table, one.dtype, self.reading)
        if images.is_image(one) and kind(one.dtype) == "floating" and values.max() == 255:
            self.reading.notes.append(f"{table.path}: pixels up to 255 are not scaled; --std 255 makes them 0 to 1")
        return values

    def _target(self, labels: Labels, class_count: int | None) -> Column:
        source, target, values = labels.source, self.declared[-1], labels.values
        if isinstance(source, Rows) and (not _is_real(values) or _are_pictures(values, target, self.declared[0])):
            return self._input(source, len(self.declared) - 1)
        if (fitted := as_target(labels, target, class_count)) is None:
            found = f"the labels of {source.path} are {type_text(values.dtype, values.shape)}"
            one_hot = f", or be one-hot for {class_count} classes" if class_count and target.dtype.kind == "i" else ""
            raise Error(f"{found}, but each row must have the shape {list(target.shape[1:])}{one_hot}")
        return Column(fitted)


def _array(part: Rows, declared: Tensor) -> Array:
    """Floats may be rounded, and other numbers must keep their values and their kind."""
    array = part.values
    found = f"array {part.index_in_data} of the data is {type_text(array.dtype, array.shape)}, but"
    given, wanted = ([size for size in shape[1:] if size != 1] for shape in (array.shape, declared.shape))
    is_flat = 1 in (len(given), len(wanted)) and math.prod(given) == math.prod(wanted)
    if not array.ndim or (given != wanted and not is_flat):
        raise Error(f"{found} each row must have the shape {list(declared.shape[1:])}")
    is_alike = (_is_real(array) or array.dtype.kind == "c") and kind(array.dtype) == kind(declared.dtype)
    if not is_alike or (kind(array.dtype) == "integer" and (array.astype(declared.dtype) != array).any()):
        raise Error(f"{found} must be {declared.dtype.name}: convert it, scaled as the model expects")
    with np.errstate(over="ignore"):
        return array.astype(declared.dtype, copy=False)


def _are_pictures(labels: Array, target: Tensor, first: Tensor) -> bool:
    """As the targets of a denoiser are. Other uint8 labels are plain numbers."""
    if labels.dtype != np.uint8 or kind(target.dtype) != "floating" or labels.max(initial=0) <= 1:
        return False
    return labels.squeeze().ndim > 2 or labels[0].size == row_size(first) > 1


def _is_real(array: Array) -> bool:
    return array.dtype.kind in "biuf" or array.dtype == BFLOAT16

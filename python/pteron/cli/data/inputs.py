"""What one path of `--input` gives."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...dtypes import Array, DType, kind
from ...errors import Error
from ...files import contents
from ...ir.graph import Operand, Tensor
from ...runner.inputs import declared_text
from ..arrays import read_arrays, split_name
from . import folders, images, sounds, tables
from .reading import Reading

_RAW = ".bin"
_NUMPY_MAGICS = (b"\x93NUMPY", b"PK\3\4")
SUFFIXES = (*tables.SUFFIXES, _RAW, *sounds.SUFFIXES, *images.SUFFIXES)


def holds_arrays(path: Path) -> bool:
    """Whether the file says itself what its dtypes and shapes are. A file of NumPy's may have any name."""
    suffix = split_name(path)[0].suffix.lower()
    if suffix == _RAW and path.is_file():
        with path.open("rb") as file:
            return file.read(6).startswith(_NUMPY_MAGICS)
    return not path.is_dir() and (suffix == _RAW or suffix not in SUFFIXES)


def arrays_in(path: Path) -> list[Array]:
    return list(read_arrays(path, SUFFIXES).values())


def read_input(path: Path, stored: Operand, real: Operand, reading: Reading) -> Array:
    """One input, or several samples of it. `real` is the input as floats if it is quantized, and else `stored`."""
    suffix = path.suffix.lower()
    if suffix in images.SUFFIXES and not path.is_dir():
        return images.read_image(path, real, reading)
    if not isinstance(stored, Tensor) or not isinstance(real, Tensor):
        raise Error(f"{path} gives a tensor, but the input is {declared_text(stored)}: give a .npy file")
    if path.is_dir():
        one = one_example(real)
        return _joined(folders.read_examples(path, folders.example_files(path, reading), one, reading).all(), real)
    if suffix in sounds.SUFFIXES:
        notes: list[str] = []
        sound, rate = sounds.read_sound(path, real, notes)
        reading.notes.append(sounds.sound_note(str(path), rate, real, notes))
        return sound
    return _read_raw(path, stored) if suffix == _RAW else _read_table(path, real, reading)


def _has_batch(declared: Tensor) -> bool:
    """An image as [3, 32, 32] has none, and neither has a vector."""
    is_bare_image = not declared.dynamic and images.is_image(declared) and declared.shape[0] != 1
    return len(declared.shape) > 1 and not is_bare_image


def one_example(declared: Tensor) -> Tensor:
    """With a batch of one, and at its largest sizes."""
    return replace(declared, shape=(1, *declared.shape[1:]) if _has_batch(declared) else declared.shape, dynamic=False)


def _joined(examples: Array, declared: Tensor) -> Array:
    """Along the input's batch dimension, or along a new one."""
    return examples[:, 0] if _has_batch(declared) else examples


def scaled_if_pixels(path: Path, array: Array, real: Operand, reading: Reading) -> Array:
    """An array of uint8 for a float input of images is one image, or one in each row."""
    if not isinstance(real, Tensor) or not images.is_image(one := one_example(real)):
        return array
    size = math.prod(one.shape)
    is_one = array.size == size or (images.is_image(Tensor(array.dtype, array.shape)) and array[0].size != size)
    rows = array[None] if is_one else array
    if convert := images.array_scaler(str(path), rows, one, reading):
        return np.asarray(convert(rows)[0]) if is_one else _joined(convert(rows), real)
    return array


def _read_raw(path: Path, declared: Tensor) -> Array:
    """Little-endian, in the input's own dtype, and in row-major order."""
    content, one = contents(path), one_example(declared)
    if not len(content) or not one.nbytes or (len(content) % one.nbytes and len(content) != declared.nbytes):
        wanted = f"{declared_text(declared)}, of {declared.nbytes:,} bytes"
        raise Error(f"{path} has {len(content):,} bytes, but the input is {wanted}")
    values = np.frombuffer(content, declared.dtype)
    if len(content) == declared.nbytes:
        return values.reshape(declared.shape)
    return _joined(values.reshape(-1, *one.shape), declared)


def table_values(table: tables.Table, dtype: DType, reading: Reading) -> Array:
    """Only floats are rounded, and only they are scaled."""
    numbers = table.numbers()
    is_float = kind(dtype) in ("floating", "complex")
    if is_float and reading.scales:
        reading.check_scaling(table.width, "columns")
        reading.notes.append(f"{table.path}: {reading.scaling_text('number')}")
        numbers = reading.scaled(numbers)
    with np.errstate(all="ignore"):
        values = numbers.astype(dtype)
    is_kept = np.isfinite(values) if is_float else (values == numbers) & (np.abs(numbers) < 2**53)
    if not is_kept.all():
        row, column = np.argwhere(~is_kept)[0]
        found = f"column {table.column_name(column)} is {numbers[row, column]:g}"
        raise Error(f"{table.row_name(row)}: {found}, which does not fit {dtype.name}")
    return values


def _read_table(path: Path, declared: Tensor, reading: Reading) -> Array:
    """A row is one example, or the rows together are the input."""
    table = tables.read_table(path, reading)
    rows, columns = table.cells.shape
    shape = declared.shape
    is_one_column = columns == 1 and rows == max(shape, default=1)
    row_sizes = [math.prod(shape[dim:]) for dim in range(len(shape))]
    if rows * columns == math.prod(shape) and (columns in row_sizes or is_one_column):
        return table_values(table, declared.dtype, reading).reshape(shape)
    for example in shape[1:], shape:
        if columns == math.prod(example):
            return table_values(table, declared.dtype, reading).reshape(rows, *example)
    if declared.dynamic and shape and columns <= shape[-1] and (len(shape) > 1 or rows == 1):
        shorter = (*[1] * len(shape), rows, columns)[-len(shape) :]
        return table_values(table, declared.dtype, reading).reshape(shorter)
    hint = ": leave a column out with --skip-column" if columns > math.prod(shape[1:] or shape) else ""
    found = f"{rows:,} rows of {columns:,} columns ({table.column_list()})"
    raise Error(f"{path} has {found}, but the input is {declared_text(declared)}{hint}")

"""Arrays in files, and made-up inputs."""

import io
import os
import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..dtypes import Array, kind
from ..errors import Error
from ..files import read_numpy, read_safetensors, write_atomically
from ..ir.graph import Operand, Symbol, Tensor

_SAFETENSORS = ".safetensors"
SUFFIXES = (".npy", ".npz", _SAFETENSORS)


def split_name(path: Path) -> tuple[Path, str | None]:
    """FILE:NAME as its two parts. Both may have colons of their own, so the file is the first part that exists."""
    text = str(path)
    if not os.path.exists(text):
        pairs = [(Path(text[:at]), text[at + 1 :]) for at, letter in enumerate(text) if letter == ":"]
        existing = [(file, name) for file, name in pairs if os.path.isfile(file)]
        of_arrays = [(file, name) for file, name in existing + pairs if file.suffix.lower() in SUFFIXES]
        if of_arrays or existing:
            return (of_arrays or existing)[0]
    return path, None


def read_arrays(path: Path, other_suffixes: Sequence[str] = ()) -> dict[str, Array]:
    """The arrays of a .npy, .npz or .safetensors file, in order. FILE:NAME is one of them.

    `other_suffixes` are the further kinds of file that the caller takes, for the error that lists them all.
    """
    file, name = split_name(path)
    arrays = _read(file, other_suffixes)
    if name is not None:
        if name not in arrays:
            raise Error(f"{file} has no array {name!r}, but has {', '.join(map(repr, arrays))}")
        return {name: arrays[name]}
    if path.suffix.lower() != _SAFETENSORS:
        return arrays
    if len({name.rstrip(string.digits) for name in arrays}) > 1:
        raise Error(f"{path} keeps no order: give each array by name, as {' '.join(f'{path}:{x}' for x in arrays)}")
    return {name: arrays[name] for name in sorted(arrays, key=lambda name: (len(name), name))}


def _read(path: Path, other_suffixes: Sequence[str]) -> dict[str, Array]:
    """NumPy's files say what they are, so they may have any name, such as /dev/stdin."""
    try:
        return read_safetensors(path) if path.suffix.lower() == _SAFETENSORS else read_numpy(path)
    except Error as error:
        if path.suffix.lower() in SUFFIXES or not os.access(path, os.R_OK):
            raise
        known = ", ".join([*SUFFIXES, *other_suffixes])
        raise Error(f"{error}. The known kinds of file are {known}") from None


def write_outputs(path: Path, outputs: Sequence[Any]) -> None:
    """One output to a .npy file, or all to a .npz file as output_0, output_1 and so on. None is left out."""
    arrays: dict[str, Any] = {f"output_{index}": np.asarray(x) for index, x in enumerate(outputs) if x is not None}
    buffer = io.BytesIO()
    if path.suffix.lower() == ".npz":
        np.savez(buffer, **arrays)
    elif path.suffix.lower() != ".npy":
        raise Error(f"{path} must end in .npy or .npz")
    elif len(arrays) == 1:
        np.save(buffer, *arrays.values())
    else:
        raise Error(f"there are {len(arrays)} outputs, but a .npy file holds one: name a .npz file")
    write_atomically(path, buffer.getvalue())


def made_up(declared: Sequence[Operand]) -> list[Any]:
    """Seeded inputs at the largest shapes. Integers are 0 or 1, which most indices and labels allow."""
    rng = np.random.default_rng(0)

    def make(each: Operand) -> Any:
        if not isinstance(each, Tensor):
            return each.initial if isinstance(each, Symbol) else each
        if kind(each.dtype) in ("bool", "integer"):
            return np.asarray(rng.integers(0, 2, each.shape)).astype(each.dtype)
        real, imaginary = rng.standard_normal((2, *each.shape))
        return np.asarray(real + 1j * imaginary if kind(each.dtype) == "complex" else real).astype(each.dtype)

    return [make(each) for each in declared]

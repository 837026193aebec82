"""Checking a call's inputs against what the method declares, with messages that name the fix."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..dtypes import BFLOAT16, CODES, KINDS, Array, DType, kind
from ..errors import Error
from ..formats.nesting import Names
from ..ir.graph import Operand, Symbol, Tensor


def type_text(dtype: DType, shape: Sequence[int]) -> str:
    return f"{dtype.name}{list(shape)}"


def declared_text(declared: Operand) -> str:
    if isinstance(declared, Tensor):
        return ("up to " if declared.dynamic else "") + type_text(declared.dtype, declared.shape)
    return type(declared.initial).__name__ if isinstance(declared, Symbol) else repr(declared)


def _from_torch(tensor: Any) -> Array:
    """DLPack would lose a pending negation, and NumPy takes no bfloat16 through it."""
    torch = sys.modules["torch"]
    plain = tensor.detach().resolve_conj().resolve_neg()
    array: Array = plain.view(torch.int16).numpy().view(BFLOAT16) if plain.dtype == torch.bfloat16 else plain.numpy()
    return array


def _from_anything(given: Any) -> Array:
    if isinstance(given, getattr(sys.modules.get("torch"), "Tensor", ())):
        return _from_torch(given)
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack__") or getattr(given, "dtype", None) is BFLOAT16:
        return np.asarray(given)
    return np.from_dlpack(given)


def as_array(given: Any) -> Array:
    """An array in this machine's byte order, from an array, a PyTorch or DLPack tensor, a list or a number."""
    try:
        array = _from_anything(given)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"cannot be read as an array: {error}") from None
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def as_typed_array(given: Any, dtype: DType) -> Array:
    """Python numbers have no dtype of their own, so they take this one if they fit it."""
    array = as_array(given)
    if type(given) not in (list, tuple, bool, int, float, complex):
        return array
    if array.dtype not in CODES or KINDS.index(kind(array.dtype)) > KINDS.index(kind(dtype)):
        return array
    converted = array.astype(dtype)
    return converted if kind(dtype) != "integer" or np.array_equal(converted, array) else array


def _tensor(declared: Tensor, given: Any) -> Array:
    if given is None or isinstance(given, str | bytes | dict):
        raise Error(f"is {type(given).__name__}, but must be an array, {declared_text(declared)}")
    array = as_typed_array(given, declared.dtype)
    found = f"is {type_text(array.dtype, array.shape)}, but"
    if array.dtype != declared.dtype:
        raise Error(f"{found} must be {declared.dtype.name}: convert it with .astype({declared.dtype.name!r})")
    if array.ndim != len(declared.shape):
        hint = ": add the batch dimension with [None]" if array.ndim + 1 == len(declared.shape) else ""
        raise Error(f"{found} must be {declared_text(declared)}{hint}")
    for dim, (size, bound) in enumerate(zip(array.shape, declared.shape, strict=True)):
        if size > bound or (size < bound and not declared.dynamic):
            raise Error(f"{found} dimension {dim} must be {'at most ' if declared.dynamic else ''}{bound}")
    return array


def _plain(declared: Operand, given: Any) -> Any:
    example = declared.initial if isinstance(declared, Symbol) else declared
    if isinstance(given, np.ndarray | np.generic):
        if given.ndim:
            raise Error(f"is {type_text(given.dtype, given.shape)}, but must be {declared_text(declared)}")
        given = given.item()
    if type(given) is int and not -(2**63) <= given < 2**63:
        raise Error("does not fit in 64 bits")
    if type(example) is float and type(given) is int:
        given = float(given)
    if type(given) is not type(example):
        raise Error(f"is {type(given).__name__}, but must be {type(example).__name__}")
    if not isinstance(declared, Symbol) and given != example:
        raise Error(f"must have the value that it had at export, {example!r}")
    return given


def checked(method: str, declared: Sequence[Operand], inputs: Sequence[Any], names: Names = ()) -> list[Any]:
    if len(inputs) != len(declared):
        wanted = ", ".join(map(declared_text, declared)) or "none"
        raise Error(f"{method}: got {len(inputs)} inputs, but takes {len(declared)}: {wanted}")
    result = []
    for index, (each, given) in enumerate(zip(declared, inputs, strict=True)):
        try:
            result.append(_tensor(each, given) if isinstance(each, Tensor) else _plain(each, given))
        except Error as error:
            name = names[index] if names else None
            raise Error(f"{method}: input {name or index!r} {error}") from None
    return result

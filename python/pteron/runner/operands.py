"""Python arguments of `pteron.ops`, checked against an operator's signature and put in the form that kernels take."""

from typing import Any

import numpy as np

from ..dtypes import CODES, Array, DType
from ..errors import ArgumentError, Error
from ..manifest import Argument
from .inputs import as_array

_NUMBER_TYPES = {"i": (int, bool), "f": (float, int), "b": (bool, int), "s": (bool, int, float)}


def _tensor(given: Any) -> Array:
    if not isinstance(given, np.generic | list | tuple) and not hasattr(given, "__dlpack__"):
        raise Error(f"is {type(given).__name__}, but must be an array")
    array = as_array(given)
    if array.dtype not in CODES:
        raise Error(f"is {array.dtype}, which is not a supported dtype")
    return array


def _number(given: Any, letter: str) -> Any:
    """Of all arrays, only a 0-D one counts as a number."""
    if isinstance(given, np.ndarray | np.generic) and not given.ndim:
        given = given.item()
    types = _NUMBER_TYPES[letter]
    if type(given) not in types:
        raise Error(f"is {type(given).__name__}, but must be {'a number' if letter == 's' else types[0].__name__}")
    if type(given) is int and not -(2**63) <= given < 2**63:
        raise Error("does not fit in 64 bits")
    return given if letter == "s" else types[0](given)


def dtype_of(given: Any) -> DType:
    try:
        dtype: DType = np.dtype(given)
    except TypeError as error:
        raise Error(f"is not a dtype: {error}") from None
    if dtype not in CODES:
        raise Error(f"is {dtype}, which is not a supported dtype")
    return dtype


def _items(given: Any) -> list[Any]:
    if not isinstance(given, list | tuple):
        raise Error(f"is {type(given).__name__}, but must be a list")
    return list(given)


def _converted(argument: Argument, given: Any) -> Any:
    code, letter = argument.code, argument.code.lower()
    if given is None and code.islower() and code != "l":
        return None
    if code == "O" and not (isinstance(given, np.ndarray) and given.flags.writeable and given.dtype in CODES):
        raise Error("is updated in place, so it must be a writable array of a supported dtype")
    if letter in "to":
        return _tensor(given)
    if letter == "l":
        return [None if item is None and code == "l" else _tensor(item) for item in _items(given)]
    if letter == "n" and isinstance(given, int | np.integer):
        given = [given] * max(argument.length, 1)
    if letter in "ndm":
        items = [_number(item, {"n": "i", "d": "f", "m": "b"}[letter]) for item in _items(given)]
        if letter == "m" and len(items) != argument.length:
            raise Error(f"has {len(items)} items, but must have {argument.length}")
        return items
    if letter == "z":
        if not isinstance(given, str) or "\0" in given:
            raise Error(f"is {type(given).__name__}, but must be text")
        return given
    if argument.type.startswith("ScalarType") and not isinstance(given, int):
        return CODES[dtype_of(given)]
    return _number(given, letter)


def converted(operator: str, argument: Argument, given: Any) -> Any:
    try:
        return _converted(argument, given)
    except Error as error:
        raise ArgumentError(argument.name, str(error), operator) from None

"""PyTorch's rules for result dtypes, and conversions to and from the types that references compute in."""

from functools import reduce

import numpy as np

from ..dtypes import BFLOAT16, BY_CODE, KINDS, Array, DType, Number, kind
from .registry import require

FLOAT32: DType = np.dtype(np.float32)
INT64: DType = np.dtype(np.int64)
BOOL: DType = np.dtype(np.bool_)

_NUMBER_DTYPES = {bool: BOOL, int: INT64, float: FLOAT32}
_WIDEST = {"bool": np.bool_, "integer": np.int64, "floating": np.float64, "complex": np.complex128}


def level(dtype: DType) -> int:
    return KINDS.index(kind(dtype))


def promote(a: DType, b: DType) -> DType:
    low, high = sorted((a, b), key=level)
    if kind(high) == "complex" and low == np.float64:
        return np.dtype(np.complex128)
    if level(low) < level(high):
        return high
    if a != b and BFLOAT16 in (a, b):
        return np.promote_types(FLOAT32, b if a == BFLOAT16 else a)
    return np.promote_types(a, b)


def result_type(*operands: Array | Number) -> DType:
    """Tensors of rank 1 or more outrank 0-D tensors, which outrank numbers, unless those are of a higher kind."""
    arrays = [operand for operand in operands if isinstance(operand, np.ndarray)]
    groups = [
        [array.dtype for array in arrays if array.ndim],
        [array.dtype for array in arrays if not array.ndim],
        [_NUMBER_DTYPES[type(operand)] for operand in operands if not isinstance(operand, np.ndarray)],
    ]
    result, *weaker = (reduce(promote, group) for group in groups if group)
    for dtype in weaker:
        if kind(dtype) == "complex" and kind(result) == "floating":
            result = promote(result, np.dtype(np.complex64))
        elif level(dtype) > level(result):
            result = dtype
    return result


def floating(dtype: DType) -> DType:
    """The result dtype of a function such as sin: bool and integers give float32."""
    return dtype if level(dtype) >= 2 else FLOAT32


def widen(value: Array | Number) -> Array:
    """The same values as bool, int64, float64 or complex128."""
    array = np.asarray(value)
    return array.astype(_WIDEST[kind(array.dtype)])


def cast(value: Array | Number, dtype: DType) -> Array:
    """Convert as PyTorch does: integers wrap, floats truncate, and complex to real keeps the real part."""
    array = widen(value)
    if kind(array.dtype) == "complex" and kind(dtype) in ("integer", "floating"):
        array = array.real
    if kind(dtype) == "integer" and kind(array.dtype) == "floating":
        least = np.iinfo(dtype if dtype == np.int32 else np.int64).min  # what x86 makes of a float out of range
        array = np.where(abs(array) < -float(least), array, least).astype(np.int64)
    return array.astype(dtype)


def dtype_argument(code: int | None, default: DType) -> DType:
    """The dtype that a `ScalarType? dtype` argument asks for."""
    require(code is None or code in BY_CODE, "dtype", f"is not a known dtype: {code}")
    return default if code is None else BY_CODE[code]

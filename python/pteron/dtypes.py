"""The element types, and their numbers in a .pte file and in C."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]
Number = bool | int | float

BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
HALVES = (np.dtype(np.float16), BFLOAT16)

BY_CODE: dict[int, DType] = {
    0: np.dtype(np.uint8),
    1: np.dtype(np.int8),
    2: np.dtype(np.int16),
    3: np.dtype(np.int32),
    4: np.dtype(np.int64),
    5: np.dtype(np.float16),
    6: np.dtype(np.float32),
    7: np.dtype(np.float64),
    9: np.dtype(np.complex64),
    10: np.dtype(np.complex128),
    11: np.dtype(np.bool_),
    15: BFLOAT16,
    27: np.dtype(np.uint16),
}
CODES: dict[DType, int] = {dtype: code for code, dtype in BY_CODE.items()}

KINDS = ("bool", "integer", "floating", "complex")


def kind(dtype: DType) -> str:
    """One of KINDS. NumPy does not know that bfloat16 is a float."""
    return {"b": "bool", "u": "integer", "i": "integer", "c": "complex"}.get(dtype.kind, "floating")


def drops_imaginary(source: DType, target: DType) -> bool:
    return kind(source) == "complex" and kind(target) in ("integer", "floating")


def select(names: str) -> list[DType]:
    """The dtypes that a list such as "floating,int32" names. It may also say "all" or "real"."""
    wanted = set(names.replace("real", "bool,integer,floating").split(","))
    return [dtype for dtype in CODES if wanted & {"all", kind(dtype), dtype.name}]

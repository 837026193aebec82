"""PyTorch's rules for the dtype of a result."""

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from ...dtypes import BFLOAT16, KINDS, DType, kind
from ..graph import Operand, Symbol, Tensor
from .arguments import Arguments

BOOL, UINT8, INT8, INT16, INT32, INT64 = map(np.dtype, ("bool", "uint8", "int8", "int16", "int32", "int64"))
FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = map(np.dtype, ("float32", "float64", "complex64", "complex128"))

_NUMBERS: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT32}


def is_inexact(dtype: DType) -> bool:
    return kind(dtype) in ("floating", "complex")


def to_floating(dtype: DType) -> DType:
    return dtype if is_inexact(dtype) else FLOAT32


def to_real(dtype: DType) -> DType:
    return FLOAT32 if dtype == COMPLEX64 else FLOAT64 if dtype == COMPLEX128 else dtype


def to_complex(dtype: DType) -> DType:
    return COMPLEX128 if to_real(dtype) == FLOAT64 else COMPLEX64


# The steps that the manifest's `result` flag can name.
_CONVERSIONS: dict[str, Callable[[DType], DType]] = {
    "floating": to_floating,
    "real": to_real,
    "complex": to_complex,
    "bool": lambda dtype: BOOL,
    "index": lambda dtype: INT64,
    "sum": lambda dtype: dtype if is_inexact(dtype) else INT64,
    "first": lambda dtype: dtype,
}


def converted(a: Arguments, dtype: DType) -> DType:
    """The dtype of the first result, when the inputs have this one."""
    for step in filter(None, a.operator.flags.get("result", "").split(",")):
        dtype = _CONVERSIONS[step](dtype)
    return dtype


def _level(dtype: DType) -> int:
    return KINDS.index(kind(dtype))


def promote(one: DType, other: DType) -> DType:
    """The dtype that holds the values of both."""
    if one == other:
        return one
    low, high = sorted((one, other), key=_level)
    if kind(high) == "complex" and low == FLOAT64:
        return COMPLEX128
    if _level(low) < _level(high):
        return high
    return np.promote_types(*(FLOAT32 if dtype == BFLOAT16 else dtype for dtype in (one, other)))


def number_kind(number: Operand) -> type:
    return type(number.initial if isinstance(number, Symbol) else number)


def common_dtype(operands: Iterable[Operand]) -> DType:
    """Tensors with dimensions outrank 0-D ones, which outrank numbers, unless those are of a higher kind."""
    tiers: tuple[list[DType], ...] = [], [], []
    for operand in operands:
        if isinstance(operand, Tensor):
            tiers[0 if operand.shape else 1].append(operand.dtype)
        elif operand is not None:
            tiers[2].append(_NUMBERS[number_kind(operand)])
    result, *weaker = (reduce(promote, tier) for tier in tiers if tier)
    for dtype in weaker:
        if _level(dtype) > _level(result):
            result = to_complex(result) if kind(result) == "floating" else dtype
    return result

"""Arrays and numbers to and from their C descriptions."""

from typing import Any

import numpy as np

from .._native import ffi, lib
from ..dtypes import BY_CODE, CODES, Array, DType, Number
from ..errors import Error
from .library import pointer


def memory_order(array: Array) -> list[int]:
    return sorted(range(array.ndim), key=lambda dim: -abs(array.strides[dim]))


def is_dense(array: Array) -> bool:
    """Whether a kernel can use the array where it lies."""
    flags = array.flags
    return flags.aligned and (flags.c_contiguous or array.transpose(memory_order(array)).flags.c_contiguous)


def describe(array: Array, tensor: Any) -> None:
    """Make a `pt_tensor *` describe a dense array."""
    if array.ndim > lib.PT_MAX_RANK or max((array.size, *array.shape)) >= 2**31:
        raise Error(f"a tensor may have {lib.PT_MAX_RANK} dimensions and under 2^31 elements, not {list(array.shape)}")
    lib.pt_tensor_init(tensor, pointer(array), CODES[array.dtype], array.ndim, array.shape)
    if not array.flags.c_contiguous:
        tensor.order[0 : array.ndim] = memory_order(array)
        lib.pt_restride(tensor)


def empty(shape: tuple[int, ...], dtype: DType) -> Array:
    """An array with no elements. C lets its other sizes be larger than NumPy does."""
    try:
        return np.empty(shape, dtype)
    except ValueError:
        raise Error(f"NumPy cannot hold the shape {list(shape)}") from None


def view(tensor: Any) -> Array:
    """A `pt_tensor`'s memory as an array in logical order. It does not keep that memory alive."""
    dtype, rank = BY_CODE[tensor.dtype], tensor.rank
    shape = tuple(tensor.sizes[0:rank])
    if 0 in shape:
        return empty(shape, dtype)
    if not tensor.data:
        raise Error("the program gives no memory to a tensor that it returns")
    strides = [stride * dtype.itemsize for stride in tensor.strides[0:rank]]
    return np.ndarray(shape, dtype, ffi.buffer(tensor.data, tensor.capacity * dtype.itemsize), strides=strides)


def set_scalar(scalar: Any, number: Number | None) -> None:
    if isinstance(number, float):
        scalar.kind, scalar.f = lib.PT_FLOAT, number
    elif number is None:
        scalar.kind = lib.PT_NONE
    else:
        scalar.kind, scalar.i = lib.PT_BOOLEAN if isinstance(number, bool) else lib.PT_INT, number


def get_scalar(scalar: Any) -> Number | None:
    return {lib.PT_FLOAT: scalar.f, lib.PT_INT: scalar.i, lib.PT_BOOLEAN: bool(scalar.i)}.get(scalar.kind)


def get_value(value: Any) -> Any:
    """A `pt_value *` as a view, a number, a string or None."""
    if value.kind == lib.PT_TENSOR:
        return view(value.tensor)
    if value.kind == lib.PT_STRING:
        return ffi.string(value.string).decode(errors="replace")
    return get_scalar(value.scalar) if value.kind != lib.PT_NONE else None
